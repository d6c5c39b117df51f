//! Workloads and capacity.

use alloc::string::{String, ToString};

use shardroute::{
    AnalyzeRequest, CapacityRequest, ErrorKind, Result,
    analyze::{Analysis, Analyzer, MAX_TOP, PartialAnalysis},
    units,
    workload::LoadSummary,
};
use shardroute_core::document::Field;

use crate::{
    Counted,
    load::Load,
    request::{Request, amount, reply},
};

pub(crate) const CALLS: crate::Calls =
    &[("analyze", |request| reply(&compute(request)?)), ("analyze_part", analyze_part), ("capacity", capacity)];

/// `router`, and a workload or `parts` or both. Optionally `top` and `whole_load`.
pub(crate) fn compute(request: &mut Request<'_>) -> Result<Analysis> {
    let mut analyze = AnalyzeRequest::new(request.router("router")?);
    if let Some(top) = request.fields.optional("top", |top| top.whole(1..=MAX_TOP as u64))? {
        analyze.top = top as usize;
    }
    analyze.whole_load = request.flag("whole_load")?;
    let mut analysis = analyze.run_on(|analyzer| match count(request, analyzer)? {
        None => Err(ErrorKind::InvalidArgument.error("got nothing to analyze, expected `load` or `parts`")),
        summary => Ok(summary),
    })?;
    request.respell(&mut analysis.advice);
    Ok(analysis)
}

/// The same, but the result is a part, for the `parts` of a later call. With no input it is an empty part.
///
/// With `keep`, the part stays in [`Inputs::counted`](crate::Inputs::counted) instead, if the binding has that.
fn analyze_part(request: &mut Request<'_>) -> Result<String> {
    let mut analyzer = Analyzer::new(&request.router("router")?);
    let counted = request.inputs.counted;
    let keep_in = match counted {
        Some(counted) if request.flag("keep")? => Some(counted),
        _ => None,
    };
    let summary = count(request, &mut analyzer)?.unwrap_or_default();
    analyzer.add_summary(summary);
    let Some(counted) = keep_in else { return reply(&analyzer.partial()) };
    counted.replace(Some(analyzer));
    reply(&())
}

/// Adds the request's workload and its `parts`. `None` if it has neither.
fn count(request: &mut Request<'_>, analyzer: &mut Analyzer) -> Result<Option<LoadSummary>> {
    let load = Load::find(request)?;
    let parts = request.fields.get("parts");
    request.finish()?;
    if let Some(earlier) = request.inputs.counted.and_then(Counted::take) {
        *analyzer = earlier;
    }
    let summary = load.map(|load| load.read(analyzer)).transpose()?;
    let Some(parts) = parts else { return Ok(summary) };
    parts.list(|part| analyzer.merge(&read_part(&part)?).map_err(|error| part.locate(error)))?;
    Ok(Some(summary.unwrap_or_default()))
}

fn read_part(part: &Field<'_>) -> Result<PartialAnalysis> {
    serde::Deserialize::deserialize(part.value).map_err(|_| part.unexpected("a result of `analyze_part`"))
}

/// `data` and `qps`. Optionally `copies`, `buffer`, `overhead`, `fork` and `shards`.
fn capacity(request: &mut Request<'_>) -> Result<String> {
    let fields = &mut request.fields;
    let size = |field: Field<'_>| amount(&field, units::parse_bytes, || field.whole(0..=u64::MAX));
    let count = |field: Field<'_>| amount(&field, units::parse_count, || field.whole(0..=u64::MAX));
    let percent = |field: Field<'_>| {
        amount(&field, units::parse_percent, || {
            units::parse_percent(&field.value.to_string()).map_err(|error| field.locate(error))
        })
    };
    let data = size(fields.require("data", "a size, such as \"40GB\"")?)?;
    let default = CapacityRequest::new(data, count(fields.require("qps", "requests a second")?)?);
    let capacity = CapacityRequest {
        copies: fields.optional("copies", count)?.unwrap_or(default.copies),
        buffer: fields.optional("buffer", size)?.unwrap_or(default.buffer),
        overhead: fields.optional("overhead", size)?.unwrap_or(default.overhead),
        fork_percent: fields.optional("fork", percent)?.unwrap_or(default.fork_percent),
        shards: fields.optional("shards", count)?,
        ..default
    };
    request.finish()?;
    reply(&capacity.run()?)
}
