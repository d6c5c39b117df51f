//! Results as HTML.

use alloc::{format, string::String, vec::Vec};

use shardroute::Result;
use shardroute_core::document::Field;
use shardroute_report::{Report, Section};

use crate::{
    analyze, diff, plan,
    request::{Request, read_key, reply},
};

pub(crate) const CALLS: crate::Calls = &[("report", report)];

/// More pins than this hide the map.
const MAX_MARKS: usize = 100;

type Draw = fn(&mut Request<'_>, &[&[u8]]) -> Result<Report>;

const KINDS: [(&str, Draw); 4] = [("show", of_router), ("diff", of_diff), ("plan", of_plan), ("analyze", of_analysis)];

/// `of`, and the request of the call that it names. Optionally `source`, `mark`, `sections` and `page`.
fn report(request: &mut Request<'_>) -> Result<String> {
    let fields = &mut request.fields;
    let draw = fields.require("of", "show, diff, plan or analyze")?.choice(&KINDS)?;
    let marks = fields.optional("mark", read_marks)?.unwrap_or_default();
    let sections = fields.optional("sections", |list| list.list(|section| section.choice(&Section::WORDS)))?;
    let source = request.text("source")?;
    let is_page = request.flag("page")?;
    let mut report = draw(request, &marks.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
    if let Some(source) = source {
        report = report.read_from(source);
    }
    if let Some(sections) = sections {
        report = report.only(&sections);
    }
    reply(&if is_page { report.page() } else { report.fragment() })
}

fn read_marks(list: Field<'_>) -> Result<Vec<Vec<u8>>> {
    if list.items()?.len() > MAX_MARKS {
        return Err(list.unexpected(format!("at most {MAX_MARKS} keys")));
    }
    list.list(|key| read_key(&key))
}

fn of_router(request: &mut Request<'_>, marks: &[&[u8]]) -> Result<Report> {
    let router = request.router("router")?;
    request.finish()?;
    Ok(Report::topology(&router, marks))
}

fn of_diff(request: &mut Request<'_>, marks: &[&[u8]]) -> Result<Report> {
    let ([before, after], diff) = diff::compute(request)?;
    Ok(Report::diff(&before, &after, &diff, marks))
}

fn of_plan(request: &mut Request<'_>, marks: &[&[u8]]) -> Result<Report> {
    if request.fields.get("plan").is_some() {
        return Report::plan(&plan::stored(request)?, marks);
    }
    match plan::compute(request)? {
        (plan, Some([before, after])) => Ok(Report::plan_between(&plan, [&before, &after], marks)),
        (plan, None) => Report::plan(&plan, marks),
    }
}

fn of_analysis(request: &mut Request<'_>, marks: &[&[u8]]) -> Result<Report> {
    let analysis = analyze::compute(request)?;
    Ok(Report::analysis(&request.router("router")?, &analysis, marks))
}
