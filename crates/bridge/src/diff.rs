//! What a change moves.

use alloc::vec::Vec;

use shardroute::{CountedDiff, Diff, Edit, ErrorKind, MovedKey, Result, Router, Traffic, document::Field, units};

use crate::{
    load::Load,
    request::{Request, amount, reply},
};

pub(crate) const CALLS: crate::Calls = &[("diff", |request| reply(&compute(request)?.1))];

/// `before`, and any of `after`, the fields of an edit and `fail`, applied in that order; then the options of the CLI.
pub(crate) fn compute(request: &mut Request<'_>) -> Result<([Router; 2], Diff)> {
    let ((before, given), edit, failed) = (request.sides()?, Edit::read(&mut request.fields)?, request.texts("fail")?);
    let (traffic, max_moved) = (read_traffic(request)?, request.fields.optional("max_moved", share)?);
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
        Some(load) => count(load, &before, &after, list)?,
        None if list => return Err(refuse("got no keys to list, expected `keys` or `load`").at("list")),
        None => shardroute::diff(&before, &after),
    };
    traffic.map(|traffic| diff.estimate_database(traffic)).transpose()?;
    max_moved.map(|limit| diff.check_limit(limit).map_err(|error| error.at("max_moved"))).transpose()?;
    Ok(([before, after], diff))
}

fn count(load: Load<'_>, before: &Router, after: &Router, list: bool) -> Result<Diff> {
    let (mut counted, mut moved) = (CountedDiff::new(before, after), Vec::new());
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

fn share(field: Field<'_>) -> Result<f64> {
    let share = field.value.as_f64().filter(|share| (0.0..=1.0).contains(share));
    amount(&field, units::parse_share, || share.ok_or_else(|| field.unexpected("a share such as 0.25 or \"25%\"")))
}
