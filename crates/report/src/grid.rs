//! A table as HTML.

use alloc::{format, string::String, vec::Vec};

use crate::{
    html,
    palette::Palette,
    table::{Cell, Column, Kind, Medium, Table},
    view::{Span, Style},
    words::grouped,
};

/// A long table folds after this many rows.
const UNFOLDED_ROWS: usize = 12;

/// Where a row does not fit on one line, a class of style.css stacks its cells. Each class comes after the most characters
/// that it is for. A narrow page leaves some columns out and has smaller type, so it has classes of its own.
const NARROW: [(usize, &str); 3] = [(47, ""), (51, " n1"), (usize::MAX, " n2")];
const WIDE: [(usize, &str); 5] = [(67, ""), (82, " w1"), (97, " w2"), (112, " w3"), (usize::MAX, " w4")];

/// In characters: a swatch or a pin's number, a bar, the line that a key needs before it wraps, and the longest address
/// of which two fit across a phone.
const MARKER: usize = 3;
const BAR: usize = 6;
const KEY_LINE: usize = 20;
const HALF_LINE: usize = 20;

/// Whether there are too many rows to list at a glance. Folding away a row or two would save nothing.
pub fn is_many(rows: usize) -> bool {
    rows > UNFOLDED_ROWS + 4
}

/// A long table folds.
pub fn draw(table: &Table<'_>, palette: &Palette<'_>) -> String {
    let rows = table.rows(table.max_page_rows, is_many(table.len));
    if !is_many(table.len) {
        return part(table, &rows, true, palette);
    }
    let (unfolded, folded) = rows.split_at(UNFOLDED_ROWS);
    let mut label = format!("{} more", grouped(folded.len() as u64));
    if table.len > rows.len() {
        label += &format!(" of {}; the JSON has them all", grouped((table.len - UNFOLDED_ROWS) as u64));
    }
    let unfolded = part(table, unfolded, true, palette);
    format!("{unfolded}<details><summary>{label}</summary>{}</details>", part(table, folded, false, palette))
}

fn part(table: &Table<'_>, rows: &[Vec<Cell<'_>>], with_bars: bool, palette: &Palette<'_>) -> String {
    let mut used = table.used_columns(rows, Medium::Page);
    used.retain(|&index| with_bars || table.columns[index].kind != Kind::Bars);
    let layouts: Vec<_> = used.iter().map(|&index| Layout::of(&table.columns[index], rows, index)).collect();
    let line = |tag: &str, markup: &dyn Fn(usize) -> String| {
        let cells = used.iter().zip(&layouts).map(|(&index, layout)| match layout.class {
            "" => format!("<{tag}>{}", markup(index)),
            class => format!("<{tag} class={class}>{}", markup(index)),
        });
        html::wrap("<tr>", cells, "\n")
    };
    let head = line("th", &|index| table.columns[index].heading.into());
    let body = rows.iter().map(|row| line("td", &|index| cell(row, index, palette)));
    let open = format!("<div class=\"scroll{}\"><table><thead>{head}<tbody>", classes(&layouts));
    html::wrap(&open, body, "</table></div>")
}

/// How a column is laid out.
struct Layout {
    /// A class of style.css.
    class: &'static str,
    /// The characters that it needs.
    width: usize,
}

impl Layout {
    fn of(column: &Column<'_>, rows: &[Vec<Cell<'_>>], index: usize) -> Self {
        let cells = rows.iter().map(|row| &row[index]);
        let class = match column.kind {
            Kind::Bars => "b",
            Kind::Extras => "x",
            Kind::Numbers => "n",
            Kind::Prose => "k",
            Kind::Words if cells.clone().any(|cell| matches!(cell, Cell::Owner(_))) => "a",
            Kind::Words if index == 0 && matches!(rows[0][0], Cell::Value(..) | Cell::Pinned(..)) => "k",
            Kind::Words => "",
        };
        let heading = column.heading.split(' ').map(str::len);
        let longest = heading.chain(cells.map(|cell| width(cell, column.kind))).max().unwrap_or(0);
        Self { class, width: if class == "k" { longest.min(KEY_LINE) } else { longest } }
    }
}

fn width(cell: &Cell<'_>, kind: Kind) -> usize {
    match cell {
        Cell::Text(span) if kind == Kind::Extras => span.text.split(' ').map(str::len).max().unwrap_or(0),
        Cell::Text(span) => span.text.chars().count(),
        Cell::Value(bytes, _) => bytes.len(),
        Cell::Pinned(_, key) => MARKER + key.len(),
        Cell::Owner(addr) => MARKER + addr.unwrap_or("no owner").chars().count(),
        Cell::Bar(..) | Cell::BarPair(..) => BAR,
    }
}

/// The classes that say when a table's rows are stacked, and whether two addresses then share a line.
fn classes(layouts: &[Layout]) -> String {
    let class = |classes: &[(usize, &'static str)], width| classes[classes.partition_point(|(max, _)| *max < width)].1;
    // The gap after a cell is one character on a narrow page, and two on a wide one.
    let essential = layouts.iter().filter(|layout| !["b", "x"].contains(&layout.class));
    let narrow = class(&NARROW, essential.map(|layout| layout.width + 1).sum());
    let wide = class(&WIDE, layouts.iter().map(|layout| layout.width + 2).sum());
    let addresses: Vec<_> = layouts.iter().filter(|layout| layout.class == "a").collect();
    let is_pair = addresses.len() == 2 && addresses.iter().all(|layout| layout.width <= MARKER + HALF_LINE);
    format!("{narrow}{wide}{}", if is_pair { " halves" } else { "" })
}

fn cell(row: &[Cell<'_>], index: usize, palette: &Palette<'_>) -> String {
    let colour = || {
        let owner = row.iter().rev().find_map(|cell| if let Cell::Owner(addr) = cell { Some(*addr) } else { None });
        owner.map_or("was", |owner| palette.colour(owner))
    };
    match row[index] {
        Cell::Text(Span { ref text, style: Style::Warning }) => html::wrap("<b>", [html::value(text)], "</b>"),
        Cell::Text(ref span) => html::value(&span.text),
        Cell::Value(ref bytes, truncated) => html::key(bytes, truncated),
        Cell::Pinned(number, key) => format!("<b class=\"number\">{number}</b>{}", html::key(key, false)),
        Cell::Owner(addr) => palette.label(addr),
        Cell::Bar(amount, max) => html::bar(amount, max, colour()),
        Cell::BarPair([before, after], max) => {
            let max = max[0].max(max[1]);
            html::bar(before, max, "was") + &html::bar(after, max, colour())
        }
    }
}
