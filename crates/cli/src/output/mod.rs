//! What commands write: results on standard output, and all else on standard error.

pub mod answers;
mod buffer;
pub mod file;
pub mod flags;
pub mod html;
pub mod json;
pub mod progress;
pub mod stderr;
pub mod steps;

use std::{
    fmt::Display,
    io::{self, IsTerminal, StdoutLock, Write},
};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use shardroute_report::{Style as Role, Terminal, View};
pub use shardroute_report::{
    escape,
    words::{counted, grouped},
};
use unicode_width::UnicodeWidthStr;

use buffer::Buffer;

pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
const ERROR: Style = AnsiColor::Red.on_default();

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

    pub fn print(&mut self, view: View<'_>) -> io::Result<()> {
        let terminal = Terminal { paint: self.colour.then_some(paint_role), width: str::width };
        self.write_all(terminal.render(view).as_bytes())
    }
}

fn paint_role(role: Role, text: &str) -> String {
    let style = match role {
        Role::Plain => Style::new(),
        Role::Strong => STRONG,
        Role::Faint => FAINT,
        Role::Accent => ACCENT,
        Role::Success => AnsiColor::Green.on_default(),
        Role::Warning => CAUTION,
        Role::Error => ERROR,
    };
    format!("{style}{text}{style:#}")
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
