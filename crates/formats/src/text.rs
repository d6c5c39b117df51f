//! From a file's bytes to its text.

use alloc::string::String;

use shardroute::{Error, ErrorKind, Result};

/// The bytes as UTF-8 text, less a byte-order mark.
pub fn decode(bytes: &[u8]) -> Result<&str> {
    let refuse = |offset: usize| {
        if let Some(message) = crate::binary::describe(bytes) {
            return Err(ErrorKind::UnknownFormat.error(message));
        }
        let message = "not UTF-8 text; save it as UTF-8 (Windows PowerShell's `>` writes UTF-16)";
        Err(ErrorKind::Syntax.error(message).at_line(bytes[..offset].split(|&byte| byte == b'\n').count()))
    };
    match core::str::from_utf8(bytes) {
        Ok(text) => text.find('\0').map_or(Ok(text.trim_start_matches('\u{FEFF}')), refuse),
        Err(error) => refuse(error.valid_up_to()),
    }
}

/// Each line, trimmed, with its number. A line ends at LF, CRLF or a lone CR.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().flat_map(|line| line.split('\r')).map(str::trim))
}

/// The error for a line that breaks its format's rules.
pub(crate) fn invalid(line: usize, message: impl Into<String>) -> Error {
    ErrorKind::InvalidTopology.error(message).at_line(line)
}

/// Points an error about a node to the line that the node came from.
pub(crate) fn with_node_lines<T>(built: Result<T>, lines: &[usize]) -> Result<T> {
    built.map_err(|error| match error.node() {
        Some(index) => error.within(format_args!("line {}", lines[index])),
        None => error,
    })
}
