//! A key space cut into runs, drawn as a ring or as a strip.

use alloc::{collections::BTreeMap, format, string::String, vec::Vec};
use core::fmt::Write;

use super::pins;
use crate::{
    html::{Text, value},
    palette::Palette,
};

/// Steps along a drawing: finer than a pixel, and short to write.
const STEPS: f64 = 4096.0;

/// Ends are shares of the whole band.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub start: f64,
    pub end: f64,
    pub owner: Option<&'a str>,
}

#[derive(Default)]
pub struct Band<'a> {
    /// In order. What lies between them is drawn as an empty track.
    pub runs: Vec<Run<'a>>,
    /// Each marked key's number, and its position.
    pub pins: Vec<(usize, f64)>,
}

/// One colour's runs, as a first step and a length.
struct Layer<'a> {
    colour: &'static str,
    /// The owner, unless several share the layer.
    name: Option<&'a str>,
    runs: Vec<[u32; 2]>,
}

impl<'a> Band<'a> {
    /// Lays runs of these sizes end to end.
    pub fn from_sizes(sizes: impl IntoIterator<Item = (f64, Option<&'a str>)>, total: f64) -> Self {
        let mut reached = 0.0;
        let runs = sizes.into_iter().filter(|&(size, _)| size > 0.0).map(|(size, owner)| {
            reached += size;
            Run { start: (reached - size) / total, end: reached / total, owner }
        });
        Self { runs: runs.collect(), pins: Vec::new() }
    }

    /// Takes where each run ends, and its owner. A ring can have millions, so only what would be seen is kept: the runs
    /// of an owner that stands out, and the steps that other runs fill.
    pub fn from_ends(
        ends: impl Iterator<Item = (f64, i32)>,
        addr: impl Fn(i32) -> Option<&'a str>,
        stands_out: impl Fn(i32) -> bool,
    ) -> Self {
        let mut runs = Vec::new();
        let mut start = 0.0;
        for (end, owner) in ends {
            if stands_out(owner) {
                runs.push(Run { start, end, owner: addr(owner) });
            } else if step(start) < step(end) {
                let [start, end] = [start, end].map(|at| f64::from(step(at)) / STEPS);
                runs.push(Run { start, end, owner: addr(owner) });
            }
            start = end;
        }
        Self { runs, pins: Vec::new() }
    }

    pub fn has_unowned(&self) -> bool {
        self.runs.iter().any(|run| run.owner.is_none())
    }

    /// Greys come first. Where colour is scarce, each coloured run is widened to `thinnest` steps, so that it shows.
    fn layers(&self, palette: &Palette<'_>, thinnest: u32, plain_greys: bool) -> Vec<Layer<'a>> {
        let coloured = self.runs.iter().filter(|run| !palette.is_grey(run.owner));
        let is_scarce = coloured.map(|run| run.end - run.start).sum::<f64>() < 0.1;
        let mut layers = BTreeMap::<_, Layer<'a>>::new();
        for run in &self.runs {
            let is_grey = palette.is_grey(run.owner);
            let colour = if is_grey && plain_greys { crate::palette::GREY } else { palette.colour(run.owner) };
            let [first, end] = [run.start, run.end].map(step);
            let end = if is_scarce && !is_grey { end.max(first + thinnest) } else { end };
            let name = Some(run.owner.unwrap_or("no owner"));
            let layer = layers.entry((!is_grey, colour)).or_insert(Layer { colour, name, runs: Vec::new() });
            layer.name = layer.name.filter(|_| layer.name == name);
            match layer.runs.last_mut() {
                Some([start, length]) if *start + *length >= first => *length = (end - *start).max(*length),
                _ if end > first => layer.runs.push([first, end - first]),
                _ => {}
            }
        }
        layers.into_values().filter(|layer| !layer.runs.is_empty()).collect()
    }

    /// Clockwise from the top, with a figure and a word or two in the middle.
    pub fn ring(&self, palette: &Palette<'_>, caption: &str, [figure, label]: [&str; 2]) -> String {
        let mut svg = String::from("<g transform=\"rotate(-90)\"><circle r=\"80\" class=\"track\"/>");
        for layer in self.layers(palette, 3, true) {
            let mut dashes = String::from("0");
            let mut reached = 0;
            for [first, length] in &layer.runs {
                _ = write!(dashes, " {} {length}", first - reached);
                reached = first + length;
            }
            _ = write!(
                svg,
                "<circle r=\"80\" class=\"{}\" pathLength=\"{STEPS}\" stroke-dasharray=\"{dashes} {STEPS}\">{}</circle>",
                layer.colour,
                layer.title()
            );
        }
        svg += "</g>";
        let (pins, reach) = pins::around_ring(&self.pins);
        let caption = Text(caption);
        let figure = Text(figure);
        let label = Text(label);
        format!(
            "<figure class=\"ring\"><figcaption>{caption}</figcaption>\
             <svg viewBox=\"-{reach} -{reach} {0} {0}\" role=\"img\" aria-label=\"{caption}: {figure} {label}\">{svg}{pins}\
             <text class=\"figure\" y=\"2\">{figure}</text><text y=\"20\">{label}</text></svg></figure>",
            2 * reach
        )
    }

    /// Left to right, with the owners' addresses where they fit, and `ticks` at their places below.
    pub fn strip(&self, palette: &Palette<'_>, caption: &str, ticks: &[(f64, String)]) -> String {
        let mut svg = String::new();
        for layer in self.layers(palette, 6, false) {
            let path: String = layer.runs.iter().map(|[first, length]| format!("M{first} 1h{length}")).collect();
            _ = write!(svg, "<path class=\"{}\" d=\"{path}\">{}</path>", layer.colour, layer.title());
        }
        let mut words = String::new();
        for run in self.runs.iter().filter(|run| run.end - run.start >= 0.11) {
            let left = run.start * 100.0;
            let width = (run.end - run.start) * 100.0;
            let name = value(run.owner.unwrap_or("no owner"));
            _ = write!(words, "<span style=\"left:{left:.2}%;width:{width:.2}%\">{name}</span>");
        }
        // The labels at the two ends keep inside the strip.
        let ticks = ticks.iter().map(|(at, tick)| {
            let shift = if *at <= 0.0 {
                0
            } else if *at >= 1.0 {
                100
            } else {
                50
            };
            format!("<span style=\"left:{:.2}%;translate:-{shift}%\">{}</span>", at * 100.0, Text(tick))
        });
        format!(
            "<figure class=\"strip\"><figcaption>{0}</figcaption>{2}<div class=\"band\"><svg viewBox=\"0 0 {STEPS} 2\" \
             preserveAspectRatio=\"none\" role=\"img\" aria-label=\"{0}\">{svg}</svg>{words}</div>{1}</figure>",
            Text(caption),
            crate::html::wrap("<div class=\"axis\">", ticks, "</div>"),
            pins::above_strip(&self.pins)
        )
    }
}

/// The nearest step to a share of the band.
fn step(at: f64) -> u32 {
    (at * STEPS + 0.5) as u32
}

impl Layer<'_> {
    fn title(&self) -> String {
        self.name.map(|name| format!("<title>{}</title>", value(name))).unwrap_or_default()
    }
}
