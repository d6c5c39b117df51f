//! An analysis, for people to read.

use std::io::{self, Write};

use shardroute::{
    analyze::{Analysis, HeavyTag, NodeLoad, Skew},
    units,
    workload::Measure,
};
use shardroute_core::text::percent;

use crate::output::{
    ACCENT, CAUTION, FAINT, Output, STRONG, counted, escape, grouped,
    table::{
        self, Cell,
        Column::{Left, Right},
    },
};

const MOST_NODES: usize = 30;

pub fn write(out: &mut Output, analysis: &Analysis) -> io::Result<()> {
    write_headline(out, analysis)?;
    write_nodes(out, analysis)?;
    write_skew(out, &analysis.skew)?;
    let hot_keys = analysis.hot_keys.iter().map(|hot| Heavy {
        name: name(&hot.key, &hot.key_hex, hot.truncated),
        addr: &hot.addr,
        amount: hot.requests,
        error: hot.error,
        share: hot.share,
    });
    write_heavy(out, "HOT KEY", Measure::Requests, hot_keys.collect(), analysis.top_errors.hot_keys)?;
    let big_keys = analysis.big_keys.iter().map(|big| Heavy {
        name: name(&big.key, &big.key_hex, big.truncated),
        addr: &big.addr,
        amount: big.bytes,
        error: big.error,
        share: big.share,
    });
    write_heavy(out, "BIG KEY", Measure::Bytes, big_keys.collect(), analysis.top_errors.big_keys)?;
    write_tags(out, "HOT TAG", &analysis.hot_tags, analysis.top_errors.hot_tags)?;
    write_tags(out, "BIG TAG", &analysis.big_tags, analysis.top_errors.big_tags)?;
    write_slots(out, analysis)?;
    write_local_cache(out, analysis)?;
    writeln!(out)?;
    for advice in &analysis.advice {
        writeln!(out, "{} {}", out.paint(ACCENT, "→"), escape::prose(advice))?;
    }
    analysis.notes.iter().try_for_each(|note| writeln!(out, "{}", out.paint(FAINT, escape::prose(note))))
}

fn write_headline(out: &mut Output, analysis: &Analysis) -> io::Result<()> {
    let totals = [
        Some(counted(analysis.keys, "key")),
        analysis.measures.bytes.then(|| units::bytes(analysis.bytes)),
        analysis.measures.requests.then(|| counted(analysis.requests, "request")),
    ];
    let totals = out.paint(STRONG, shardroute_core::text::list(totals.into_iter().flatten(), "and"));
    let nodes = counted(analysis.nodes.len() as u64, "node");
    if analysis.uncovered.is_empty() {
        return writeln!(out, "{totals} on {nodes}");
    }
    let covered = analysis.nodes.len().saturating_sub(analysis.uncovered.len());
    let part = out.paint(CAUTION, format_args!("from only {covered} of {nodes}"));
    writeln!(out, "{totals}, {part}")
}

/// In the topology's order, unless the list is cut: then the busiest come first.
fn write_nodes(out: &mut Output, analysis: &Analysis) -> io::Result<()> {
    let (measures, unowned) = (analysis.measures, &analysis.unowned);
    let pick = |figures: [u64; 3]| figures[measures.most_telling() as usize] as f64;
    let figures = |node: &NodeLoad| [node.keys, node.bytes, node.requests];
    let mut rows: Vec<_> = analysis.nodes.iter().map(|node| (Some(node), figures(node))).collect();
    rows.extend((unowned.keys > 0).then_some((None, [unowned.keys, unowned.bytes, unowned.requests])));
    if rows.len() > MOST_NODES {
        rows.sort_by(|a, b| pick(b.1).total_cmp(&pick(a.1)));
    }
    let total = pick([analysis.keys, analysis.bytes, analysis.requests]).max(1.0);
    let largest = rows.iter().map(|row| pick(row.1)).fold(0.0, f64::max);
    let ranks = analysis.uncovered.is_empty();
    let rows = rows.into_iter().map(|(node, figures @ [keys, bytes, requests])| {
        [
            Cell::owner(node.map(|node| node.addr.as_str())),
            Cell::new(grouped(keys)),
            Cell::optional(measures.bytes.then(|| units::bytes(bytes))),
            Cell::optional(measures.requests.then(|| grouped(requests))),
            Cell::optional(ranks.then(|| percent(pick(figures) / total))),
            Cell::optional(node.filter(|_| ranks).map(|node| percent(node.due))).styled(FAINT),
            match node.filter(|node| analysis.uncovered.contains(&node.addr)) {
                Some(_) => Cell::new("not covered").styled(CAUTION),
                None if ranks => Cell::bar(pick(figures), largest),
                None => Cell::new(""),
            },
        ]
    });
    let columns =
        [Left("NODE"), Right("KEYS"), Right("BYTES"), Right("REQUESTS"), Right("SHARE"), Right("DUE"), Left("")];
    table::write(out, columns, rows, MOST_NODES)
}

