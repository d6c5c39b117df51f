//! Replies as `redis-cli` shows them in a terminal: `1) (integer) 0`, nested by indentation.

use alloc::{format, string::String, vec::Vec};

use shardroute::{
    Error, ErrorKind, Result,
    document::{Map, Value},
};
use shardroute_core::document::Budget;

use super::{double, map_key, refusal};

/// Reads a reply as `redis-cli` shows it in a terminal, with or without `-3`.
pub fn parse_terminal(text: &str) -> Result<Value> {
    let mut lines = (1..).zip(text.lines().map(str::trim_end)).filter(|(_, line)| !line.is_empty());
    let (number, rest) = lines.next().ok_or_else(|| syntax("got no text, expected a reply"))?;
    let mut reader = Reader { lines, number, rest, budget: Budget::default() };
    // Numbers are right-aligned, and a paste often loses the spaces before the very first.
    let widest = text.lines().filter(|line| !line.starts_with(' ')).filter_map(marker).map(|marker| marker.width).max();
    let lost = widest.zip(marker(rest)).map_or(0, |(widest, first)| widest.saturating_sub(first.width));
    let value = reader.value(lost, 0).and_then(|value| match reader.rest {
        "" => Ok(value),
        _ => Err(syntax("this line does not follow from the one above; expected the next number, in its column")),
    });
    value.map_err(|error| error.at_line(reader.number))
}

fn syntax(message: impl Into<String>) -> Error {
    ErrorKind::Syntax.error(message)
}

/// What opens an item: `3)` in a list, `3#` in a map or `3~` in a set.
struct Marker<'a> {
    number: usize,
    sign: char,
    /// Of the number and the spaces before it.
    width: usize,
    rest: &'a str,
}

fn marker(text: &str) -> Option<Marker<'_>> {
    let digits = text.trim_start_matches(' ');
    let (number, after) = digits.split_at(digits.find(|c: char| !c.is_ascii_digit())?);
    let sign = after.chars().next().filter(|sign| ")#~".contains(*sign))?;
    let rest = after[1..].strip_prefix(' ').unwrap_or(&after[1..]);
    Some(Marker { number: number.parse().ok()?, sign, width: text.len() - after.len(), rest })
}

struct Reader<'a, L> {
    lines: L,
    number: usize,
    /// What is left of the current line. Between values, it is empty only at the end of the text.
    rest: &'a str,
    budget: Budget,
}

impl<'a, L: Iterator<Item = (usize, &'a str)>> Reader<'a, L> {
    /// Reads the value that starts at `column`, and moves to the line after it.
    fn value(&mut self, column: usize, depth: usize) -> Result<Value> {
        self.budget.spend(1, depth, 0)?;
        let Some(first) = marker(self.rest) else {
            let value = scalar(self.rest.trim_start())?;
            self.budget.spend(0, depth, self.rest.len())?;
            self.next_line();
            return Ok(value);
        };
        if first.number != 1 {
            return Err(syntax(format!("got item {}, expected 1; is the start missing?", first.number)));
        }
        let column = column + first.width;
        let sign = first.sign;
        let mut items = Vec::new();
        let mut map = Map::new();
        let mut next = Some(first);
        while let Some(Marker { number, rest, .. }) = next {
            self.rest = rest;
            if sign == '#' {
                let (key, value) = self.entry(column + 2, depth + 1)?;
                map.insert(key, value);
            } else {
                items.push(self.value(column + 2, depth + 1)?);
            }
            next = marker(self.rest).filter(|next| (next.width, next.sign, next.number) == (column, sign, number + 1));
        }
        Ok(if sign == '#' { map.into() } else { items.into() })
    }

    /// Redis 7.0 starts a nested value after the arrow, and later versions on the next line.
    fn entry(&mut self, column: usize, depth: usize) -> Result<(String, Value)> {
        let key_length = if self.rest.starts_with('"') { unquote(self.rest)?.1 } else { 0 };
        let arrow = self.rest[key_length..].find(" =>").ok_or_else(|| syntax("expected `\"key\" => value`"))?;
        let (key, value) = self.rest.split_at(key_length + arrow);
        self.budget.spend(1, depth, key.len())?;
        let key = map_key(scalar(key)?).map_err(syntax)?;
        self.rest = value.strip_prefix(" => ").unwrap_or(&value[3..]);
        if !self.rest.is_empty() {
            return Ok((key, self.value(column, depth)?));
        }
        self.next_line();
        Ok((key, self.value(0, depth)?))
    }

    fn next_line(&mut self) {
        (self.number, self.rest) = self.lines.next().unwrap_or((self.number, ""));
    }
}

/// The text is not quoted in errors: a stray line may be a pasted command, with a password in it.
fn scalar(text: &str) -> Result<Value> {
    let value = match text.split_once(' ').unwrap_or((text, "")) {
        ("", _) => return Err(syntax("the reply is cut short; expected a value")),
        ("(nil)", "") => Some(Value::Null),
        ("(true)" | "(false)", "") => Some((text == "(true)").into()),
        ("(empty", "array)" | "set)" | "list or set)") => Some(Value::Array(Vec::new())),
        ("(empty", "hash)") => Some(Map::new().into()),
        ("(integer)", number) => number.parse::<i64>().ok().map(Value::from),
        ("(double)", number) => double(number),
        ("(error)", reply) => return Err(refusal(reply)),
        _ if text.starts_with('"') => {
            Some(unquote(text)?).filter(|read| read.1 == text.len()).map(|read| read.0.into())
        }
        // A status, such as OK, has no quotes.
        _ => text.starts_with(char::is_alphabetic).then(|| text.into()),
    };
    value.ok_or_else(|| syntax("expected a value as redis-cli shows it, such as \"text\", (integer) 1 or (nil)"))
}

/// The string in quotes at the start of `text`, and how many bytes it takes up.
fn unquote(text: &str) -> Result<(String, usize)> {
    let mut bytes = Vec::new();
    let mut rest = &text.as_bytes()[1..];
    loop {
        let (byte, length) = match *rest {
            [] | [b'\\'] => return Err(syntax("the reply is cut short; expected a closing quote")),
            [b'"', ..] => break,
            [b'\\', b'x', high, low, ..] => {
                let mut byte = [0];
                hex::decode_to_slice([high, low], &mut byte)
                    .map_err(|_| syntax("expected two hex digits after \\x"))?;
                (byte[0], 4)
            }
            [b'\\', letter, ..] => {
                (b"abtnr".iter().position(|&l| l == letter).map_or(letter, |i| b"\x07\x08\t\n\r"[i]), 2)
            }
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    let string = String::from_utf8(bytes).map_err(|_| syntax("got a string that is not UTF-8, expected text"))?;
    Ok((string, text.len() - rest.len() + 1))
}
