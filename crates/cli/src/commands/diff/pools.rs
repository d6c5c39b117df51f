//! `shardroute diff --all-pools`

use std::io::Write;

use shardroute::{PoolsDiffRequest, Result, Router};
use shardroute_core::text::quote;
use shardroute_formats::parse_pools;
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
    let request = PoolsDiffRequest {
        before,
        after,
        max_moved: args.max_moved,
        readdressed_keep_data: args.readdressed_keep_data,
    };
    let diffs = request.run()?;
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
    let pools = parse_pools(&topology::read(source)?, options.host.as_deref()).map_err(|error| error.within(source))?;
    let hide = |(name, router): (String, Router)| match earlier.iter().find(|old| old.0 == name) {
        Some((_, old)) => (name, router.hide_credentials_like(old)),
        None => (name, router.hide_credentials()),
    };
    Ok(pools.into_iter().map(hide).collect())
}
