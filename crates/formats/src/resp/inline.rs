//! A command on one line, quoted as `redis-cli` and the server's `sdssplitargs` read it.

use alloc::vec::Vec;

use shardroute::{ErrorKind, Result};

use super::write::{write_bulk, write_header};

/// Room for `*`, any count, and CRLF.
const HEADER: usize = 24;

#[derive(Default)]
pub struct Encoder {
    resp: Vec<u8>,
    word: Vec<u8>,
}

impl Encoder {
    /// The line's command as RESP. A blank line has no arguments.
    pub fn encode(&mut self, line: &[u8]) -> Result<&[u8]> {
        self.resp.clear();
        self.resp.resize(HEADER, 0);
        let mut rest = line.trim_ascii();
        let mut count = 0;
        while let [first, after @ ..] = rest {
            match first {
                b' ' | b'\t' => rest = after,
                _ => {
                    let word = next_word(&mut rest, &mut self.word).map_err(|why| ErrorKind::Syntax.error(why))?;
                    write_bulk(word, &mut |bytes| self.resp.extend_from_slice(bytes));
                    count += 1;
                }
            }
        }
        let start = HEADER - itoa::Buffer::new().format(count).len() - 3;
        let mut at = start;
        write_header(b'*', count, &mut |bytes| {
            self.resp[at..][..bytes.len()].copy_from_slice(bytes);
            at += bytes.len();
        });
        Ok(&self.resp[start..])
    }
}

/// Takes a word off the front. One with quotes is put together in `scratch`.
#[inline]
fn next_word<'a: 'b, 'b>(rest: &mut &'a [u8], scratch: &'b mut Vec<u8>) -> Result<&'b [u8], &'static str> {
    let end = rest.iter().position(|byte| matches!(byte, b' ' | b'\t' | b'"' | b'\'' | b'\r' | 0));
    let (plain, after) = rest.split_at(end.unwrap_or(rest.len()));
    let (quote, mut text) = match after {
        [b'\r', ..] => return Err("got a CR inside a line, expected lines that end in LF or CRLF"),
        [0, ..] => return Err("got a NUL byte, expected RESP or text; in double quotes, write it as \\x00"),
        [quote @ (b'"' | b'\''), text @ ..] => (*quote, text),
        _ => {
            *rest = after;
            return Ok(plain);
        }
    };
    scratch.clear();
    scratch.extend_from_slice(plain);
    loop {
        let (byte, after) = match (quote, text) {
            (_, []) => return Err("a quote is not closed on its line"),
            (b'"', [b'\\', b'x', high, low, after @ ..]) if let Some(byte) = hex_byte([*high, *low]) => (byte, after),
            (b'"', [b'\\', escaped, after @ ..]) => (unescape(*escaped), after),
            (b'\'', [b'\\', b'\'', after @ ..]) => (b'\'', after),
            (_, [byte, after @ ..]) if *byte != quote => (*byte, after),
            (_, [_] | [_, b' ' | b'\t', ..]) => {
                *rest = &text[1..];
                return Ok(scratch);
            }
            _ => return Err("got text straight after a closing quote, expected a space; quote the whole argument"),
        };
        scratch.push(byte);
        text = after;
    }
}

fn hex_byte(digits: [u8; 2]) -> Option<u8> {
    let mut byte = [0];
    hex::decode_to_slice(digits, &mut byte).ok().map(|()| byte[0])
}

fn unescape(letter: u8) -> u8 {
    match letter {
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'b' => 8,
        b'a' => 7,
        other => other,
    }
}
