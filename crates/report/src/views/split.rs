//! The files that a stream of commands was split into.

use alloc::format;

use crate::{
    Style::Plain,
    View,
    table::{Cell, Table, numbers, words},
    words::{counted, grouped},
};

impl<'a> View<'a> {
    /// Takes the count of all commands, and each file's node, count of commands and path.
    pub fn split(commands: u64, files: &'a [(&'a str, u64, &'a [u8])]) -> Self {
        let summary = format!("Split {} into {}.", counted(commands, "command"), counted(files.len() as u64, "file"));
        let files = Table::new([words("Node"), numbers("Commands"), words("File")], files, |&(addr, count, path)| {
            [Cell::addr(addr), Cell::text(grouped(count)), Cell::Value { bytes: path.into(), truncated: false }]
        });
        let mut view = Self::new();
        view.sentence([Plain.of(summary)]).table(files);
        view
    }
}
