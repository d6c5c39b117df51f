//! What a change moves.

use alloc::{
    string::{String, ToString},
    vec::Vec,
};

use shardroute::{
    CountedDiff, Diff, Edit, ErrorKind, MovedKey, PoolsDiff, Result, Router, Traffic, units, workload::Covers,
};
use shardroute_core::document::Field;
use shardroute_formats::ParseOptions;

use crate::{
    load::{self, Load},
    request::{Request, amount, reply},
};

pub(crate) const CALLS: crate::Calls = &[("diff", |request| reply(&compute(request)?.1)), ("diff_pools", diff_pools)];

/// `before`, and any of `after`, the fields of an edit and `fail`, applied in that order; then the options of the CLI.
pub(crate) fn compute(request: &mut Request<'_>) -> Result<([Router; 2], Diff)> {
    let ((before, given), edit, failed) = (request.sides()?, Edit::read(&mut request.fields)?, request.texts("fail")?);
    let covers = load::covers(request)?;
    let traffic = read_traffic(request)?;
    let max_moved = request.fields.optional("max_moved", limit)?;
    let keep_data = request.flag("readdressed_keep_data")?;
    let (load, list) = (Load::find(request)?, request.fields.optional("list", |field| field.flag())?.unwrap_or(false));
    request.finish()?;
    let refuse = |message| ErrorKind::InvalidArgument.error(message);
    if given.is_none() && edit.is_empty() && failed.is_empty() {
        return Err(refuse("got nothing to compare with, expected `after`, an edit or `fail`"));
    }
    let after = given.unwrap_or_else(|| before.clone());
    let after = if edit.is_empty() { after } else { after.edit(&edit)? };
    let after = if failed.is_empty() { after } else { after.without(&failed)? };
    let mut diff = match load {
        Some(load) => count(load, covers, &before, &after, list)?,
        None if list => return Err(refuse("got no keys to list, expected `keys` or `load`").at("list")),
        None => shardroute::diff(&before, &after),
    };
    if keep_data {
        diff.keep_readdressed_data();
    }
    traffic.map(|traffic| diff.estimate_database(traffic)).transpose()?;
    max_moved.map(|limit| diff.check_limit(limit).map_err(|error| error.at("max_moved"))).transpose()?;
    Ok(([before, after], diff))
}

/// `before` and `after`, each the text of a file of pools. Optionally `max_moved` and `readdressed_keep_data`.
fn diff_pools(request: &mut Request<'_>) -> Result<String> {
    let before = read_pools(request, "before")?;
    let after = read_pools(request, "after")?;
    let max_moved = request.fields.optional("max_moved", limit)?;
    let keep_data = request.flag("readdressed_keep_data")?;
    request.finish()?;
    let mut diffs = PoolsDiff::new(&before, &after);
    if keep_data {
        diffs.keep_readdressed_data();
    }
    max_moved.map(|limit| diffs.check_limit(limit)).transpose()?;
    reply(&diffs)
}

fn read_pools(request: &mut Request<'_>, side: &'static str) -> Result<Vec<(String, Router)>> {
    const EXPECTED: &str = "the text of a file of pools, such as nutcracker.yml";
    let field = request.fields.require(side, EXPECTED)?;
    let text = field.text()?.as_bytes();
    let names = shardroute_formats::pools(text).map_err(|error| field.locate(error))?;
    if names.is_empty() {
        return Err(field.error(alloc::format!("got a single topology, expected {EXPECTED}")));
    }
    let read = |name: String| {
        let router = shardroute_formats::parse(text, &ParseOptions { pool: Some(&name), host: None });
        Ok((name, router.map_err(|error| field.locate(error))?))
    };
    names.into_iter().map(read).collect()
}

fn count(load: Load<'_>, covers: Covers, before: &Router, after: &Router, list: bool) -> Result<Diff> {
    let (mut counted, mut moved) = (CountedDiff::new(before, after), Vec::new());
    counted.covers(covers);
    let summary = load.read(&mut |entries, _| {
        counted.add_load(entries, |key, owners| moved.extend(list.then(|| MovedKey::new(key, owners))));
        Ok(())
    })?;
    let mut diff = counted.finish_load(summary.measures)?;
    diff.notes.extend(summary.notes);
    Ok(Diff { list: list.then_some(moved), ..diff })
}

fn read_traffic(request: &mut Request<'_>) -> Result<Option<Traffic>> {
    let fields = &mut request.fields;
    if ["qps", "hit_rate", "reads_per_request", "db_capacity"].map(|name| fields.get(name)).iter().all(Option::is_none)
    {
        return Ok(None);
    }
    Ok(Some(Traffic {
        qps: number(fields.require("qps", "requests a second, to estimate the database's load")?)?,
        reads_per_request: fields.optional("reads_per_request", number)?.unwrap_or(1.0),
        hit_rate: share(fields.require("hit_rate", "today's hit rate, such as 0.99")?)?,
        db_capacity: fields.optional("db_capacity", number)?,
    }))
}

fn number(field: Field<'_>) -> Result<f64> {
    amount(&field, units::parse_number, || field.value.as_f64().ok_or_else(|| field.unexpected("a number")))
}

fn limit(field: Field<'_>) -> Result<f64> {
    let of_number = || {
        share(field.clone())
            .and_then(|share| units::parse_limit(&share.to_string()).map_err(|error| field.locate(error)))
    };
    amount(&field, units::parse_limit, of_number)
}

fn share(field: Field<'_>) -> Result<f64> {
    let share = field.value.as_f64().filter(|share| (0.0..=1.0).contains(share));
    amount(&field, units::parse_share, || share.ok_or_else(|| field.unexpected("a share such as 0.25 or \"25%\"")))
}
