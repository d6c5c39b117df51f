//! Aligned tables, for people to read.

use std::io::{self, Write};

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::{ACCENT, CAUTION, FAINT, Output, escape, grouped};

/// Characters that a cell shows before it is cut, so that one long value cannot widen every row without bound.
const LONGEST_CELL: usize = 120;
const BAR_WIDTH: usize = 20;

/// A column's heading, and the side that its cells keep to.
#[derive(Clone, Copy)]
pub enum Column {
    Left(&'static str),
    Right(&'static str),
}

#[derive(Default)]
pub struct Cell {
    text: String,
    style: Style,
}

impl Cell {
    pub fn new(text: impl ToString) -> Self {
        let mut text = escape::prose(&text.to_string());
        if let Some((cut, _)) = text.char_indices().nth(LONGEST_CELL) {
            text.replace_range(cut.., "…");
        }
        Self { text, style: Style::new() }
    }

    /// An empty cell for `None`.
    pub fn optional(text: Option<impl ToString>) -> Self {
        text.map(Self::new).unwrap_or_default()
    }

    pub fn addr(addr: &str) -> Self {
        Self::new(escape::owner(Some(addr)))
    }

    pub fn owner(addr: Option<&str>) -> Self {
        addr.map_or_else(|| Self::new("(no owner)").styled(CAUTION), Self::addr)
    }

    /// A bar that is full at `largest`, and that shows any amount above zero.
    pub fn bar(amount: f64, largest: f64) -> Self {
        let eighths =
            if amount > 0.0 { ((amount / largest * (8 * BAR_WIDTH) as f64).round() as usize).max(1) } else { 0 };
        let text = "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
        Self { text, style: ACCENT }
    }

    pub fn styled(self, style: Style) -> Self {
        Self { style, ..self }
    }
}

/// Writes a blank line, then the first `most` rows, then how many are left out. A column of empty cells is dropped.
pub fn write<const N: usize>(
    out: &mut Output,
    columns: [Column; N],
    rows: impl ExactSizeIterator<Item = [Cell; N]>,
    most: usize,
) -> io::Result<()> {
    let left_out = rows.len().saturating_sub(most);
    let mut rows: Vec<_> = rows.take(most).collect();
    if rows.is_empty() {
        return Ok(());
    }
    let used: Vec<_> = (0..N).filter(|&column| rows.iter().any(|row| !row[column].text.is_empty())).collect();
    rows.insert(0, columns.map(|(Column::Left(heading) | Column::Right(heading))| Cell::new(heading).styled(FAINT)));
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].text.width()).max().unwrap_or(0));

    writeln!(out)?;
    for row in &rows {
        let mut line = String::new();
        for &column in &used {
            let Cell { text, style } = &row[column];
            let padding = " ".repeat(widths[column] - text.width());
            let text = if text.is_empty() { String::new() } else { out.paint(*style, text) };
            line += &match columns[column] {
                Column::Left(_) => format!("{text}{padding}  "),
                Column::Right(_) => format!("{padding}{text}  "),
            };
        }
        writeln!(out, "{}", line.trim_end())?;
    }
    if left_out > 0 {
        let pointer = out.paint(FAINT, format_args!("… and {} more; --json lists them all", grouped(left_out as u64)));
        writeln!(out, "{pointer}")?;
    }
    Ok(())
}

/// A short list for one cell: `a, b, c +4 more`.
pub fn few(items: impl ExactSizeIterator<Item = impl ToString>) -> String {
    const MOST: usize = 3;
    let left_out = items.len().saturating_sub(MOST);
    let shown = items.take(MOST).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    if left_out == 0 { shown } else { format!("{shown} +{} more", grouped(left_out as u64)) }
}
