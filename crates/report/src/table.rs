//! A table whose rows are made only when a renderer shows them.

use alloc::{borrow::Cow, boxed::Box, string::ToString, vec::Vec};

use crate::view::{Span, Style};

pub struct Table<'a> {
    pub columns: Vec<Column>,
    pub len: usize,
    row: Box<dyn Fn(usize) -> Vec<Cell<'a>> + 'a>,
    /// Empty, or a number for each row. Where not all rows are in sight, the highest come first.
    pub ranks: Vec<f64>,
    /// Whether a terminal uses `ranks`, as a page always does.
    pub ranks_in_terminal: bool,
    pub max_terminal_rows: usize,
    pub max_page_rows: usize,
}

impl<'a> Table<'a> {
    /// A row for each item.
    pub fn new<T, const N: usize>(
        columns: [Column; N],
        items: &'a [T],
        row: impl Fn(&'a T) -> [Cell<'a>; N] + 'a,
    ) -> Self {
        Self::indexed(columns, items.len(), move |index| row(&items[index]))
    }

    /// A row for each index below `len`.
    pub fn indexed<const N: usize>(
        columns: [Column; N],
        len: usize,
        row: impl Fn(usize) -> [Cell<'a>; N] + 'a,
    ) -> Self {
        Self {
            columns: columns.into(),
            len,
            row: Box::new(move |index| row(index).into()),
            ranks: Vec::new(),
            ranks_in_terminal: true,
            max_terminal_rows: usize::MAX,
            max_page_rows: 1000,
        }
    }

    pub fn limit(self, max_terminal_rows: usize) -> Self {
        Self { max_terminal_rows, ..self }
    }

    pub fn ranked(self, ranks: impl IntoIterator<Item = f64>) -> Self {
        Self { ranks: ranks.into_iter().collect(), ..self }
    }

    /// The first `max` rows, by rank or in their own order.
    pub fn rows(&self, max: usize, by_rank: bool) -> Vec<Vec<Cell<'a>>> {
        if !by_rank || self.ranks.is_empty() {
            return (0..self.len.min(max)).map(&self.row).collect();
        }
        let mut order: Vec<_> = (0..self.len).collect();
        order.sort_by(|&a, &b| self.ranks[b].total_cmp(&self.ranks[a]));
        order.into_iter().take(max).map(&self.row).collect()
    }

    /// The indexes of the columns that are for this medium and have something in these rows.
    pub fn used_columns(&self, rows: &[Vec<Cell<'_>>], medium: Medium) -> Vec<usize> {
        let is_shown = |&index: &usize| self.columns[index].only.is_none_or(|only| only == medium);
        let is_filled = |&index: &usize| rows.iter().any(|row| !row[index].is_empty());
        (0..self.columns.len()).filter(is_shown).filter(is_filled).collect()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Medium {
    Terminal,
    Page,
}

#[derive(Clone, Copy)]
pub struct Column {
    /// A terminal shows it in capitals, and not at all over bars.
    pub heading: &'static str,
    pub kind: Kind,
    pub only: Option<Medium>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Words,
    /// Aligned to the right.
    Numbers,
    /// Words that a narrow page leaves out.
    Extras,
    /// A page leaves these out where it is narrow, and from folded rows.
    Bars,
}

impl Kind {
    pub fn column(self, heading: &'static str) -> Column {
        Column { heading, kind: self, only: None }
    }
}

pub fn words(heading: &'static str) -> Column {
    Kind::Words.column(heading)
}

pub fn numbers(heading: &'static str) -> Column {
    Kind::Numbers.column(heading)
}

pub fn bars() -> Column {
    Kind::Bars.column("")
}

pub fn bar_pairs() -> Column {
    Kind::Bars.column("Before, after")
}

impl Column {
    pub fn only(self, medium: Medium) -> Self {
        Self { only: Some(medium), ..self }
    }
}

pub enum Cell<'a> {
    Empty,
    Text(Span),
    /// A key, a tag or a name, which can be any bytes.
    Value {
        bytes: Cow<'a, [u8]>,
        truncated: bool,
    },
    /// A key that is pinned on a map, after the pin's number.
    Pinned(usize, &'a [u8]),
    /// An address, or no owner.
    Owner(Option<&'a str>),
    /// It is full at `max`. On a page, bars have the colour of the row's last owner.
    Bar {
        amount: f64,
        max: f64,
    },
    /// The same, before and after a change. A terminal draws only the second.
    BarPair {
        amounts: [f64; 2],
        max: [f64; 2],
    },
}

impl<'a> Cell<'a> {
    pub fn text(text: impl ToString) -> Self {
        Self::Text(Style::Plain.of(text))
    }

    pub fn optional(text: Option<impl ToString>) -> Self {
        text.map_or(Self::Empty, Self::text)
    }

    pub fn addr(addr: &'a str) -> Self {
        Self::Owner(Some(addr))
    }

    pub fn styled(self, style: Style) -> Self {
        match self {
            Self::Text(span) => Self::Text(Span { style, ..span }),
            other => other,
        }
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::Empty => true,
            Self::Text(span) => span.text.is_empty(),
            Self::Value { bytes, .. } => bytes.is_empty(),
            _ => false,
        }
    }
}

/// The largest amount, or 0 if there is none.
pub fn largest(amounts: impl IntoIterator<Item = f64>) -> f64 {
    amounts.into_iter().fold(0.0, f64::max)
}
