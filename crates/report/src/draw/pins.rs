//! The numbered pins of marked keys. Each has a line to its position, and its head moves aside where it would hide another.

use alloc::{format, string::String, vec::Vec};
use core::fmt::Write;

/// How many heads fit in one row: around a ring, and along a strip on a phone.
const PER_RING: usize = 32;
const PER_STRIP: usize = 14;

/// From one row of heads to the next, in pixels.
const ROW_HEIGHT: usize = 19;

/// A ring's outer edge, and the middle of its first row of heads.
const RING_EDGE: usize = 96;
const RING_HEADS: usize = 112;

/// `at` and `head` are shares of the whole band.
struct Pin {
    number: usize,
    at: f64,
    head: f64,
    row: usize,
}

/// The SVG for a ring whose middle is the origin, and how far the two reach from there.
pub fn around_ring(pins: &[(usize, f64)]) -> (String, usize) {
    let mut lines = String::new();
    let mut heads = String::new();
    let mut reach = RING_EDGE + 4;
    for Pin { number, at, head, row } in lay_out(pins, PER_RING) {
        let radius = RING_HEADS + row * ROW_HEIGHT;
        let [x, y] = point(head, radius);
        let [inner, outer] = [RING_EDGE - 32, RING_EDGE].map(|radius| point(at, radius));
        _ = write!(lines, "M{:.1} {:.1}L{:.1} {:.1} {x:.1} {y:.1}", inner[0], inner[1], outer[0], outer[1]);
        _ = write!(
            heads,
            "<g class=\"pin\" transform=\"translate({x:.1} {y:.1})\"><circle r=\"8\"/><text y=\"3.5\">{number}</text></g>"
        );
        reach = reach.max(radius + 9);
    }
    let lines = crate::html::wrap("<path class=\"lead\" d=\"", [lines], "\"/>");
    (lines + &heads, reach)
}

/// Clockwise from the top.
fn point(share: f64, radius: usize) -> [f64; 2] {
    let (sine, cosine) = libm::sincos(share * core::f64::consts::TAU);
    [sine * radius as f64, -cosine * radius as f64]
}

/// A block to put just above a strip. Its lines reach down into the strip.
pub fn above_strip(pins: &[(usize, f64)]) -> String {
    if pins.is_empty() {
        return String::new();
    }
    let height = pins.len().div_ceil(PER_STRIP) * ROW_HEIGHT + 10;
    let mut lines = String::new();
    let mut heads = String::new();
    for Pin { number, at, head, row } in lay_out(pins, PER_STRIP) {
        let top = height - 10 - (row + 1) * ROW_HEIGHT;
        let [at, head] = [at, head].map(|share| share * 100.0);
        _ = write!(lines, "M{at:.2} {height}m0 12v-12L{head:.2} {}", top + 16);
        _ = write!(heads, "<b class=\"pin\" style=\"top:{top}px;left:{head:.2}%\">{number}</b>");
    }
    format!(
        "<div class=\"pins\" style=\"height:{height}px\"><svg viewBox=\"0 0 100 {height}\" preserveAspectRatio=\"none\" \
         aria-hidden=\"true\"><path class=\"lead\" d=\"{lines}\"/></svg>{heads}</div>"
    )
}

/// Deals the pins, in order of position, into as few rows as hold them.
fn lay_out(pins: &[(usize, f64)], per_row: usize) -> Vec<Pin> {
    let mut sorted = pins.to_vec();
    sorted.sort_by(|a, b| a.1.total_cmp(&b.1));
    let rows = pins.len().div_ceil(per_row);
    let mut laid = Vec::new();
    for row in 0..rows {
        let dealt = sorted.iter().skip(row).step_by(rows);
        let heads = spread(dealt.clone().map(|pin| pin.1), 1.0 / per_row as f64);
        laid.extend(dealt.zip(heads).map(|(&(number, at), head)| Pin { number, at, head, row }));
    }
    laid
}

/// Heads that touch, side by side around the mean of their positions.
struct Cluster {
    count: usize,
    sum: f64,
}

impl Cluster {
    /// Where it starts and ends, which is between 0 and 1.
    fn extent(&self, width: f64) -> [f64; 2] {
        let length = self.count as f64 * width;
        let start = (self.sum / self.count as f64 - length / 2.0).min(1.0 - length).max(0.0);
        [start, start + length]
    }
}

/// Moves ascending positions as little as it takes for heads of this width not to overlap.
fn spread(positions: impl Iterator<Item = f64>, width: f64) -> impl Iterator<Item = f64> {
    let mut clusters: Vec<Cluster> = Vec::new();
    for position in positions {
        let mut cluster = Cluster { count: 1, sum: position };
        while let Some(last) = clusters.pop_if(|last| last.extent(width)[1] > cluster.extent(width)[0]) {
            cluster = Cluster { count: cluster.count + last.count, sum: cluster.sum + last.sum };
        }
        clusters.push(cluster);
    }
    clusters.into_iter().flat_map(move |cluster| {
        (0..cluster.count).map(move |index| cluster.extent(width)[0] + (index as f64 + 0.5) * width)
    })
}
