//! Looking at the name and size of every key, before anything is changed.

use std::{collections::BTreeMap, mem};

use shardroute::{ErrorKind, Result};
use shardroute_core::text::percent;
use shardroute_report::words::counted;

use super::{Page, Pool, PoolServer, ServerId, in_parallel};
use crate::migrate::{
    KeyList,
    engine::{Key, Pace, Weight},
};

/// An old server may have this share of strays, as after a proxy ejected its neighbour for a while.
const USUAL_STRAYS: f64 = 0.01;

#[derive(Debug, Default)]
pub struct Census {
    /// The old copies, by their old and new owner.
    pub routes: BTreeMap<(ServerId, ServerId), Route>,
    pub servers: Vec<Holdings>,
    pub strays: KeyList,
    pub unowned: KeyList,
}

#[derive(Debug, Default)]
pub struct Route {
    pub weight: Weight,
    /// The size and name of the largest key.
    pub largest: (u64, Key),
    /// The memory of the keys that the new owner does not have yet.
    pub uncopied_bytes: u64,
}

impl Route {
    fn add(&mut self, keys: &[Key], sizes: &[u64]) {
        for (key, &bytes) in keys.iter().zip(sizes) {
            self.weight += Weight { keys: 1, bytes };
            if bytes > self.largest.0 {
                self.largest = (bytes, key.clone());
            }
        }
    }
}

#[derive(Debug, Default)]
pub struct Holdings {
    pub keys: u64,
    pub strays: KeyList,
    /// How many new copies it has of keys that the old owner has too.
    pub copies: u64,
    /// The keys that it is to own, and that the old owner does not have.
    pub extra: KeyList,
}

impl Census {
    pub fn moving(&self) -> Weight {
        self.routes.values().map(|route| route.weight).sum()
    }

    /// The new copies of keys that have an old copy too.
    pub fn copied(&self) -> Weight {
        let bytes = self.routes.values().map(|route| route.weight.bytes - route.uncopied_bytes).sum();
        Weight { keys: self.servers.iter().map(|holdings| holdings.copies).sum(), bytes }
    }

    /// How many old copies have this server as their new owner.
    pub fn arriving(&self, target: ServerId) -> u64 {
        self.routes_to(target).map(|route| route.weight.keys).sum()
    }

    fn routes_to(&self, target: ServerId) -> impl Iterator<Item = &Route> {
        self.routes.iter().filter(move |((_, to), _)| *to == target).map(|(_, route)| route)
    }
}

impl<S: PoolServer> Pool<S> {
    /// Scans all the servers at once. `inspect` is given each page of old copies, with their route and their sizes.
    pub fn take_census(
        &mut self,
        pace: &dyn Pace,
        mut inspect: impl FnMut(&mut Self, [ServerId; 2], &[Key], &[u64]) -> Result<()>,
    ) -> Result<Census> {
        let mut census = Census { servers: self.ids().map(|_| Holdings::default()).collect(), ..Census::default() };
        let mut copied_bytes: BTreeMap<_, u64> = BTreeMap::new();
        let mut cursors: Vec<_> = self.ids().map(|server| (server, 0)).collect();
        while !cursors.is_empty() {
            let sides = [&self.before, &self.after];
            let pages = in_parallel(&mut self.servers, mem::take(&mut cursors), |id, server, cursor| {
                let (next, keys) = server.scan(cursor, false)?;
                let page = Page::sort(sides, id, keys);
                let sizes = page.leaving.values().map(|keys| server.sizes(keys)).collect::<Result<Vec<_>>>()?;
                Ok((next, page, sizes))
            })?;
            for (server, (next, page, sizes)) in pages {
                cursors.extend((next != 0).then_some((server, next)));
                for ((&target, keys), sizes) in page.leaving.iter().zip(sizes) {
                    inspect(self, [server, target], keys, &sizes)?;
                    census.routes.entry((server, target)).or_default().add(keys, &sizes);
                }
                let addr = self.servers[server].addr().to_owned();
                let holdings = &mut census.servers[server];
                for (&source, keys) in &page.arriving {
                    for (key, size) in keys.iter().zip(self.servers[source].sizes(keys)?) {
                        *copied_bytes.entry((source, server)).or_default() += size;
                        if size > 0 { holdings.copies += 1 } else { holdings.extra.push(key, &addr) }
                    }
                }
                for key in &page.strays {
                    holdings.strays.push(key, &addr);
                    census.strays.push(key, &addr);
                }
                page.unowned.iter().for_each(|key| census.unowned.push(key, &addr));
                holdings.keys += page.len;
                pace.advance(Weight { keys: page.len, bytes: 0 })?;
            }
            self.keep_alive()?;
        }
        for (ends, route) in &mut census.routes {
            route.uncopied_bytes = route.weight.bytes.saturating_sub(copied_bytes.get(ends).copied().unwrap_or(0));
        }
        Ok(census)
    }

    /// Refuses a plan whose old topology is not the one that placed the keys. They would be out of reach afterwards.
    pub fn require_keys_fit_plan(&self, census: &Census) -> Result<()> {
        for (server, Holdings { keys, strays, .. }) in census.servers.iter().enumerate() {
            let share = strays.count as f64 / *keys as f64;
            let is_usual = self.before.has(server) && (strays.count == 1 || share <= USUAL_STRAYS);
            let Some(example) = strays.example().filter(|_| !is_usual) else { continue };
            let message = format!(
                "it holds {} ({} of its keys) that neither topology puts on it, such as {example}. The plan may be \
                 stale, or its old topology may not be the one that clients use; `shardroute identify` can find that. \
                 If those keys are only leftovers, pass --allow-strays to leave them behind",
                counted(strays.count, "key"),
                percent(share),
            );
            return Err(ErrorKind::Unsafe.error(message).at(self.servers[server].addr()));
        }
        Ok(())
    }

    pub fn require_room(&mut self, census: &Census) -> Result<()> {
        for (&(source, target), Route { largest: (size, key), uncopied_bytes, .. }) in &census.routes {
            self.servers[source].memory()?.require_readable(key, *size)?;
            if *uncopied_bytes > 0 {
                let memory = self.servers[target].memory()?;
                memory.require_writable(key, *size.min(uncopied_bytes))?;
                memory.require_room(census.routes_to(target).map(|route| route.uncopied_bytes).sum::<u64>() + size)?;
            }
        }
        Ok(())
    }
}
