//! A table whose cells are made only when a renderer shows them.

use alloc::{borrow::Cow, boxed::Box, rc::Rc, string::String, vec::Vec};

use crate::view::{Span, Style};

#[derive(Default)]
pub struct Table<'a> {
    pub columns: Vec<Column<'a>>,
    pub len: usize,
    /// Where not all rows are in sight, those with the highest rank come first.
    pub rank: Option<Box<dyn Fn(usize) -> f64 + 'a>>,
    /// Whether a terminal ignores `rank`.
    pub keeps_order: bool,
    pub max_terminal_rows: usize,
    pub max_page_rows: usize,
}

pub struct Column<'a> {
    /// A terminal shows it in capitals, and not at all over bars.
    pub heading: &'static str,
    pub kind: Kind,
    only: Option<Medium>,
    cell: Box<dyn Fn(usize) -> Cell<'a> + 'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Words,
    /// Aligned to the right.
    Numbers,
    /// Words that a page may wrap.
    Prose,
    /// Words that a narrow page leaves out.
    Extras,
    /// A page leaves these out where it is narrow, and from folded rows.
    Bars,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Medium {
    Terminal,
    Page,
}

pub enum Cell<'a> {
    Text(Span),
    /// A key, a tag or a name, which can be any bytes, and whether that is only its start.
    Value(Cow<'a, [u8]>, bool),
    /// A key that is pinned on a map, after the pin's number.
    Pinned(usize, &'a [u8]),
    /// An address, or no owner.
    Owner(Option<&'a str>),
    /// An amount, and the amount that fills the bar. On a page it has the colour of the row's last owner.
    Bar(f64, f64),
    /// The same, before and after a change. A terminal draws only the second.
    BarPair([f64; 2], [f64; 2]),
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Self::Text(Span { text, style: Style::Plain })
    }
}

impl From<Span> for Cell<'_> {
    fn from(span: Span) -> Self {
        Self::Text(span)
    }
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(cell: Option<T>) -> Self {
        cell.map_or_else(|| String::new().into(), Into::into)
    }
}

impl<'a> Table<'a> {
    /// Starts a table with a row for each item.
    pub fn of<T>(items: &'a [T]) -> Builder<'a, &'a T> {
        Self::indexed(items.len(), |index| &items[index])
    }

    /// Starts a table with a row for each index below `len`.
    pub fn indexed<T>(len: usize, item: impl Fn(usize) -> T + 'a) -> Builder<'a, T> {
        Builder { item: Rc::new(item), table: Self { len, max_page_rows: 1000, ..Self::default() } }
    }

    /// The first `max` rows, by rank or in their own order.
    pub fn rows(&self, max: usize, by_rank: bool) -> Vec<Vec<Cell<'a>>> {
        let row = |index| self.columns.iter().map(|column| (column.cell)(index)).collect();
        let Some(rank) = self.rank.as_ref().filter(|_| by_rank) else {
            return (0..self.len.min(max)).map(row).collect();
        };
        let mut order: Vec<_> = (0..self.len).collect();
        order.sort_by(|&a, &b| rank(b).total_cmp(&rank(a)));
        order.into_iter().take(max).map(row).collect()
    }

    /// The indexes of the columns that are for this medium and have something in these rows.
    pub fn used_columns(&self, rows: &[Vec<Cell<'_>>], medium: Medium) -> Vec<usize> {
        let is_empty = |cell: &Cell<'_>| matches!(cell, Cell::Text(span) if span.text.is_empty());
        let is_shown = |&index: &usize| self.columns[index].only.is_none_or(|only| only == medium);
        let is_filled = |&index: &usize| rows.iter().any(|row| !is_empty(&row[index]));
        (0..self.columns.len()).filter(is_shown).filter(is_filled).collect()
    }
}

/// Adds columns, each of which makes its cell from a row's item.
pub struct Builder<'a, T> {
    item: Rc<dyn Fn(usize) -> T + 'a>,
    table: Table<'a>,
}

impl<'a, T: 'a> Builder<'a, T> {
    pub fn column<C: Into<Cell<'a>>>(mut self, kind: Kind, heading: &'static str, cell: impl Fn(T) -> C + 'a) -> Self {
        let item = self.item.clone();
        let cell = Box::new(move |index| cell(item(index)).into());
        self.table.columns.push(Column { heading, kind, only: None, cell });
        self
    }

    pub fn words<C: Into<Cell<'a>>>(self, heading: &'static str, cell: impl Fn(T) -> C + 'a) -> Self {
        self.column(Kind::Words, heading, cell)
    }

    pub fn numbers<C: Into<Cell<'a>>>(self, heading: &'static str, cell: impl Fn(T) -> C + 'a) -> Self {
        self.column(Kind::Numbers, heading, cell)
    }

    pub fn owner(self, heading: &'static str, addr: impl Fn(T) -> Option<&'a str> + 'a) -> Self {
        self.words(heading, move |item| Cell::Owner(addr(item)))
    }

    /// The largest amount fills its bar.
    pub fn bars(self, amount: impl Fn(T) -> Option<f64> + 'a) -> Self {
        let max = largest((0..self.table.len).map(&*self.item).filter_map(&amount));
        self.column(Kind::Bars, "", move |item| amount(item).map(|amount| Cell::Bar(amount, max)))
    }

    pub fn bar_pairs(self, amounts: impl Fn(T) -> [f64; 2] + 'a) -> Self {
        let max = [0, 1].map(|side| largest((0..self.table.len).map(|index| amounts((self.item)(index))[side])));
        self.column(Kind::Bars, "Before, after", move |item| Cell::BarPair(amounts(item), max))
    }

    /// Keeps the last column to one medium.
    pub fn only(mut self, medium: impl Into<Option<Medium>>) -> Self {
        self.table.columns.last_mut().expect("a column was added").only = medium.into();
        self
    }

    pub fn rank_by(mut self, rank: impl Fn(T) -> f64 + 'a) -> Self {
        let item = self.item.clone();
        self.table.rank = Some(Box::new(move |index| rank(item(index))));
        self
    }

    pub fn build(self, max_terminal_rows: usize) -> Table<'a> {
        Table { max_terminal_rows, ..self.table }
    }
}

/// The largest amount, or 0 if there is none.
pub fn largest(amounts: impl IntoIterator<Item = f64>) -> f64 {
    amounts.into_iter().fold(0.0, f64::max)
}
