//! Reading commands, as RESP or one a line, while holding little more than the largest.

use alloc::{format, string::ToString, vec::Vec};
use core::{fmt, iter};

use shardroute::{Error, ErrorKind, Result, limits};
use shardroute_core::text::quote_bytes;

use super::inline;

const BOM: &[u8] = b"\xEF\xBB\xBF";
/// How many of a command's arguments are listed at once. A list of them all could be larger than the command.
pub const WINDOW: usize = 1 << 15;
/// A line is held again as RESP, which may be several times its size.
const MAX_LINE: usize = 8 << 20;

/// Where a command starts.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    number: u64,
    byte: u64,
    /// Only while every command so far has been a line.
    line: Option<u64>,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "command {}, byte {}", self.number, self.byte)?;
        self.line.map_or(Ok(()), |line| write!(f, ", line {line}"))
    }
}

/// One command of a stream.
pub struct Command<'a> {
    /// Where it starts.
    pub position: Position,
    /// All of it, as well-formed RESP.
    pub resp: &'a [u8],
    /// Its first [`WINDOW`] arguments.
    pub head: &'a [&'a [u8]],
    /// How many arguments it has in all.
    pub length: usize,
}

impl<'a> Command<'a> {
    /// Every argument, the name of the command first.
    pub fn args(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let resp = self.resp;
        let mut at = memchr::memchr(b'\n', resp).map_or(resp.len(), |end| end + 1);
        iter::from_fn(move || bulk(resp, &mut at).ok()?)
    }
}

/// How far an unfinished command has been checked, so that a huge one is not read again for each chunk.
#[derive(Default)]
struct Progress {
    at: usize,
    args_left: usize,
}

/// Calls `take` on each command, and gives their number. An error gets the position of its command.
///
/// `fill` appends the next chunk of the input to a buffer, and says whether that was the last. The first chunk must
/// have at least four bytes, unless it is the last.
pub fn read(
    mut fill: impl FnMut(&mut Vec<u8>) -> Result<bool>,
    mut take: impl FnMut(&Command<'_>) -> Result<()>,
) -> Result<u64> {
    let mut buffer = Vec::new();
    let mut encoded = inline::Encoder::default();
    let mut progress = Progress::default();
    let mut position = Position { number: 1, byte: 0, line: Some(1) };
    loop {
        let is_last = fill(&mut buffer)?;
        let mut rest = buffer.as_slice();
        let mut head = Vec::new();
        if position.byte == 0 {
            if matches!(rest, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, _, 0, ..] | [_, 0, _, 0, ..]) {
                return Err(ErrorKind::Syntax.error("got UTF-16, expected RESP or UTF-8 text; save it as UTF-8"));
            }
            rest = rest.strip_prefix(BOM).unwrap_or(rest);
            position.byte = (buffer.len() - rest.len()) as u64;
        }
        while let Some(&first) = rest.first() {
            let mut step = || -> Result<Option<(usize, bool)>> {
                if first == b'*' {
                    position.line = None;
                    let Some((size, length)) = array(rest, &mut progress, &mut head)? else { return Ok(None) };
                    if length > 0 {
                        take(&Command { position, resp: &rest[..size], head: &head, length })?;
                    }
                    return Ok(Some((size, length > 0)));
                }
                let Some(size) = line(rest, &mut progress, is_last)? else { return Ok(None) };
                let resp = encoded.encode(&rest[..size])?;
                let mut head = Vec::with_capacity(8);
                let length = array(resp, &mut Progress::default(), &mut head)?.map_or(0, |(_, length)| length);
                if length > 0 {
                    take(&Command { position, resp, head: &head, length })?;
                }
                position.line = position.line.map(|line| line + 1);
                Ok(Some((size, length > 0)))
            };
            let Some((size, is_command)) = step().map_err(|error| error.at(position.to_string()))? else { break };
            position.number += u64::from(is_command);
            position.byte += size as u64;
            rest = &rest[size..];
        }
        if is_last && !rest.is_empty() {
            let message = format!("truncated: the input ends {} bytes into this command", rest.len());
            return Err(ErrorKind::Syntax.error(message).at(position.to_string()));
        } else if is_last && position.number == 1 {
            return Err(ErrorKind::InvalidArgument.error("got no commands, expected RESP or one command a line"));
        } else if is_last {
            return Ok(position.number - 1);
        }
        let used = buffer.len() - rest.len();
        buffer.drain(..used);
    }
}

