//! Workloads and capacity.

use alloc::string::String;

use shardroute::{
    ErrorKind, Result,
    analyze::{Analysis, Analyzer, DEFAULT_TOP, MOST_TOP, PartialAnalysis},
    capacity::{self, Demand},
    units,
};
use shardroute_core::document::Field;

use crate::{
    load::{self, Load},
    request::{Request, amount, reply},
};

pub(crate) const CALLS: crate::Calls =
    &[("analyze", |request| reply(&compute(request)?)), ("analyze_part", analyze_part), ("capacity", capacity)];

/// `router`, and a workload or `parts` or both. Optionally `top` and `whole_load`.
pub(crate) fn compute(request: &mut Request<'_>) -> Result<Analysis> {
    let top = request.fields.optional("top", |top| top.whole(1..=MOST_TOP as u64))?;
    let covers = load::covers(request)?;
    let (mut analyzer, any_input) = count(request)?;
    analyzer.covers(covers);
    if !any_input {
        return Err(ErrorKind::InvalidArgument.error("got nothing to analyze, expected `load` or `parts`"));
    }
    analyzer.finish(top.map_or(DEFAULT_TOP, |top| top as usize))
}

/// The same, but the result is a part, for the `parts` of a later call. With no input it is an empty part.
fn analyze_part(request: &mut Request<'_>) -> Result<String> {
    reply(&count(request)?.0.partial())
}

fn count(request: &mut Request<'_>) -> Result<(Analyzer, bool)> {
    let mut analyzer = Analyzer::new(&request.router("router")?);
    let (load, parts) = (Load::find(request)?, request.fields.get("parts"));
    request.finish()?;
    let summary = load.map(|load| load.read(&mut |entries, measures| analyzer.add(entries, measures))).transpose()?;
    let merge = |part: Field<'_>| analyzer.merge(&read_part(&part)?).map_err(|error| part.locate(error));
    let parts = parts.map(|parts| parts.list(merge)).transpose()?;
    let any_input = summary.is_some() || parts.is_some();
    analyzer.note(summary.into_iter().flat_map(|summary| summary.notes));
    Ok((analyzer, any_input))
}

fn read_part(part: &Field<'_>) -> Result<PartialAnalysis> {
    serde::Deserialize::deserialize(part.value).map_err(|_| part.unexpected("a result of `analyze_part`"))
}

/// `data` and `qps`. Optionally `copies`, `buffer`, `overhead` and `shards`.
fn capacity(request: &mut Request<'_>) -> Result<String> {
    let fields = &mut request.fields;
    let size = |field: Field<'_>| amount(&field, units::parse_bytes, || field.whole(0..=u64::MAX));
    let count = |field: Field<'_>| amount(&field, units::parse_count, || field.whole(0..=u64::MAX));
    let data = size(fields.require("data", "a size, such as \"40GB\"")?)?;
    let usual = Demand::new(data, count(fields.require("qps", "requests a second")?)?);
    let demand = Demand {
        copies: fields.optional("copies", count)?.unwrap_or(usual.copies),
        buffer: fields.optional("buffer", size)?.unwrap_or(usual.buffer),
        overhead: fields.optional("overhead", size)?.unwrap_or(usual.overhead),
        shards: fields.optional("shards", count)?,
        ..usual
    };
    request.finish()?;
    reply(&capacity::capacity(&demand)?)
}
