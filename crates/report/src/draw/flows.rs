//! What goes from node to node: ribbons from givers to takers.

use alloc::{collections::BTreeMap, format, string::String, vec, vec::Vec};
use core::fmt::Write;

use shardroute::Flow;
use shardroute_core::text::percent;

use crate::{
    html,
    palette::{GREY, Palette},
    words::grouped,
};

/// Ends that a side names before it lumps the rest together.
const MAX_ENDS: usize = 8;

/// In pixels: all the ribbons together, the room for a label, and the gap between two ends.
const THICKNESS: f64 = 170.0;
const LABEL: f64 = 20.0;
const GAP: f64 = 8.0;

struct End {
    label: String,
    colour: &'static str,
    share: f64,
    /// Where the next ribbon meets it.
    reached: f64,
}

struct Side<'a> {
    ends: Vec<End>,
    /// The end of each address that has its own. The others share the last.
    named: Vec<Option<&'a str>>,
}

impl<'a> Side<'a> {
    fn new(flows: impl Iterator<Item = (Option<&'a str>, f64)>, palette: &Palette<'_>) -> Self {
        let mut shares = BTreeMap::new();
        flows.for_each(|(addr, share)| *shares.entry(addr).or_insert(0.0) += share);
        let mut shares: Vec<_> = shares.into_iter().collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        let rest = shares.split_off(if shares.len() > MAX_ENDS + 1 { MAX_ENDS - 2 } else { shares.len() });
        let end = |label, colour, share| End { label, colour, share, reached: 0.0 };
        let name = |addr: Option<&str>| addr.map_or("<em>no owner</em>".into(), html::code);
        let mut ends: Vec<_> =
            shares.iter().map(|&(addr, share)| end(name(addr), palette.colour(addr), share)).collect();
        if !rest.is_empty() {
            let label = format!("<span>{} others</span>", grouped(rest.len() as u64));
            ends.push(end(label, GREY, rest.iter().map(|end| end.1).sum()));
        }
        Self { ends, named: shares.into_iter().map(|(addr, _)| addr).collect() }
    }

    fn end_of(&self, addr: Option<&str>) -> usize {
        self.named.iter().position(|named| *named == addr).unwrap_or(self.named.len())
    }

    fn height(&self, scale: f64) -> f64 {
        self.ends.iter().map(|end| (end.share * scale).max(LABEL) + GAP).sum()
    }

    /// Centres the ends in `height`, and gives their labels.
    fn lay_out(&mut self, class: &str, scale: f64, height: f64) -> String {
        let mut top = (height - self.height(scale) + GAP) / 2.0;
        let mut html = format!("<div class=\"{class}\">");
        for end in &mut self.ends {
            let thickness = end.share * scale;
            let room = (end.share * scale).max(LABEL);
            end.reached = top + (room - thickness) / 2.0;
            _ = write!(
                html,
                "<div style=\"top:{top:.1}px;height:{room:.1}px\"><i class=\"{}\" style=\"height:{thickness:.1}px\"></i>\
                 <small>{}</small>{}</div>",
                end.colour,
                html::Text(&percent(end.share)),
                end.label
            );
            top += room + GAP;
        }
        html + "</div>"
    }
}

pub fn draw(flows: &[Flow], palette: &Palette<'_>) -> String {
    if flows.is_empty() {
        return String::new();
    }
    let mut from = Side::new(flows.iter().map(|flow| (flow.from.as_deref(), flow.share)), palette);
    let mut to = Side::new(flows.iter().map(|flow| (flow.to.as_deref(), flow.share)), palette);
    let mut ribbons = vec![vec![0.0; to.ends.len()]; from.ends.len()];
    flows
        .iter()
        .for_each(|flow| ribbons[from.end_of(flow.from.as_deref())][to.end_of(flow.to.as_deref())] += flow.share);

    let thickness = if flows.len() == 1 { 2.0 * LABEL } else { THICKNESS };
    let scale = thickness / flows.iter().map(|flow| flow.share).sum::<f64>().max(f64::MIN_POSITIVE);
    let height = from.height(scale).max(to.height(scale));
    let givers = from.lay_out("from", scale, height);
    let takers = to.lay_out("to", scale, height);
    // Ribbons take the colour of the side where they can be told apart.
    let by_taker = from.ends.len() == 1;
    let mut paths = String::new();
    for (giver, shares) in from.ends.iter_mut().zip(ribbons) {
        for (taker, share) in to.ends.iter_mut().zip(shares).filter(|&(_, share)| share > 0.0) {
            let left = giver.reached;
            let right = taker.reached;
            let width = (share * scale).max(0.7);
            let left_end = left + width;
            let right_end = right + width;
            let colour = if giver.colour.starts_with('g') || (by_taker && !taker.colour.starts_with('g')) {
                taker.colour
            } else {
                giver.colour
            };
            _ = write!(
                paths,
                "<path class=\"{colour}\" d=\"M0 {left:.1}C50 {left:.1} 50 {right:.1} 100 {right:.1}V{right_end:.1}\
                 C50 {right_end:.1} 50 {left_end:.1} 0 {left_end:.1}Z\"/>"
            );
            giver.reached += share * scale;
            taker.reached += share * scale;
        }
    }
    format!(
        "<div class=\"flows\" style=\"height:{height:.0}px\">{givers}<svg viewBox=\"0 0 100 {height:.0}\" \
         preserveAspectRatio=\"none\" role=\"img\" aria-label=\"Flows from the nodes on the left to those on the right\">\
         {paths}</svg>{takers}</div>"
    )
}
