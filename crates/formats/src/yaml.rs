//! YAML as a tree that keeps line numbers and the exact text of each scalar.

use alloc::{
    boxed::Box,
    collections::{BTreeMap, BTreeSet},
    format,
    rc::Rc,
    string::String,
    vec::Vec,
};
use core::{cell::Cell, str::Chars};

use saphyr_parser::{BufferedInput, Event, Parser, ScalarStyle, Span};
use shardroute::{Error, ErrorKind, Result, document::Value, limits};
use shardroute_core::{
    document::{Budget, Packed, TABLES},
    text::quote,
};

#[derive(Debug)]
pub(crate) struct Document {
    pub root: Yaml,
    pub flourish: Option<Flourish>,
}

/// The first use of anything beyond plain block style, and its line.
type Flourish = (&'static str, usize);

#[derive(Clone, Debug)]
pub(crate) struct Yaml {
    pub line: usize,
    /// Shared, so that an alias costs nothing until its size has been checked.
    content: Rc<Content>,
    size: Size,
}

#[derive(Debug)]
enum Content {
    Scalar { text: String, quoted: bool },
    List(Box<[Yaml]>),
    Map(Box<[Entry]>),
}

#[derive(Debug)]
pub(crate) struct Entry {
    pub key: String,
    pub line: usize,
    pub value: Yaml,
}

/// What a value amounts to once its aliases are expanded.
#[derive(Clone, Copy, Debug)]
struct Size {
    values: usize,
    depth: usize,
    bytes: usize,
}

impl Size {
    fn holding(self, inner: Self) -> Self {
        let depth = self.depth.max(inner.depth + 1);
        Self { values: self.values + inner.values, depth, bytes: self.bytes + inner.bytes }
    }
}

impl Yaml {
    pub fn entries(&self) -> &[Entry] {
        if let Content::Map(entries) = &*self.content { entries } else { &[] }
    }

    pub fn items(&self) -> &[Self] {
        if let Content::List(items) = &*self.content { items } else { &[] }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    pub fn text(&self) -> Option<&str> {
        if let Content::Scalar { text, .. } = &*self.content { Some(text) } else { None }
    }

    pub fn to_value(&self) -> Value {
        self.value_of("")
    }

    /// The same for a topology, with the items of its `tables` set apart.
    pub fn to_packed_value(&self) -> (Value, Packed) {
        let mut tables = Packed::default();
        let Content::Map(entries) = &*self.content else { return (self.to_value(), tables) };
        let fields = entries.iter().map(|Entry { key, value, .. }| match &*value.content {
            Content::List(items) if key == TABLES => {
                items.iter().for_each(|item| tables.push(&item.value_of(key)));
                (key, Value::Array(Vec::new()))
            }
            _ => (key, value.value_of(key)),
        });
        (fields.collect(), tables)
    }

    fn value_of(&self, field: &str) -> Value {
        match &*self.content {
            Content::Scalar { text, quoted: true } => text.as_str().into(),
            Content::Scalar { text, quoted: false } => plain_value(field, text),
            Content::List(items) => items.iter().map(|item| item.value_of(field)).collect(),
            Content::Map(entries) => {
                entries.iter().map(|Entry { key, value, .. }| (key, value.value_of(key))).collect()
            }
        }
    }
}

/// What unquoted text means as the value of a document's field: null, a boolean, a number or itself.
///
/// Fields that only ever hold text keep it as written, so that `version: 2.10` is not read as 2.1.
pub fn plain_value(field: &str, text: &str) -> Value {
    const TEXT_FIELDS: &[&str] = &[
        "addr",
        "name",
        "nodes",
        "node",
        "version",
        "namespace",
        "salt",
        "filter_conf",
        "cluster",
        "hash_tag",
        "prefix",
        "start",
        "end",
        "start_hex",
        "end_hex",
        "separator",
        "then",
        "else",
        "fields",
    ];
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        _ if TEXT_FIELDS.contains(&field) => text.into(),
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => text.parse().map_or_else(|_| text.into(), Value::Number),
    }
}

pub(crate) fn parse(text: &str) -> Result<Document> {
    let (roots, flourish) = read(text, false)?;
    let root = roots.into_iter().next();
    let root = root.ok_or_else(|| ErrorKind::UnknownFormat.error("got only comments, expected a topology"))?;
    Ok(Document { root, flourish })
}

/// Every document of a stream.
pub(crate) fn parse_all(text: &str) -> Result<Vec<Yaml>> {
    Ok(read(text, true)?.0)
}

fn read(text: &str, takes_several: bool) -> Result<(Vec<Yaml>, Option<Flourish>)> {
    let marks = &Cell::new(0);
    let parser = Parser::new_from_iter(Metered { chars: text.chars(), marks });
    let mut reader = Reader { parser, marks, budget: Budget::default(), anchors: BTreeMap::new(), flourish: None };
    let mut roots = Vec::new();
    loop {
        match reader.next()? {
            (Event::StreamEnd, _) => return Ok((roots, reader.flourish)),
            (Event::DocumentStart(true), span) => reader.note("`---`", span),
            (Event::DocumentEnd, span) if !span.is_empty() => reader.note("a document's end (`...` or `---`)", span),
            (Event::StreamStart | Event::DocumentStart(false) | Event::DocumentEnd, _) => {}
            (Event::Scalar(text, ..), _) if !roots.is_empty() && (text.is_empty() || text == "~") => {}
            (_, span) if !roots.is_empty() && !takes_several => {
                return Err(syntax("a second YAML document starts here; expected one", span));
            }
            (event, span) => roots.push(reader.value(event, span, 0, false)?),
        }
    }
}

/// Text that ends early if the parser reads too far ahead.
///
/// The parser holds every token of a flow collection, at some 200 bytes each, until it knows that it is not a key.
struct Metered<'a> {
    chars: Chars<'a>,
    /// The punctuation read since the parser last gave an event.
    marks: &'a Cell<usize>,
}

