//! The blocks that a result is made of, whichever renderer shows it.

use alloc::{
    boxed::Box,
    string::{String, ToString},
    vec,
    vec::Vec,
};

use crate::{Section, palette::Palette, table::Table};

/// A result's sentences, tables and figures. [`Terminal`](crate::Terminal) renders it as text.
///
/// It borrows the result, so that a row or a figure costs nothing until a renderer shows it.
pub struct View<'a> {
    /// Never empty. The first is the summary.
    pub(crate) parts: Vec<Part<'a>>,
}

/// Blocks that a page puts under one heading. A terminal does not show the heading.
pub(crate) struct Part<'a> {
    pub section: Section,
    pub heading: &'static str,
    pub blocks: Vec<Block<'a>>,
}

pub(crate) enum Block<'a> {
    /// The opening line in a terminal. A page has its title instead.
    Headline(Vec<Span>),
    Sentence(Vec<Span>),
    /// A sentence about one number, which is its styled span. A page shows it as a tile.
    Statistic(Vec<Span>),
    /// Whether something passes, and the sentence that says so.
    Verdict(bool, String),
    /// A page gathers notes and advice into one section.
    Note(Span),
    Advice(&'a str),
    /// A pointer to an option or a command, which only a terminal shows.
    Hint(Span),
    /// Labels and their values. A fact with an empty value is left out.
    Facts {
        indent: usize,
        label_width: usize,
        facts: Vec<(&'static str, Span)>,
    },
    /// Something that the result assumes, after its label. Only a page shows it, since a terminal has the command.
    Input(&'static str, String),
    Steps {
        indent: usize,
        steps: &'a [String],
    },
    Table(Table<'a>),
    /// A drawing, which only a page shows.
    Figure(Box<dyn FnOnce(&Palette<'_>) -> String + 'a>),
    BlankLine,
}

/// What a piece of text is for. The terminal's owner picks the colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Ordinary text.
    Plain,
    /// A finding or a main figure.
    Strong,
    /// Labels and side remarks.
    Faint,
    /// Bars and markers.
    Accent,
    /// All is well.
    Success,
    /// Something to look at.
    Warning,
    /// Something is wrong.
    Error,
}

/// Text in one style. It is not escaped yet, since each renderer does that its own way.
pub(crate) struct Span {
    pub text: String,
    pub style: Style,
}

impl Style {
    pub(crate) fn of(self, text: impl ToString) -> Span {
        Span { text: text.to_string(), style: self }
    }
}

impl<'a> View<'a> {
    pub(crate) fn new() -> Self {
        Self { parts: vec![Part { section: Section::Summary, heading: "", blocks: Vec::new() }] }
    }

    /// Starts a part, to which the next blocks are added.
    pub(crate) fn section(&mut self, section: Section, heading: &'static str) -> &mut Self {
        self.parts.push(Part { section, heading, blocks: Vec::new() });
        self
    }

    pub(crate) fn add(&mut self, block: Block<'a>) -> &mut Self {
        self.parts.last_mut().expect("a view starts with its summary").blocks.push(block);
        self
    }

    pub(crate) fn sentence<const N: usize>(&mut self, spans: [Span; N]) -> &mut Self {
        self.add(Block::Sentence(spans.into()))
    }

    pub(crate) fn statistic<const N: usize>(&mut self, spans: [Span; N]) -> &mut Self {
        self.add(Block::Statistic(spans.into()))
    }

    pub(crate) fn notes(&mut self, style: Style, notes: impl IntoIterator<Item = impl ToString>) {
        for note in notes {
            self.add(Block::Note(style.of(note)));
        }
    }

    pub(crate) fn table(&mut self, table: Table<'a>) -> &mut Self {
        self.add(Block::Table(table))
    }

    pub(crate) fn figure(&mut self, draw: impl FnOnce(&Palette<'_>) -> String + 'a) -> &mut Self {
        self.add(Block::Figure(Box::new(draw)))
    }

    pub(crate) fn blank_line(&mut self) -> &mut Self {
        self.add(Block::BlankLine)
    }
}
