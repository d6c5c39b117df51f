//! A view as text for a terminal.

use alloc::{format, string::String, vec::Vec};

use crate::{
    escape,
    table::{Cell, Column, Kind, Medium, Table},
    view::{
        Block, Span,
        Style::{self, Accent, Faint, Plain, Strong, Warning},
        View,
    },
    words::left_out,
};

/// A longer cell is cut, so that one long value cannot widen every row without bound.
const MAX_CELL_CHARS: usize = 120;
const BAR_WIDTH: usize = 20;

/// How a terminal shows text.
#[derive(Clone, Copy, Debug)]
pub struct Terminal {
    /// Puts text in a style, or `None` for no colour.
    pub paint: Option<fn(Style, &str) -> String>,
    /// How many columns a text fills.
    pub width: fn(&str) -> usize,
}

impl Terminal {
    /// The view as lines of text, without its figures and with control characters escaped.
    pub fn render(&self, view: View<'_>) -> String {
        view.parts.into_iter().flat_map(|part| part.blocks).map(|block| self.block(block)).collect()
    }

    fn block(&self, block: Block<'_>) -> String {
        match block {
            Block::Headline(spans) | Block::Sentence(spans) | Block::Statistic(spans) => self.line(&spans),
            Block::Verdict(passes, text) => self.line(&[if passes { Strong } else { Warning }.of(text)]),
            Block::Note(span) | Block::Hint(span) => self.line(&[span]),
            Block::Advice(text) => self.line(&[Accent.of("→"), Plain.of(" "), Plain.of(text)]),
            Block::Facts { indent, label_width, facts } => {
                let facts = facts.into_iter().filter(|(_, value)| !value.text.is_empty());
                let padded = |label| Faint.of(format!("{:indent$}{label:label_width$}  ", ""));
                facts.map(|(label, value)| self.line(&[padded(label), value])).collect()
            }
            Block::Steps { indent, steps } => {
                let marker = |number| Faint.of(format!("{:indent$}{number}. ", ""));
                (1..).zip(steps).map(|(number, step)| self.line(&[marker(number), Plain.of(step)])).collect()
            }
            Block::Table(table) => self.table(&table),
            Block::Figure(_) | Block::Input(..) => String::new(),
            Block::BlankLine => "\n".into(),
        }
    }

    fn line(&self, spans: &[Span]) -> String {
        spans.iter().map(|span| self.painted(span.style, &escape::prose(&span.text))).collect::<String>() + "\n"
    }

    fn painted(&self, style: Style, text: &str) -> String {
        self.paint.filter(|_| !text.is_empty()).map_or_else(|| text.into(), |paint| paint(style, text))
    }

    /// A blank line, the first rows, and how many are left out.
    fn table(&self, table: &Table<'_>) -> String {
        let hidden = table.len.saturating_sub(table.max_terminal_rows);
        let rows = table.rows(table.max_terminal_rows, hidden > 0 && !table.keeps_order);
        if rows.is_empty() {
            return String::new();
        }
        let used = table.used_columns(&rows, Medium::Terminal);
        let heading =
            |column: &Column<'_>| if column.kind == Kind::Bars { "" } else { column.heading }.to_ascii_uppercase();
        let headings = table.columns.iter().map(|column| Faint.of(heading(column))).collect();
        let rows = rows.into_iter().map(|row| row.into_iter().map(cell).collect());
        let rows: Vec<Vec<Span>> = [headings].into_iter().chain(rows).collect();
        let width = |&index: &usize| rows.iter().map(|row| (self.width)(&row[index].text)).max().unwrap_or(0);
        let widths: Vec<_> = used.iter().map(width).collect();

        let mut lines = String::from("\n");
        for row in &rows {
            let cells = used.iter().zip(&widths).map(|(&index, width)| {
                let padding = " ".repeat(width - (self.width)(&row[index].text));
                let text = self.painted(row[index].style, &row[index].text);
                match table.columns[index].kind {
                    Kind::Numbers => format!("{padding}{text}  "),
                    _ => format!("{text}{padding}  "),
                }
            });
            lines += cells.collect::<String>().trim_end();
            lines += "\n";
        }
        if hidden > 0 {
            lines += &self.line(&[Faint.of(left_out(hidden))]);
        }
        lines
    }
}

/// Escaped and cut, so that it can be measured.
fn cell(cell: Cell<'_>) -> Span {
    let Span { text, style } = match cell {
        Cell::Text(span) => span,
        Cell::Value(bytes, truncated) => Plain.of(escape::value(&bytes) + if truncated { "…" } else { "" }),
        Cell::Pinned(_, key) => Plain.of(escape::value(key)),
        Cell::Owner(None) => Warning.of("(no owner)"),
        Cell::Owner(addr) => Plain.of(escape::owner(addr)),
        Cell::Bar(amount, max) | Cell::BarPair([_, amount], [_, max]) => bar(amount, max),
    };
    let mut text = escape::prose(&text);
    if let Some((cut, _)) = text.char_indices().nth(MAX_CELL_CHARS) {
        text.replace_range(cut.., "…");
    }
    Span { text, style }
}

/// Any amount above zero shows.
fn bar(amount: f64, max: f64) -> Span {
    let eighths = if amount > 0.0 { ((amount / max * (8 * BAR_WIDTH) as f64 + 0.5) as usize).max(1) } else { 0 };
    Accent.of("█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8])
}