impl Iterator for Metered<'_> {
    type Item = char;

    fn next(&mut self) -> Option<char> {
        let next = self.chars.next().filter(|_| self.marks.get() <= limits::FLOW.max)?;
        let is_mark = matches!(next, ',' | ':' | '?' | '[' | '{' | '"' | '\'' | '&' | '*' | '!');
        self.marks.update(|marks| marks + usize::from(is_mark));
        Some(next)
    }
}

struct Reader<'a> {
    parser: Parser<'a, BufferedInput<Metered<'a>>>,
    marks: &'a Cell<usize>,
    budget: Budget,
    anchors: BTreeMap<usize, Yaml>,
    flourish: Option<Flourish>,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span)> {
        let event = self.parser.next().unwrap_or_else(|| Ok((Event::StreamEnd, Span::default())));
        limits::FLOW.check(self.marks.take())?;
        event.map_err(|error| {
            let refusal = match error.info() {
                // Reading ahead, the parser can reach its own limit before we have seen ours.
                "recursion limit exceeded" => limits::DEPTH.exceeded(),
                problem => ErrorKind::Syntax.error(format!("not valid YAML: {problem}")),
            };
            refusal.at_line(error.marker().line())
        })
    }

    fn note(&mut self, flourish: &'static str, span: Span) {
        self.flourish.get_or_insert((flourish, span.start.line()));
    }

    fn value(&mut self, event: Event<'a>, span: Span, depth: usize, lists_nodes: bool) -> Result<Yaml> {
        let line = span.start.line();
        let (anchor, tag, bytes) = match &event {
            Event::Scalar(text, _, anchor, tag) => (*anchor, tag, text.len()),
            Event::SequenceStart(anchor, tag) | Event::MappingStart(anchor, tag) => (*anchor, tag, 0),
            Event::Alias(anchor) => return self.alias(*anchor, span, depth),
            _ => return Err(syntax("expected a value", span)),
        };
        if tag.is_some() {
            return Err(syntax("got a YAML tag (`!`), expected a plain value; put text in quotes", span));
        }
        self.budget.spend(1, depth, bytes).map_err(|error| error.at_line(line))?;
        let mut size = Size { values: 1, depth: 0, bytes };
        let content = match event {
            Event::Scalar(text, style, ..) => {
                // A copy, since the parser's own string has much room to spare.
                Content::Scalar { text: (*text).into(), quoted: style != ScalarStyle::Plain }
            }
            Event::SequenceStart(..) => Content::List(self.list(depth, lists_nodes, &mut size)?.into()),
            _ => Content::Map(self.map(depth, &mut size)?.into()),
        };
        // A block collection has no opening character of its own.
        if !matches!(content, Content::Scalar { .. }) && span.end.index() > span.start.index() {
            self.note("flow style (`[a, b]` or `{a: b}`)", span);
        }
        let yaml = Yaml { line, content: Rc::new(content), size };
        if anchor != 0 {
            self.note("an anchor (`&`)", span);
            self.anchors.insert(anchor, yaml.clone());
        }
        Ok(yaml)
    }

    fn alias(&mut self, anchor: usize, span: Span, depth: usize) -> Result<Yaml> {
        let yaml = self.anchors.get(&anchor).ok_or_else(|| syntax("this alias is inside the value it names", span))?;
        let Size { values, depth: height, bytes } = yaml.size;
        self.budget.spend(values, depth + height, bytes).map_err(|error| error.at_line(span.start.line()))?;
        Ok(yaml.clone())
    }

    fn list(&mut self, depth: usize, lists_nodes: bool, size: &mut Size) -> Result<Vec<Yaml>> {
        let mut items = Vec::new();
        loop {
            let (event, span) = self.next()?;
            if event == Event::SequenceEnd {
                return Ok(items);
            }
            if lists_nodes {
                limits::NODES.check(items.len() + 1).map_err(|error| error.at_line(span.start.line()))?;
            }
            let item = self.value(event, span, depth + 1, false)?;
            *size = size.holding(item.size);
            items.push(item);
        }
    }

    fn map(&mut self, depth: usize, size: &mut Size) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        let mut keys = BTreeSet::new();
        loop {
            let (key, line) = match self.next()? {
                (Event::MappingEnd, _) => return Ok(entries),
                (Event::Scalar(key, ..), span) if keys.insert(key.clone()) => (String::from(&*key), span.start.line()),
                (Event::Scalar(key, ..), span) => {
                    return Err(syntax(&format!("{} appears twice; keep one", quote(&key)), span));
                }
                (_, span) => return Err(syntax("expected a field's name; put text with braces in quotes", span)),
            };
            self.budget.spend(0, depth, key.len()).map_err(|error| error.at_line(line))?;
            let (event, span) = self.next()?;
            let value = self.value(event, span, depth + 1, key == "nodes" || key == "servers")?;
            *size = size.holding(Size { bytes: value.size.bytes + key.len(), ..value.size });
            entries.push(Entry { key, line, value });
        }
    }
}

fn syntax(message: &str, span: Span) -> Error {
    ErrorKind::Syntax.error(message).at_line(span.start.line())
}
