//! Escaping, and the plain parts of a page: tiles, lists and tables.

use alloc::{format, string::String, vec::Vec};
use core::fmt::{self, Display, Write};

use crate::words::{grouped, is_unsafe};

/// Rows that a table shows at first, and the most that it holds behind "more".
pub const SHOWN_ROWS: usize = 12;
const MOST_ROWS: usize = 1000;

/// Text that is safe in an element or a quoted attribute. Every word from outside this crate goes through it.
pub struct Text<'a>(pub &'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(character)),
            _ if is_unsafe(character) => write!(f, "{}", character.escape_default()),
            _ => f.write_char(character),
        })
    }
}

/// A key, name or address, which is cut so that one long value cannot swell the page.
pub fn value(text: &str) -> String {
    match text.char_indices().nth(120) {
        Some((cut, _)) => format!("{}…", Text(&text[..cut])),
        None => format!("{}", Text(text)),
    }
}

/// The same, in the face for code.
pub fn code(text: &str) -> String {
    format!("<code>{}</code>", value(text))
}

/// A figure, and what it is. One with no figure is left out.
pub type Tile = (Option<String>, &'static str);

pub fn tiles(tiles: &[Tile]) -> String {
    let tile = |(figure, label): &Tile| Some(format!("<div><b>{}</b>{label}</div>", Text(figure.as_ref()?)));
    wrap("<div class=\"tiles\">", tiles.iter().filter_map(tile), "</div>")
}

pub fn notes<'a>(notes: impl IntoIterator<Item = &'a String>) -> String {
    let item = |note: &String| format!("<li>{}</li>", Text(note));
    wrap("<ul class=\"notes\">", notes.into_iter().take(MOST_ROWS).map(item), "</ul>")
}

pub fn caption(text: &str) -> String {
    format!("<p class=\"faint\">{}</p>", Text(text))
}

/// The items between two tags, or nothing if there are none.
pub fn wrap(open: &str, items: impl IntoIterator<Item = String>, close: &str) -> String {
    let inside: String = items.into_iter().collect();
    if inside.is_empty() { inside } else { format!("{open}{inside}{close}") }
}

/// A bar that is full at `largest`, in a colour of the palette.
pub fn bar(amount: f64, largest: f64, colour: &str) -> String {
    if amount > 0.0 {
        format!("<i class=\"bar {colour}\" style=\"width:{:.1}%\"></i>", amount / largest * 100.0)
    } else {
        "<i class=\"bar none\"></i>".into()
    }
}

pub fn largest(amounts: impl IntoIterator<Item = f64>) -> f64 {
    amounts.into_iter().fold(0.0, f64::max)
}

#[derive(Clone, Copy)]
pub enum Column {
    Words(&'static str),
    Figures(&'static str),
    /// Words that are left out where there is no room.
    Extras(&'static str),
    /// Left out where there is no room, and from the rows behind "more".
    Bars(&'static str),
}

impl Column {
    fn cell(self, tag: &str, markup: &str) -> String {
        let class = match self {
            Self::Words(_) => "",
            Self::Figures(_) => " class=n",
            Self::Extras(_) => " class=x",
            Self::Bars(_) => " class=b",
        };
        format!("<{tag}{class}>{markup}")
    }
}

/// A table of cells that are markup already. A long one folds, and a column of empty cells is dropped.
pub fn table<const N: usize>(columns: [Column; N], rows: impl ExactSizeIterator<Item = [String; N]>) -> String {
    let count = rows.len();
    let rows: Vec<_> = rows.take(MOST_ROWS).collect();
    let part = |rows: &[[String; N]], with_bars: bool| {
        let is_used = |&at: &usize| {
            (with_bars || !matches!(columns[at], Column::Bars(_))) && rows.iter().any(|row| !row[at].is_empty())
        };
        let used: Vec<_> = (0..N).filter(is_used).collect();
        let line = |tag, cells: [&str; N]| wrap("<tr>", used.iter().map(|&at| columns[at].cell(tag, cells[at])), "\n");
        let head = line(
            "th",
            columns
                .map(|(Column::Words(name) | Column::Figures(name) | Column::Extras(name) | Column::Bars(name))| name),
        );
        let body = rows.iter().map(|row| line("td", row.each_ref().map(String::as_str)));
        wrap(&format!("<div class=\"scroll\"><table><thead>{head}<tbody>"), body, "</table></div>")
    };
    // Folding away a row or two would save nothing.
    if count <= SHOWN_ROWS + 4 {
        return part(&rows, true);
    }
    let (shown, folded) = rows.split_at(SHOWN_ROWS);
    let mut label = format!("{} more", grouped(folded.len() as u64));
    if count > rows.len() {
        label += &format!(" of {}; the JSON has them all", grouped((count - SHOWN_ROWS) as u64));
    }
    format!("{}<details><summary>{label}</summary>{}</details>", part(shown, true), part(folded, false))
}

/// A percentage, which may begin with `<`.
pub fn share(share: f64) -> String {
    value(&shardroute_core::text::percent(share))
}
