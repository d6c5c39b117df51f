//! What a change moves.

use alloc::string::{String, ToString};

use shardroute::{Diff, DiffRequest, Edit, PoolsDiffRequest, Result, Router, units};
use shardroute_core::document::Field;
use shardroute_formats::parse_pools;

use crate::{
    load::Load,
    request::{Request, amount, reply},
};

pub(crate) const CALLS: crate::Calls = &[("diff", |request| reply(&compute(request)?.1)), ("diff_pools", diff_pools)];

/// The fields of a [`DiffRequest`], with those of its edit among them, and optionally a workload.
pub(crate) fn compute(request: &mut Request<'_>) -> Result<([Router; 2], Diff)> {
    let (before, after) = request.sides()?;
    let mut diff = DiffRequest {
        before,
        after,
        edit: Edit::read(&mut request.fields)?,
        fail: request.texts("fail")?,
        whole_load: request.flag("whole_load")?,
        qps: request.fields.optional("qps", number)?,
        hit_rate: request.fields.optional("hit_rate", share)?,
        reads_per_request: request.fields.optional("reads_per_request", number)?,
        db_capacity: request.fields.optional("db_capacity", number)?,
        max_moved: request.fields.optional("max_moved", limit)?,
        readdressed_keep_data: request.flag("readdressed_keep_data")?,
        list: request.flag("list")?,
    };
    let load = Load::find(request)?;
    request.finish()?;
    let routers = diff.resolve()?;
    let mut diff = diff.run_on(|sink| load.map(|load| load.read(sink)).transpose())?;
    request.respell(&mut diff.notes);
    Ok((routers, diff))
}

/// The fields of a [`PoolsDiffRequest`]. `before` and `after` are each the text of a file.
fn diff_pools(request: &mut Request<'_>) -> Result<String> {
    let mut read_pools = |side| {
        let field = request.fields.require(side, "the text of a file of pools, such as nutcracker.yml")?;
        parse_pools(field.text()?.as_bytes(), None).map_err(|error| field.locate(error))
    };
    let diff = PoolsDiffRequest {
        before: read_pools("before")?,
        after: read_pools("after")?,
        max_moved: request.fields.optional("max_moved", limit)?,
        readdressed_keep_data: request.flag("readdressed_keep_data")?,
    };
    request.finish()?;
    reply(&diff.run()?)
}

pub(crate) fn number(field: Field<'_>) -> Result<f64> {
    amount(&field, units::parse_number, || field.value.as_f64().ok_or_else(|| field.unexpected("a number")))
}

fn limit(field: Field<'_>) -> Result<f64> {
    let of_number = || {
        share(field.clone())
            .and_then(|share| units::parse_limit(&share.to_string()).map_err(|error| field.locate(error)))
    };
    amount(&field, units::parse_limit, of_number)
}

pub(crate) fn share(field: Field<'_>) -> Result<f64> {
    let share = field.value.as_f64().filter(|share| (0.0..=1.0).contains(share));
    amount(&field, units::parse_share, || share.ok_or_else(|| field.unexpected("a share such as 0.25 or \"25%\"")))
}
