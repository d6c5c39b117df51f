//! What commands write: results on standard output, and all else on standard error.

pub mod answers;
mod buffer;
pub mod escape;
pub mod flags;
pub mod html;
pub mod json;
pub mod progress;
pub mod stderr;
pub mod table;

use std::{
    fmt::Display,
    io::{self, IsTerminal, StdoutLock, Write},
};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
pub use shardroute_report::words::{counted, grouped};

use buffer::Buffer;

pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();

/// Buffered standard output, which must be flushed.
pub struct Output {
    writer: Buffer<StdoutLock<'static>>,
    terminal: bool,
    colour: bool,
}

impl Output {
    pub fn stdout() -> Self {
        let terminal = io::stdout().is_terminal();
        let colour = terminal && AutoStream::auto(io::stdout()).current_choice() == ColorChoice::AlwaysAnsi;
        Self { writer: Buffer::new(io::stdout().lock()), terminal, colour }
    }

    /// Text in a style, if colour is on.
    pub fn paint(&self, style: Style, text: impl Display) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.to_string() }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline(always)]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.writer.push(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
