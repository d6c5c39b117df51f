//! A diff of every pool in two versions of a file.

use alloc::{format, string::String, vec::Vec};

use serde::Serialize;
use shardroute_core::{Diff, Error, Result, Router, address::split_port, diff, text::quote};

/// Compares every pool in two versions of a file, such as nutcracker.yml.
#[derive(Clone, Debug, Default)]
pub struct PoolsDiffRequest {
    /// The pools as they are, each with its name.
    pub before: Vec<(String, Router)>,
    /// The pools as they are to be.
    pub after: Vec<(String, Router)>,
    /// The largest share of any pool, from 0 to 1, that may move or go cold.
    pub max_moved: Option<f64>,
    /// Whether named servers that get a new address keep their data.
    pub readdressed_keep_data: bool,
}

impl PoolsDiffRequest {
    /// Compares the pools.
    pub fn run(&self) -> Result<PoolsDiff> {
        let mut pools = compare(&self.before, &self.after);
        if self.readdressed_keep_data {
            pools.iter_mut().filter_map(|pool| pool.diff.as_mut()).for_each(Diff::keep_readdressed_data);
        }
        if let Some(max_moved) = self.max_moved {
            pools.iter_mut().try_for_each(|pool| pool.check_limit(max_moved))?;
        }
        let within_limit = self.max_moved.map(|_| pools.iter().all(|pool| pool.within_limit == Some(true)));
        Ok(PoolsDiff { pools, within_limit })
    }
}

/// What a change does to each pool of a file.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PoolsDiff {
    /// The pools of the first file, in its order, and then the new ones.
    pub pools: Vec<PoolDiff>,
    /// Given a limit, whether every pool is within it.
    pub within_limit: Option<bool>,
}

/// What a change does to one pool.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PoolDiff {
    /// Its name before, or null for a new pool.
    pub before: Option<String>,
    /// Its name after, or null for a pool that is removed.
    pub after: Option<String>,
    /// Its diff, if it is on both sides.
    pub diff: Option<Diff>,
    /// Given a limit, whether the pool is within it. A removed pool loses all its keys, and a new one none.
    pub within_limit: Option<bool>,
}

/// A pool is compared with the one that its clients reach afterwards: the pool that takes over its `listen`, or else
/// the one with its name. One that has a new name and the same placement is taken to be renamed.
fn compare(before: &[Pool], after: &[Pool]) -> Vec<PoolDiff> {
    let successors: Vec<_> = before.iter().map(|old| successor(old, after)).collect();
    let is_added = |new: &&Pool| successors.iter().flatten().all(|successor| successor.0 != new.0);
    let mut added: Vec<_> = after.iter().filter(is_added).collect();
    let mut pools = Vec::new();
    for ((name, router), successor) in before.iter().zip(&successors) {
        let successor = successor.or_else(|| {
            let fingerprint = router.fingerprint();
            let renamed = added.iter().position(|new| new.1.fingerprint() == fingerprint)?;
            Some(added.remove(renamed))
        });
        pools.push(PoolDiff {
            before: Some(name.clone()),
            after: successor.map(|new| new.0.clone()),
            diff: successor.map(|new| diff(router, &new.1)),
            within_limit: None,
        });
    }
    for (name, _) in added {
        pools.push(PoolDiff { before: None, after: Some(name.clone()), diff: None, within_limit: None });
    }
    pools
}

/// Keys can be counted for only one pool at a time.
fn ask_for_one_pool(error: &Error) -> Error {
    let message = format!("{}, and pick that pool with `pool`", error.message());
    error.kind().error(message).mentioning(&["keys", "load", "pool"])
}

type Pool = (String, Router);

/// The port counts too, since `0.0.0.0:22121` takes the clients of `127.0.0.1:22121`.
fn successor<'a>(old: &Pool, after: &'a [Pool]) -> Option<&'a Pool> {
    fn listen(pool: &Pool) -> Option<&str> {
        pool.1.origin().listen.as_deref()
    }
    fn port(pool: &Pool) -> Option<&str> {
        Some(split_port(listen(pool)?)?.1)
    }
    let namesake = after.iter().find(|new| new.0 == old.0);
    let sharing = |part: fn(&Pool) -> Option<&str>| {
        let wanted = part(old)?;
        namesake.into_iter().chain(after).find(|new| part(new) == Some(wanted))
    };
    sharing(listen).or_else(|| sharing(port)).or(namesake)
}

impl PoolDiff {
    /// Its name before or, for a new pool, after.
    pub fn name(&self) -> &str {
        self.before.as_deref().or(self.after.as_deref()).unwrap_or_default()
    }

    fn check_limit(&mut self, max_moved: f64) -> Result<()> {
        let name = quote(self.name());
        let Some(diff) = &mut self.diff else {
            self.within_limit = Some(self.before.is_none() || max_moved >= 1.0);
            return Ok(());
        };
        diff.check_limit(max_moved).map_err(|error| match diff.needs_keys {
            true => ask_for_one_pool(&error).at(format!("pool {name}")),
            false => error.at_option("max_moved"),
        })?;
        self.within_limit = diff.within_limit;
        Ok(())
    }
}
