//! The files that a stream of commands was split into.

use alloc::format;

use crate::{
    Style::Plain,
    View,
    table::{Cell, Table},
    words::{counted, grouped},
};

impl<'a> View<'a> {
    /// Takes the count of all commands, and each file's node, count of commands and path.
    pub fn split(commands: u64, files: &'a [(&'a str, u64, &'a [u8])]) -> Self {
        let summary = format!("Split {} into {}.", counted(commands, "command"), counted(files.len() as u64, "file"));
        let files = Table::of(files)
            .owner("Node", |&(addr, ..)| Some(addr))
            .numbers("Commands", |&(_, count, _)| grouped(count))
            .words("File", |&(.., path)| Cell::Value(path.into(), false));
        let mut view = Self::new();
        view.sentence([Plain.of(summary)]).table(files.build(usize::MAX));
        view
    }
}
