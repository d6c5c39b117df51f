//! Results for people to read.
//!
//! Each result has one [`View`]. A [`Terminal`] renders it as text. A [`Report`] is the same view as HTML, with
//! drawings, and with no script and no outside request.
//!
//! ```
//! use shardroute::Router;
//! use shardroute_report::Report;
//!
//! let router = Router::from_json(r#"{"scheme": "libketama", "nodes": ["a:11211", "b:11211"]}"#)?;
//! let page = Report::topology(&router, &[b"user:1"]).page();
//! assert!(page.starts_with("<!doctype html>") && page.contains("user:1"));
//! # Ok::<(), shardroute::Error>(())
//! ```

#![no_std]

extern crate alloc;

mod changes;
mod draw;
pub mod escape;
mod grid;
mod html;
mod page;
mod palette;
mod table;
mod terminal;
mod view;
mod views;
pub mod words;

use alloc::{format, string::String, vec::Vec};

use html::Text;
pub use terminal::Terminal;
pub use view::{Style, View};

const STYLE: &str = include_str!("style.css");
const PAGE_STYLE: &str = "html{color-scheme:light dark}body{margin:0;background:#fff}body>.shardroute{margin:auto}\
                          @media screen and (prefers-color-scheme:dark){body{background:#14171c}}";

/// A result, drawn.
#[derive(Clone, Debug)]
pub struct Report {
    /// As markup.
    title: String,
    /// What it is about, such as the file and the pool, each after its label.
    inputs: Vec<(&'static str, String)>,
    /// The markup of each section, in order.
    sections: Vec<(Section, String)>,
}

/// A part of a report, which can be embedded without the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// The title, the main figures, the inputs and what was changed.
    Summary,
    /// Warnings, notes and advice.
    Notes,
    /// The effect on the database.
    Database,
    /// The ring, slot map, range tables or shares, and any marked keys.
    Map,
    /// What goes from node to node.
    Flows,
    /// Each node's share or load.
    Nodes,
    /// A plan's replacements and batches.
    Batches,
    /// The heaviest keys, tags and slots, or a diff's classes of key.
    Keys,
    /// A workload's namespaces, prefixes, types and TTLs.
    Prefixes,
}

impl Section {
    /// Each section, and its name in requests.
    pub const WORDS: [(&str, Self); 9] = [
        ("summary", Self::Summary),
        ("notes", Self::Notes),
        ("database", Self::Database),
        ("map", Self::Map),
        ("flows", Self::Flows),
        ("nodes", Self::Nodes),
        ("batches", Self::Batches),
        ("keys", Self::Keys),
        ("prefixes", Self::Prefixes),
    ];
}

impl Report {
    /// Says where the topology came from, such as the name of its file. It is shown as it is given.
    pub fn read_from(mut self, source: &str) -> Self {
        self.inputs.insert(0, ("Topology", source.into()));
        self
    }

    /// Says where the workload came from.
    pub fn counted_from(mut self, source: &str) -> Self {
        self.inputs.push(("Workload", source.into()));
        self
    }

    /// Keeps only these sections.
    pub fn only(mut self, sections: &[Section]) -> Self {
        self.sections.retain(|(section, _)| sections.contains(section));
        self
    }

    /// One element to put in another page. Its styles touch nothing outside it, and it has no IDs, so it can be repeated.
    pub fn fragment(&self) -> String {
        // Notebooks would otherwise typeset what lies between two dollar signs in a key.
        let mut html = format!("<div class=\"shardroute tex2jax_ignore mathjax_ignore\"><style>{STYLE}</style>\n");
        let mut sections = self.sections.iter().peekable();
        if let Some((_, header)) = sections.next_if(|(section, _)| *section == Section::Summary) {
            html += &format!("<header>{header}{}</header>\n", self.inputs());
        }
        html.extend(sections.flat_map(|(_, markup)| [markup, "\n"]));
        html + "</div>"
    }

    fn inputs(&self) -> String {
        let inputs = self.inputs.iter().filter(|(_, text)| !text.is_empty());
        let inputs = inputs.map(|(label, text)| format!("<dt>{label}</dt><dd>{}</dd>", Text(text)));
        html::wrap("<dl class=\"about\">", inputs, "</dl>")
    }

    /// A whole page.
    pub fn page(&self) -> String {
        format!(
            "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{}</title><style>{PAGE_STYLE}</style></head>\n<body>{}</body></html>\n",
            self.title,
            self.fragment()
        )
    }
}
