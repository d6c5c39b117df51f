//! Who is using the space and the traffic in an analysis.

use alloc::{format, string::String};

use shardroute::{
    analyze::{Analysis, Culprit, Finding, PrefixLoad},
    units,
    workload::{Measures, Ttl},
};
use shardroute_core::text::{percent, quote};

use crate::{
    Section::Prefixes,
    Style::{Faint, Plain, Strong},
    View,
    draw::charts,
    table::{Cell, Medium, Table},
    words::{grouped, writer},
};

/// A sentence for each finding, to follow the headline.
pub(super) fn add_findings(view: &mut View<'_>, analysis: &Analysis) {
    for finding in &analysis.findings {
        let kind = match finding.kind {
            Culprit::Key => "key",
            Culprit::Tag => "tag",
            _ => "prefix",
        };
        let holds = format!(" holds {} of the {}", percent(finding.share), finding.measure.name());
        view.sentence([
            Plain.of(format!("The {kind} ")),
            Strong.of(quote(&finding.name)),
            Plain.of(holds + &effect(finding, analysis).unwrap_or_else(|| ".".into())),
        ]);
    }
}

fn effect(finding: &Finding, analysis: &Analysis) -> Option<String> {
    let skew = analysis.skew.iter().find(|skew| skew.measure == finding.measure)?;
    Some(format!(
        ". With it {} has {:.2}x its fair share; without it, no node would have over {:.2}x.",
        finding.overloads.as_ref()?,
        skew.ratio,
        finding.ratio_without?
    ))
}

pub(super) fn add_tables<'a>(view: &mut View<'a>, analysis: &'a Analysis) {
    let Analysis { prefixes, namespaces, .. } = analysis;
    let is_same = |(one, other): (&PrefixLoad, &PrefixLoad)| one.share == other.share;
    let gathers = namespaces.len() > 1 && !namespaces.iter().zip(prefixes).all(is_same);
    let drawn = if gathers { namespaces } else { prefixes };
    view.section(Prefixes, "Who holds the load, and where")
        .figure(|palette| charts::prefixes(analysis, drawn, palette));
    if gathers {
        view.table(prefix_table("Namespace", namespaces, analysis));
    }
    view.table(prefix_table("Prefix", prefixes, analysis));
    if analysis.top_errors.prefixes > 0 {
        let error = writer(prefix_measures(analysis).most_informative())(analysis.top_errors.prefixes);
        view.sentence([Faint.of(format!("Up to {error} of each prefix may be counted under a wider one."))]);
    }
    view.section(Prefixes, "Types and expiry");
    view.table(stored("Type", &analysis.types, |each| (each.r#type.name(), each.keys, each.bytes)));
    view.table(stored("Expires", &analysis.ttls, |each| (ttl_words(each.ttl), each.keys, each.bytes)));
}

/// A cluster's statistics count requests by slot, and so give none to any prefix.
fn prefix_measures(analysis: &Analysis) -> Measures {
    Measures { requests: analysis.prefixes.iter().any(|prefix| prefix.requests > 0), ..analysis.measures }
}

fn prefix_table<'a>(heading: &'static str, prefixes: &'a [PrefixLoad], analysis: &Analysis) -> Table<'a> {
    let measures = prefix_measures(analysis);
    let lasting = |prefix: &PrefixLoad| Some(percent(prefix.bytes_without_ttl? as f64 / prefix.bytes.max(1) as f64));
    Table::of(prefixes)
        .words(heading, |prefix| Cell::Value(prefix.prefix.as_bytes().into(), false))
        .numbers("Keys", |prefix| prefix.keys.map(grouped))
        .numbers("Bytes", move |prefix| measures.bytes.then(|| units::bytes(prefix.bytes)))
        .numbers("No TTL", lasting)
        .numbers("Requests", move |prefix| measures.requests.then(|| grouped(prefix.requests)))
        .numbers("Skew without it", |prefix| prefix.ratio_without.map(|ratio| format!("{ratio:.2}x")))
        .numbers("Share", |prefix| percent(prefix.share))
        .bars(|prefix| Some(prefix.share))
        .only(Medium::Terminal)
        .build(usize::MAX)
}

/// `figures` gives a row's name, keys and bytes.
fn stored<'a, T>(heading: &'static str, rows: &'a [T], figures: fn(&T) -> (&'static str, u64, u64)) -> Table<'a> {
    let total = rows.iter().map(|row| figures(row).2).sum::<u64>().max(1) as f64;
    Table::indexed(rows.len(), move |index| figures(&rows[index]))
        .words(heading, |(name, ..)| Plain.of(name))
        .numbers("Keys", |(_, keys, _)| grouped(keys))
        .numbers("Bytes", |(.., bytes)| units::bytes(bytes))
        .numbers("Share", move |(.., bytes)| percent(bytes as f64 / total))
        .bars(|(.., bytes)| Some(bytes as f64))
        .build(usize::MAX)
}

fn ttl_words(ttl: Ttl) -> &'static str {
    ["within a minute", "within an hour", "within a day", "within a week", "later", "never"][ttl as usize]
}