/// The size of the first line, if it is all here.
fn line(bytes: &[u8], progress: &mut Progress, is_last: bool) -> Result<Option<usize>> {
    let end = memchr::memchr(b'\n', &bytes[progress.at..]).map(|end| progress.at + end + 1);
    if end.unwrap_or(bytes.len()) > MAX_LINE {
        let message = format!("more than the limit of {MAX_LINE} bytes in a line; write this command as RESP");
        return Err(ErrorKind::Limit.error(message));
    }
    progress.at = if end.is_some() { 0 } else { bytes.len() };
    Ok(end.or(is_last.then_some(bytes.len())))
}

/// The size of the first command and its number of arguments, if it is all here.
#[inline]
fn array<'a>(bytes: &'a [u8], progress: &mut Progress, head: &mut Vec<&'a [u8]>) -> Result<Option<(usize, usize)>> {
    while progress.args_left > 0 {
        if bulk(bytes, &mut progress.at)?.is_none() {
            return Ok(None);
        }
        progress.args_left -= 1;
    }
    progress.at = 0;
    head.clear();
    let Some((length, mut at)) = header(bytes, b'*')? else { return Ok(None) };
    for args_left in (1..=length).rev() {
        match bulk(bytes, &mut at)? {
            Some(arg) if head.len() < WINDOW => head.push(arg),
            Some(_) => {}
            None => {
                *progress = Progress { at, args_left };
                return Ok(None);
            }
        }
    }
    Ok(Some((at, length)))
}

/// The argument at `at`, which moves past it, if it is all here.
#[inline]
fn bulk<'a>(bytes: &'a [u8], at: &mut usize) -> Result<Option<&'a [u8]>> {
    let rest = &bytes[*at..];
    let Some((size, start)) = header(rest, b'$')? else { return Ok(None) };
    let Some(body) = rest[start..].get(..limits::KEY.check(size)? + 2) else { return Ok(None) };
    let Some(arg) = body.strip_suffix(b"\r\n") else { return Err(wrong_size(size)) };
    *at += start + body.len();
    Ok(Some(arg))
}

/// The number in a line such as `$5`, and the line's size. As strict as Redis, since commands are copied as they are.
#[inline]
fn header(bytes: &[u8], marker: u8) -> Result<Option<(usize, usize)>> {
    let digit = |byte: u8| usize::from(byte - b'0');
    match *bytes {
        [first, ones @ b'0'..=b'9', b'\r', b'\n', ..] if first == marker => Ok(Some((digit(ones), 4))),
        [first, tens @ b'1'..=b'9', ones @ b'0'..=b'9', b'\r', b'\n', ..] if first == marker => {
            Ok(Some((digit(tens) * 10 + digit(ones), 5)))
        }
        _ => long_header(bytes, marker),
    }
}

fn long_header(bytes: &[u8], marker: u8) -> Result<Option<(usize, usize)>> {
    let Some((&first, rest)) = bytes.split_first() else { return Ok(None) };
    let (digits, end) = rest.split_at(rest.iter().take(18).take_while(|byte| byte.is_ascii_digit()).count());
    let number = digits.iter().fold(0, |number, digit| number * 10 + u64::from(digit - b'0'));
    let problem = match (digits, end) {
        _ if first != marker => "",
        (_, [] | [b'\r']) => return Ok(None),
        _ if number > i32::MAX as u64 => return Err(ErrorKind::Limit.error(format!("{number} is too large a length"))),
        ([b'1'..=b'9', ..], [b'\r', b'\n', ..]) => return Ok(Some((number as usize, digits.len() + 3))),
        ([_, ..], [b'\n', ..]) => "; the lines of RESP end in CRLF, and this one has only LF",
        _ => "",
    };
    // What follows may be a value, which is not ours to print.
    let shown = quote_bytes(&bytes[..bytes.len().min(digits.len() + 2)]);
    Err(ErrorKind::Syntax.error(format!("got {shown}, expected {}, a length and CRLF{problem}", char::from(marker))))
}

#[cold]
fn wrong_size(size: usize) -> Error {
    ErrorKind::Syntax
        .error(format!("no CRLF follows the {size} bytes of an argument; a length counts bytes, not characters"))
}
