//! Each address's colour, which is the same throughout a report.

use alloc::{collections::BTreeMap, format, string::String, vec::Vec};

use crate::{html::code, table::largest};

/// Classes of style.css.
const COLOURS: [&str; 10] = ["c0", "c1", "c2", "c3", "c4", "c5", "c6", "c7", "c8", "c9"];
const GREYS: [&str; 2] = ["g0", "g1"];
pub const GREY: &str = GREYS[0];
pub const NO_OWNER: &str = "lost";

/// Among many nodes, more colours than this hide each other.
const MAX_PICKED: usize = 4;

pub struct Palette<'a> {
    colours: BTreeMap<&'a str, &'static str>,
    /// The addresses that have a colour to themselves.
    pub picked: Vec<&'a str>,
}

impl<'a> Palette<'a> {
    /// Takes each address and how much it stands out. Among many, the few that do get colours, and the rest are grey.
    pub fn new(nodes: impl IntoIterator<Item = (&'a str, f64)>) -> Self {
        let mut colours = BTreeMap::new();
        let mut nodes: Vec<_> = nodes.into_iter().filter(|&(addr, _)| colours.insert(addr, GREY).is_none()).collect();
        let is_few = nodes.len() <= COLOURS.len();
        let most = largest(nodes.iter().map(|node| node.1));
        let base: &[_] = if is_few || most == 0.0 { &COLOURS } else { &GREYS };
        colours.extend(nodes.iter().map(|node| node.0).zip(base.iter().copied().cycle()));
        if !is_few {
            nodes.retain(|node| node.1 > most / 4.0);
            nodes.sort_by(|a, b| b.1.total_cmp(&a.1));
            nodes.truncate(MAX_PICKED);
            colours.extend(nodes.iter().map(|node| node.0).zip(COLOURS));
        }
        Self { colours, picked: nodes.iter().map(|node| node.0).collect() }
    }

    pub fn colour(&self, addr: Option<&str>) -> &'static str {
        addr.map_or(NO_OWNER, |addr| self.colours.get(addr).copied().unwrap_or(GREY))
    }

    pub fn is_grey(&self, addr: Option<&str>) -> bool {
        GREYS.contains(&self.colour(addr))
    }

    /// An address with its swatch.
    pub fn label(&self, addr: Option<&str>) -> String {
        format!("<i class=\"dot {}\"></i>{}", self.colour(addr), addr.map_or("<em>no owner</em>".into(), code))
    }

    pub fn legend(&self, has_unowned: bool) -> String {
        let owners = self.picked.iter().copied().map(Some).chain(has_unowned.then_some(None));
        let mut items: String = owners.map(|addr| format!("<span>{}</span>", self.label(addr))).collect();
        match (self.picked.len(), self.colours.len() - self.picked.len()) {
            (_, 0) => {}
            (0, all) => items += &format!("<span>Colours repeat among the {all} nodes.</span>"),
            (_, others) => items += &format!("<span><i class=\"dot {GREY}\"></i>{others} other nodes</span>"),
        }
        format!("<p class=\"legend\">{items}</p>")
    }
}
