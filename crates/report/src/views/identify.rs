//! The topologies that explain where keys were seen.

use shardroute::Identification;
use shardroute_core::text::percent;

use crate::{
    Style::Strong,
    View,
    table::{Cell, Kind::Bars, Table},
};

impl<'a> View<'a> {
    /// The verdict, and how many of the keys each match explains.
    pub fn identification(found: &'a Identification) -> Self {
        let matches = Table::of(&found.matches)
            .words("Topology", |each| each.name.clone())
            .numbers("Explains", |each| percent(each.share))
            .column(Bars, "", |each| Cell::Bar(each.share, 1.0));
        let mut view = Self::new();
        view.sentence([Strong.of(&found.summary)]).table(matches.build(usize::MAX));
        view
    }
}
