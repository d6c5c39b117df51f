//! A line for each key: `KEY<TAB>ANSWER`, or a JSON object.

use std::io::{self, Write};

use shardroute::{ErrorKind, Result};
use shardroute_core::text::quote_bytes;

use super::{Output, escape, json};

/// How each line spells its key.
#[derive(Clone, Copy)]
pub enum KeyFormat {
    /// Byte for byte, for another program to read. No answer holds a tab, so the key ends at the line's last one.
    Raw,
    Escaped,
    Hex,
    /// Opens an object, which the answer continues and closes.
    Json,
    JsonHex,
}

impl KeyFormat {
    pub fn new(out: &Output, json: bool, hex: bool) -> Self {
        match (json, hex) {
            (true, true) => Self::JsonHex,
            (true, false) => Self::Json,
            (false, true) => Self::Hex,
            (false, false) if out.terminal => Self::Escaped,
            (false, false) => Self::Raw,
        }
    }

    /// Refuses a key that would split its line.
    pub fn check<'a>(self, mut keys: impl Iterator<Item = &'a [u8]>) -> Result<()> {
        let splits_line = |key: &&[u8]| matches!(self, Self::Raw) && memchr::memchr2(b'\n', b'\r', key).is_some();
        let Some(key) = keys.find(splits_line).map(quote_bytes) else { return Ok(()) };
        Err(ErrorKind::InvalidArgument
            .error(format!("{key} holds a line end, which would split its line; use --json or --hex")))
    }

    /// Writes each key, and has `finish_line` write its answer.
    pub fn write_lines<A: Copy>(
        self,
        out: &mut Output,
        keys: &[&[u8]],
        answers: &[A],
        finish_line: impl Fn(&mut Output, A) -> io::Result<()>,
    ) -> io::Result<()> {
        for (key, &answer) in keys.iter().zip(answers) {
            match self {
                Self::Raw => out.write_all(key)?,
                Self::Escaped => out.write_all(escape::value(key).as_bytes())?,
                Self::Hex => write_hex(out, key)?,
                Self::Json => write_json(out, key)?,
                Self::JsonHex => write_json_hex(out, key)?,
            }
            finish_line(out, answer)?;
        }
        Ok(())
    }
}

fn write_hex(out: &mut Output, key: &[u8]) -> io::Result<()> {
    let mut digits = [0; 128];
    key.chunks(digits.len() / 2).try_for_each(|bytes| {
        let digits = &mut digits[..2 * bytes.len()];
        hex::encode_to_slice(bytes, digits).map_err(io::Error::other)?;
        out.write_all(digits)
    })
}

fn write_json(out: &mut Output, key: &[u8]) -> io::Result<()> {
    // No early exit, so that the check is vectorised.
    if key.iter().fold(true, |plain, &byte| plain & matches!(byte, b' '..=b'~') & (byte != b'"') & (byte != b'\\')) {
        return [b"{\"key\":\"", key, b"\""].iter().try_for_each(|part| out.write_all(part));
    }
    let Ok(text) = str::from_utf8(key) else { return write_json_hex(out, key) };
    out.write_all(b"{\"key\":")?;
    json::value(out, text)
}

fn write_json_hex(out: &mut Output, key: &[u8]) -> io::Result<()> {
    out.write_all(b"{\"key_hex\":\"")?;
    write_hex(out, key)?;
    out.write_all(b"\"")
}
