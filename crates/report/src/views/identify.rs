//! The topologies that explain where keys were seen.

use shardroute::Identification;
use shardroute_core::text::percent;

use crate::{
    Style::Strong,
    View,
    table::{Cell, Table, bars, numbers, words},
};

impl<'a> View<'a> {
    /// The verdict, and how many of the keys each match explains.
    pub fn identification(found: &'a Identification) -> Self {
        let matches = Table::new([words("Topology"), numbers("Explains"), bars()], &found.matches, |each| {
            [Cell::text(&each.name), Cell::text(percent(each.share)), Cell::Bar { amount: each.share, max: 1.0 }]
        });
        let mut view = Self::new();
        view.sentence([Strong.of(&found.summary)]).table(matches);
        view
    }
}
