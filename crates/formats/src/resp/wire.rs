//! RESP2 and RESP3, as they come from a socket.

use alloc::{format, string::String, vec::Vec};

use shardroute::{
    Error, ErrorKind, Result,
    document::{Map, Value},
    limits,
};
use shardroute_core::{document::Budget, text::quote_bytes};

use super::{double, map_key, refusal};

/// Reads one whole reply. Only white space may follow it.
pub fn parse(bytes: &[u8]) -> Result<Value> {
    whole(bytes, double)
}

/// Like [`parse`], but a double stays text, which spares a small build the tables for reading one.
pub(crate) fn parse_without_floats(bytes: &[u8]) -> Result<Value> {
    whole(bytes, |text| Some(text.into()))
}

type ReadDouble = fn(&str) -> Option<Value>;

fn whole(bytes: &[u8], double: ReadDouble) -> Result<Value> {
    let Some((value, used)) = prefix(bytes, double)? else {
        return Err(syntax("the reply is cut short; expected the rest of it", bytes.len()));
    };
    match bytes[used..].trim_ascii() {
        [] => Ok(value),
        _ => Err(syntax("got more after the end of the reply, expected one reply", used)),
    }
}

/// Reads the reply at the start of a buffer, and says how many bytes it took. `None` means that more are needed.
pub fn parse_prefix(bytes: &[u8]) -> Result<Option<(Value, usize)>> {
    prefix(bytes, double)
}

fn prefix(bytes: &[u8], double: ReadDouble) -> Result<Option<(Value, usize)>> {
    let mut reader = Reader { bytes, at: 0, budget: Budget::default(), double };
    match reader.value(0) {
        Ok(value) => Ok(Some((value, reader.at))),
        Err(Stop::CutShort) => Ok(None),
        Err(Stop::Failed(error)) => Err(error),
    }
}

fn syntax(message: impl Into<String>, offset: usize) -> Error {
    ErrorKind::Syntax.error(message).at(format!("byte {offset}"))
}

enum Stop {
    CutShort,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
    budget: Budget,
    double: ReadDouble,
}

impl<'a> Reader<'a> {
    fn value(&mut self, depth: usize) -> Result<Value, Stop> {
        let start = self.at;
        let kind = *self.bytes.get(start).ok_or(Stop::CutShort)?;
        if !b"+-:$*_#,(!=%~>|".contains(&kind) {
            let message = format!("got {}, expected a RESP type such as `*`, `$` or `:`", quote_bytes(&[kind]));
            return Err(syntax(message, start).into());
        }
        let line = self.line()?;
        self.budget.spend(1, depth, line.len())?;
        let wrong = |expected| syntax(format!("got {}, expected {expected}", quote_bytes(line.as_bytes())), start);
        let length = || line.parse::<u64>().map_err(|_| wrong("a length"));
        Ok(match (kind, line) {
            (b'_', "") | (b'$' | b'*', "-1") => Value::Null,
            (b'_', _) => return Err(wrong("nothing after `_`").into()),
            (b'+' | b'(', _) => line.into(),
            (b'-', _) => return Err(refusal(line).into()),
            (b'!', _) => return Err(refusal(self.bulk(length()?)?).into()),
            (b':', _) => line.parse::<i64>().map_err(|_| wrong("an integer"))?.into(),
            (b',', _) => (self.double)(line).ok_or_else(|| wrong("a number"))?,
            (b'#', "t" | "f") => (line == "t").into(),
            (b'#', _) => return Err(wrong("t or f").into()),
            (b'$', _) => self.bulk(length()?)?.into(),
            (b'=', _) => match self.bulk(length()?)?.split_at_checked(4) {
                Some((format, text)) if format.ends_with(':') => text.into(),
                _ => return Err(syntax("got a verbatim string with no format, expected `txt:`", start).into()),
            },
            (b'%', _) => self.map(length()?, depth)?,
            // An attribute is a remark about the value that follows.
            (b'|', _) => self.map(length()?, depth).and_then(|_| self.value(depth + 1))?,
            _ => {
                let mut items = Vec::new();
                for _ in 0..limits::VALUES.check(length()?)? {
                    items.push(self.value(depth + 1)?);
                }
                Value::Array(items)
            }
        })
    }

    fn map(&mut self, length: u64, depth: usize) -> Result<Value, Stop> {
        let mut map = Map::new();
        for _ in 0..limits::VALUES.check(length)? {
            let start = self.at;
            let key = map_key(self.value(depth + 1)?).map_err(|problem| syntax(problem, start))?;
            map.insert(key, self.value(depth + 1)?);
        }
        Ok(map.into())
    }

    /// What follows the type byte. A saved reply may have lost its CRs, or gained blanks.
    fn line(&mut self) -> Result<&'a str, Stop> {
        let rest = &self.bytes[self.at + 1..];
        let Some(end) = memchr::memchr(b'\n', rest) else {
            limits::TEXT.check(rest.len())?;
            return Err(Stop::CutShort);
        };
        let line = self.text(rest[..end].trim_ascii_end())?;
        self.at += end + 2;
        Ok(line)
    }

    fn bulk(&mut self, length: u64) -> Result<&'a str, Stop> {
        let length = limits::TEXT.check(length)?;
        self.budget.spend(0, 0, length)?;
        let (body, rest) = self.bytes[self.at..].split_at_checked(length).ok_or(Stop::CutShort)?;
        let blanks = rest.iter().position(|byte| !b" \t\r".contains(byte)).ok_or(Stop::CutShort)?;
        if rest[blanks] != b'\n' {
            let message = format!("got more than the {length} bytes announced; have the line ends been changed?");
            return Err(syntax(message, self.at + length).into());
        }
        let text = self.text(body)?;
        self.at += length + blanks + 1;
        Ok(text)
    }

    fn text(&self, bytes: &'a [u8]) -> Result<&'a str> {
        core::str::from_utf8(bytes).map_err(|_| syntax("got a string that is not UTF-8, expected text", self.at))
    }
}
