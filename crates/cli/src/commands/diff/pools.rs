//! `shardroute diff --all-pools`

use std::io::Write;

use shardroute::{ErrorKind, PoolsDiff, Result, Router};
use shardroute_core::text::quote;
use shardroute_report::View;

use super::{Args, over_limit, warnings};
use crate::{
    input::{
        source::Source,
        topology::{self, ReadOptions},
    },
    output::{Output, json, stderr},
    status::{Outcome, Status},
};

pub fn run(args: &Args, out: &mut Output) -> Outcome {
    let sides = &args.sides;
    let before = read_pools(&sides.before, &sides.options, &[])?;
    let after = read_pools(sides.after.as_ref().expect("clap requires AFTER"), &sides.options, &before)?;
    for (name, new) in &after {
        let old = before.iter().find(|old| old.0 == *name).map_or(new, |old| &old.1);
        stderr::warnings(warnings(old, new).iter().map(|warning| format!("pool {}: {warning}", quote(name))));
    }
    let mut diffs = PoolsDiff::new(&before, &after);
    if args.readdressed_keep_data {
        diffs.keep_readdressed_data();
    }
    if let Some(limit) = args.max_moved {
        diffs.check_limit(limit).map_err(|error| {
            let message = format!("{}, and pick that pool with --pool", error.message());
            error.kind().error(message).at(error.location().unwrap_or("--max-moved"))
        })?;
    }
    let written = if args.json { json::document(out, &diffs) } else { out.print(View::pools(&diffs)) };
    let written = written.and_then(|()| out.flush());
    for pool in diffs.pools.iter().filter(|pool| pool.within_limit == Some(false)) {
        let finding = pool.diff.as_ref().and_then(|diff| over_limit(diff, args.max_moved));
        let finding = finding.unwrap_or_else(|| "it is removed, so all its keys go cold".into());
        stderr::error(format_args!("pool {}: {finding}", quote(pool.name())));
    }
    Status::finding_if(diffs.within_limit == Some(false)).after(written)
}

/// Passwords are hidden as in the `earlier` pool of the same name.
fn read_pools(source: &Source, options: &ReadOptions, earlier: &[(String, Router)]) -> Result<Vec<(String, Router)>> {
    let text = topology::read(source)?;
    let names = shardroute_formats::pools(&text).map_err(|error| error.within(source))?;
    if names.is_empty() {
        let message = "got a single topology, expected a file of pools such as nutcracker.yml; leave --all-pools out";
        return Err(ErrorKind::InvalidArgument.error(message).within(source));
    }
    let read = |name: String| {
        let router = options.parse_as_written(source, &text, Some(&name))?;
        let router = match earlier.iter().find(|old| old.0 == name) {
            Some((_, old)) => router.hide_credentials_like(old),
            None => router.hide_credentials(),
        };
        Ok((name, router))
    };
    names.into_iter().map(read).collect()
}
