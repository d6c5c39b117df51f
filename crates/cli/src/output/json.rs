//! JSON laid out for review: a field a line, and each item of a list, such as a node, on one line.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Serializer, ser::Formatter};

use super::escape::is_unsafe;

/// Writes a whole result, and a line end.
pub fn document(out: &mut impl Write, result: &impl Serialize) -> io::Result<()> {
    value(out, result)?;
    out.write_all(b"\n")
}

/// The same, but the items of any list called `field` get a line each too, although it is within another list.
pub fn document_expanding(out: &mut impl Write, result: &impl Serialize, field: &'static str) -> io::Result<()> {
    let layout = Layout { expanded_field: Some(field), ..Layout::default() };
    result.serialize(&mut Serializer::with_formatter(&mut *out, layout))?;
    out.write_all(b"\n")
}

pub fn value(out: &mut impl Write, value: &(impl Serialize + ?Sized)) -> io::Result<()> {
    Ok(value.serialize(&mut Serializer::with_formatter(out, Layout::default()))?)
}

#[derive(Default)]
struct Layout {
    /// How many objects and lists are open.
    depth: usize,
    /// How many of those are lists.
    lists: usize,
    /// Whether the innermost has nothing in it yet.
    empty: bool,
    expanded_field: Option<&'static str>,
    /// Whether the last text written was the name of that field.
    follows_expanded_field: bool,
    /// The depth of that field's list, while it is open.
    expanded_depth: Option<usize>,
}

impl Layout {
    fn open<W: Write + ?Sized>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        self.depth += 1;
        self.empty = true;
        out.write_all(bracket)
    }

    fn item<W: Write + ?Sized>(&mut self, out: &mut W, first: bool, own_line: bool) -> io::Result<()> {
        self.empty = false;
        let comma = if first { "" } else { "," };
        // The object that holds an expanded list is on one line, so it adds no indent.
        let indent = 2 * (self.depth - usize::from(self.expanded_depth.is_some()));
        match (own_line, first) {
            (true, _) => write!(out, "{comma}\n{:indent$}", ""),
            (false, true) => Ok(()),
            (false, false) => out.write_all(b", "),
        }
    }

    fn close<W: Write + ?Sized>(&mut self, out: &mut W, bracket: &[u8], own_line: bool) -> io::Result<()> {
        self.depth -= 1;
        self.item(out, true, own_line && !self.empty)?;
        out.write_all(bracket)
    }
}

impl Formatter for Layout {
    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.lists += 1;
        if self.follows_expanded_field && self.lists == 2 {
            self.expanded_depth = Some(self.depth + 1);
        }
        self.open(out, b"[")
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.item(out, first, self.lists == 1 || self.expanded_depth == Some(self.depth))
    }

    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.lists -= 1;
        self.expanded_depth.take_if(|depth| *depth == self.depth);
        self.close(out, b"]", self.lists == 0)
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"{")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.item(out, first, self.lists == 0)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"}", self.lists == 0)
    }

    /// JSON itself escapes only the characters below a space.
    fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, text: &str) -> io::Result<()> {
        self.follows_expanded_field = self.expanded_field == Some(text);
        let mut written = 0;
        for (at, character) in text.char_indices().filter(|&(_, character)| is_unsafe(character)) {
            write!(out, "{}\\u{:04x}", &text[written..at], u32::from(character))?;
            written = at + character.len_utf8();
        }
        out.write_all(&text.as_bytes()[written..])
    }
}
