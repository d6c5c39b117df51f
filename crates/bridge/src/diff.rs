//! What a change moves.

use alloc::vec::Vec;

use shardroute::{
    CountedDiff, Diff, Edit, ErrorKind, MovedKey, Result, Router, Traffic,
    document::{Field, Value},
    units,
    workload::{Entry, Measures},
};
use shardroute_formats::ParseOptions;

use crate::{
    load,
    request::{Request, reply},
};

pub(crate) const CALLS: crate::Calls = &[("diff", |request| reply(&compute(request)?.1))];

/// `before`, and any of `after`, the fields of an edit and `fail`, applied in that order; then the options of the CLI.
pub(crate) fn compute(request: &mut Request<'_>) -> Result<([Router; 2], Diff)> {
    let (before, given) = (request.router("before")?, read_after(request)?);
    let (edit, failed) = (Edit::read(&mut request.fields)?, request.texts("fail")?);
    let (traffic, max_moved) = (read_traffic(request)?, request.fields.optional("max_moved", share)?);
    let unchanged = given.is_none() && edit.is_empty() && failed.is_empty();
    let mut after = given.unwrap_or_else(|| before.clone());
    if !edit.is_empty() {
        after = after.edit(&edit)?;
    }
    if !failed.is_empty() {
        after = after.without(&failed)?;
    }
    let counted = count(request, &before, &after)?;
    request.finish()?;
    if unchanged {
        return Err(
            ErrorKind::InvalidArgument.error("got nothing to compare with, expected `after`, an edit or `fail`")
        );
    }
    let mut diff = counted.unwrap_or_else(|| shardroute::diff(&before, &after));
    traffic.map(|traffic| diff.estimate_database(traffic)).transpose()?;
    max_moved.map(|limit| diff.check_limit(limit).map_err(|error| error.at("max_moved"))).transpose()?;
    Ok(([before, after], diff))
}

fn read_after(request: &mut Request<'_>) -> Result<Option<Router>> {
    let Some(pool) = request.text("after_pool")? else { return request.optional_router("after") };
    let after = request.fields.require("after", "the text of the file that holds `after_pool`")?;
    let options = ParseOptions { pool: Some(pool), host: request.text("host")? };
    shardroute_formats::parse(after.text()?.as_bytes(), &options).map(Some).map_err(|error| after.locate(error))
}

/// The diff of the request's `keys` or `load`, if it has either.
fn count(request: &mut Request<'_>, before: &Router, after: &Router) -> Result<Option<Diff>> {
    let wants_list = request.fields.optional("list", |field| field.flag())?.unwrap_or(false);
    let (mut counted, mut list) = (None, Vec::new());
    let mut add = |entries: &[Entry<'_>]| {
        counted.get_or_insert_with(|| CountedDiff::new(before, after)).add_load(entries, |key, owners| {
            if wants_list {
                list.push(MovedKey::new(key, owners));
            }
        });
    };
    let listed = request.with_keys(|keys| add(&keys.iter().map(|key| Entry::key(key)).collect::<Vec<_>>()))?;
    let summary = match (listed, request.fields.get("load")) {
        (Some(()), Some(load)) => return Err(load.error("got both `keys` and `load`, expected one")),
        (Some(()), None) => None,
        (None, _) => load::read(request, |entries, _| {
            add(entries);
            Ok(())
        })?,
    };
    if counted.is_none() && wants_list {
        return Err(ErrorKind::InvalidArgument.error("got no keys to list, expected `keys` or `load`").at("list"));
    }
    let (measures, notes) = summary.map_or((Measures::KEYS, Vec::new()), |summary| (summary.measures, summary.notes));
    let Some(mut diff) = counted.map(|counted| counted.finish_load(measures)).transpose()? else { return Ok(None) };
    diff.notes.extend(notes);
    Ok(Some(Diff { list: wants_list.then_some(list), ..diff }))
}

fn read_traffic(request: &mut Request<'_>) -> Result<Option<Traffic>> {
    let fields = &mut request.fields;
    if ["qps", "hit_rate", "reads_per_request", "db_capacity"].map(|name| fields.get(name)).iter().all(Option::is_none)
    {
        return Ok(None);
    }
    let number = |field: Field<'_>| field.value.as_f64().ok_or_else(|| field.unexpected("a number"));
    Ok(Some(Traffic {
        qps: number(fields.require("qps", "requests a second, to estimate the database's load")?)?,
        reads_per_request: fields.optional("reads_per_request", number)?.unwrap_or(1.0),
        hit_rate: share(fields.require("hit_rate", "today's hit rate, such as 0.99")?)?,
        db_capacity: fields.optional("db_capacity", number)?,
    }))
}

fn share(field: Field<'_>) -> Result<f64> {
    if let Value::String(text) = field.value {
        return units::parse_share(text).map_err(|error| field.locate(error));
    }
    let share = field.value.as_f64().filter(|share| (0.0..=1.0).contains(share));
    share.ok_or_else(|| field.unexpected("a share such as 0.25 or \"25%\""))
}