fn write_skew(out: &mut Output, skews: &[Skew]) -> io::Result<()> {
    let rows = skews.iter().map(|skew| {
        let verdict = match skew.p_value {
            _ if !skew.beyond_chance => Cell::new("no"),
            ..0.001 => Cell::new("yes, p < 0.001").styled(CAUTION),
            _ => Cell::new("yes, p < 0.01").styled(CAUTION),
        };
        [Cell::new(skew.measure.name()), Cell::addr(&skew.busiest), times(skew.ratio), verdict]
    });
    table::write(out, [Left("SKEW"), Left("BUSIEST"), Right("OF ITS DUE"), Left("MORE THAN CHANCE")], rows, usize::MAX)
}

/// A row of a list of the heaviest keys, tags or slots.
struct Heavy<'a> {
    name: String,
    addr: &'a Option<String>,
    amount: u64,
    error: u64,
    share: f64,
}

fn write_heavy(
    out: &mut Output,
    heading: &'static str,
    measure: Measure,
    rows: Vec<Heavy<'_>>,
    bound: u64,
) -> io::Result<()> {
    let (column, show): (_, fn(u64) -> String) = match measure {
        Measure::Keys => ("KEYS", grouped),
        Measure::Bytes => ("BYTES", units::bytes),
        Measure::Requests => ("REQUESTS", grouped),
    };
    let Some(largest) = rows.first().map(|row| row.share) else { return Ok(()) };
    let cells = rows.iter().map(|row| {
        [
            Cell::new(&row.name),
            Cell::owner(row.addr.as_deref()),
            Cell::new(show(row.amount)),
            Cell::optional((row.error > 0).then(|| format!("+{}", show(row.error)))).styled(FAINT),
            Cell::new(percent(row.share)),
            Cell::bar(row.share, largest),
        ]
    });
    table::write(
        out,
        [Left(heading), Left("NODE"), Right(column), Right("AT MOST"), Right("SHARE"), Left("")],
        cells,
        usize::MAX,
    )?;
    if bound > 0 {
        writeln!(
            out,
            "{}",
            out.paint(FAINT, format_args!("Error bound: none is undercounted by over {}.", show(bound)))
        )?;
    }
    Ok(())
}

fn write_tags(out: &mut Output, heading: &'static str, tags: &[HeavyTag], bound: u64) -> io::Result<()> {
    let rows = tags.iter().map(|tag| Heavy {
        name: name(&tag.tag, &tag.tag_hex, tag.truncated),
        addr: &tag.addr,
        amount: tag.amount,
        error: tag.error,
        share: tag.share,
    });
    write_heavy(out, heading, tags.first().map_or(Measure::Keys, |tag| tag.measure), rows.collect(), bound)
}

fn write_slots(out: &mut Output, analysis: &Analysis) -> io::Result<()> {
    let measure = analysis.measures.most_telling();
    let rows = analysis.hot_slots.iter().map(|slot| Heavy {
        name: slot.slot.to_string(),
        addr: &slot.addr,
        amount: [slot.keys.unwrap_or(0), slot.bytes, slot.requests][measure as usize],
        error: 0,
        share: slot.share,
    });
    write_heavy(out, "HOT SLOT", measure, rows.collect(), 0)
}

fn write_local_cache(out: &mut Output, analysis: &Analysis) -> io::Result<()> {
    let rows = analysis.local_cache.iter().map(|cache| {
        [
            Cell::new(if cache.keys == 1 { "the hottest key".into() } else { format!("the hottest {}", cache.keys) }),
            Cell::new(format!("{} ({})", counted(cache.requests, "request"), percent(cache.share))),
            Cell::addr(&cache.busiest),
            times(cache.ratio),
        ]
    });
    let columns = [Left("CACHING LOCALLY"), Right("TAKES OFF THE BUSIEST"), Left("BUSIEST THEN"), Right("OF ITS DUE")];
    table::write(out, columns, rows, usize::MAX)
}

fn times(ratio: f64) -> Cell {
    Cell::new(format!("{ratio:.2}x"))
}

fn name(text: &Option<String>, hex: &Option<String>, truncated: bool) -> String {
    escape::text_or_hex(text, hex) + if truncated { "…" } else { "" }
}
