//! Puts the nesting back into what `redis-cli` writes to a pipe: one value a line.
//!
//! Null, the empty string and an empty list are each a blank line, and with `-3` a name shares its value's line.

use alloc::{format, string::String, vec, vec::Vec};

use shardroute::{
    Error, ErrorKind, Result,
    document::{Map, Value},
    limits,
};

use super::{is_id, is_number};

type Line<'a> = (usize, &'a str);

/// Editors add and strip blank lines at the end, so those say nothing.
fn lines(text: &str) -> Result<Vec<Line<'_>>> {
    let lines = (1..).zip(text.trim_end().lines().map(str::trim)).skip_while(|(_, line)| line.is_empty());
    limits::VALUES.check(lines.clone().count())?;
    Ok(lines.collect())
}

/// The line is not quoted: a stray one may be a pasted command, with a password in it.
fn unexpected(line: usize, expected: &str) -> Error {
    ErrorKind::Syntax
        .error(format!("expected {expected}; is the reply cut short, or has it lost or gained blank lines?"))
        .at_line(line)
}

fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_lowercase())
        && word.bytes().all(|b| b.is_ascii_lowercase() || b == b'-' || b == b'_')
}

/// Each node is found by its ID, which follows its endpoint and port.
pub(super) fn slots(text: &str) -> Result<Value> {
    let lines = lines(text)?;
    let mut entries = Vec::new();
    let mut rest = lines.as_slice();
    while let [(number, _), ..] = *rest {
        match *rest {
            [(_, first), (_, last), ref after @ ..] if opens_entry(rest) => {
                entries.push(vec![Value::from(first), last.into()]);
                rest = after;
            }
            [(_, endpoint), (_, port), (_, id), ref after @ ..] if opens_node(rest) => {
                let entry = entries.last_mut().ok_or_else(|| unexpected(number, "a first and a last slot"))?;
                let (metadata, after) = metadata(after)?;
                entry.push(vec![Value::from(endpoint), port.into(), id.into(), metadata.into()].into());
                rest = after;
            }
            _ => return Err(unexpected(number, "a range of slots, or a node's endpoint, port and ID")),
        }
    }
    Ok(entries.into())
}

fn opens_node(lines: &[Line<'_>]) -> bool {
    matches!(*lines, [(_, endpoint), (_, port), (_, id), ..] if !endpoint.contains(' ') && is_number(port) && is_id(id))
}

fn opens_entry(lines: &[Line<'_>]) -> bool {
    matches!(*lines, [(_, first), (_, last), ref node @ ..] if is_number(first) && is_number(last) && opens_node(node))
}

/// A node's metadata, and the lines after it. Before Redis 7 there is none, not even a blank line.
fn metadata<'a, 'b>(mut lines: &'b [Line<'a>]) -> Result<(Map<String, Value>, &'b [Line<'a>])> {
    let mut map = Map::new();
    let is_over = |lines: &[Line<'_>]| lines.is_empty() || opens_node(lines) || opens_entry(lines);
    if let [(_, ""), after @ ..] = lines {
        return Ok((map, after));
    }
    while let ([(number, line), after @ ..], false) = (lines, is_over(lines)) {
        let (name, value, after) = match (line.split_once(' '), after) {
            (Some((name, value)), _) => (name, value, after),
            (None, _) if *line == "ip" && is_over(after) => (*line, "", after),
            (None, [(_, value), after @ ..]) => (*line, *value, after),
            (None, []) => ("", "", after),
        };
        if !is_name(name) {
            return Err(unexpected(*number, "a node's metadata, the next node or the next range"));
        }
        map.insert(name.into(), value.into());
        lines = after;
    }
    Ok((map, lines))
}

/// A shard starts at `slots`, and a node at `id`.
pub(super) fn shards(text: &str) -> Result<Value> {
    let lines = lines(text)?;
    let shares_lines = lines.iter().any(|(_, line)| line.starts_with("nodes id"));
    let mut shards: Vec<(Vec<Value>, Vec<Map<_, _>>)> = Vec::new();
    let mut lines = lines.into_iter().peekable();
    while let Some((number, line)) = lines.next() {
        let line = line.strip_prefix("nodes ").unwrap_or(line);
        let (name, value) = line.split_once(' ').unwrap_or((line, ""));
        match (name, shards.last_mut()) {
            ("slots", _) => {
                let more = core::iter::from_fn(|| lines.next_if(|(_, line)| is_number(line))).map(|(_, line)| line);
                let ends = [value].into_iter().filter(|first| !first.is_empty()).chain(more);
                shards.push((ends.map(Value::from).collect(), Vec::new()));
            }
            ("nodes" | "", _) => {}
            (_, Some((_, nodes))) if is_name(name) && (shares_lines || value.is_empty()) => {
                let value = if shares_lines { Some(value) } else { lines.next().map(|(_, line)| line) };
                if name == "id" {
                    nodes.push(Map::new());
                }
                let node = nodes.last_mut().ok_or_else(|| unexpected(number, "a node's `id`"))?;
                node.insert(name.into(), value.ok_or_else(|| unexpected(number, "a value after this name"))?.into());
            }
            _ => return Err(unexpected(number, "the name of a field")),
        }
    }
    // An ID with nothing after it is the shard's own, if this server gives shards one.
    let is_bare = |node: &Map<_, Value>| node.len() == 1 && node["id"].as_str().is_some_and(is_id);
    let has_ids = shards.first().and_then(|(_, nodes)| nodes.last()).is_some_and(is_bare);
    let shards = shards.into_iter().map(|(slots, mut nodes)| {
        let mut shard = nodes.pop_if(|node| has_ids && is_bare(node)).unwrap_or_default();
        shard.extend([("slots".into(), slots.into()), ("nodes".into(), nodes.into())]);
        shard
    });
    Ok(shards.collect())
}
