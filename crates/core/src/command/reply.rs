//! Reading a server's reply to `COMMAND`.

use alloc::{boxed::Box, format, vec::Vec};
use core::ops::RangeInclusive;

use super::{
    spec::{CHANNELS, CONTAINER, KeySpec, Merge, READ_ONLY, Request, Spec},
    table::LONGEST_NAME,
};
use crate::{ErrorKind, Result, document::Field, document::Value};

const MAX: i16 = i16::MAX;

/// Each command and subcommand, by its name in lower case.
pub(super) fn read(reply: &Value) -> Result<Vec<(Vec<u8>, Spec)>> {
    let mut commands = Vec::new();
    // `COMMAND INFO` gives null for a name that the server does not know.
    for command in Field::root(reply, ErrorKind::Syntax).items()?.filter(|command| !command.value.is_null()) {
        for subcommand in read_command(&command, &mut commands)? {
            read_command(&subcommand, &mut commands)?;
        }
    }
    Ok(commands)
}

/// Adds one command, and gives its subcommands.
fn read_command<'a>(command: &Field<'a>, commands: &mut Vec<(Vec<u8>, Spec)>) -> Result<Vec<Field<'a>>> {
    let items: Vec<_> = command.items()?.collect();
    let [name, arity, flags, first, last, step, since_redis_6 @ ..] = items.as_slice() else {
        return Err(command.unexpected("a command's name, arity, flags, first key, last key and step"));
    };
    if !(1..=LONGEST_NAME).contains(&name.text()?.len()) {
        return Err(name.unexpected(format!("a name of 1 to {LONGEST_NAME} bytes")));
    }
    let list = |at: usize| since_redis_6.get(at).map_or(Ok(Vec::new()), |list| list.list(Ok));
    let flags = flags.list(|flag| flag.text())?;
    let tips = list(1)?;
    let key_specs = list(2)?;
    let subcommands = list(3)?;

    let mut keys = Vec::new();
    let mut channels = 0;
    for spec in &key_specs {
        let flags = entry(spec, "flags")?.list(|flag| flag.text())?;
        channels += usize::from(flags.contains(&"not_key"));
        keys.push(if flags.contains(&"incomplete") { KeySpec::Unknown } else { read_key_spec(spec)? });
    }
    let is_movable = flags.contains(&"movablekeys");
    if is_movable && keys.iter().all(|keys| matches!(keys, KeySpec::Range { limit: 0 | 1, .. })) {
        // A module that finds its keys by a function of its own still reports a range, which is only a guess.
        keys.push(KeySpec::Unknown);
    } else if let (true, first @ 1..) = (keys.is_empty(), integer(first, 0..=MAX)?) {
        let last = integer(last, -MAX..=MAX)?;
        let step = integer(step, 1..=MAX)? as u16;
        let last = if last < 0 { last } else { (last - first).max(0) };
        keys.push(KeySpec::Range { first: first as u16, last, step, limit: 0 });
    }

    let (request, merge) = read_tips(&tips)?;
    let flags = (READ_ONLY * u8::from(flags.contains(&"readonly")))
        | (CHANNELS * u8::from(channels > 0 && channels == keys.len()))
        | (CONTAINER * u8::from(!subcommands.is_empty()));
    let spec = Spec { arity: integer(arity, -MAX..=MAX)?, flags, request, merge, keys: keys.into() };
    commands.push((name.text()?.to_ascii_lowercase().into(), spec));
    Ok(subcommands)
}

fn read_tips(tips: &[Field<'_>]) -> Result<(Request, Merge)> {
    let tips = tips.iter().map(Field::text).collect::<Result<Vec<_>>>()?;
    let policy = |prefix| tips.iter().find_map(|tip| tip.strip_prefix(prefix));
    let (request, plain) = match policy("request_policy:") {
        None => (Request::AnyNode, Merge::None),
        Some("all_shards") => (Request::AllMasters, Merge::Concatenate),
        Some("all_nodes") => (Request::AllNodes, Merge::Concatenate),
        Some("multi_shard") => (Request::Split, Merge::KeyOrder),
        Some(_) => (Request::Unknown, Merge::Special),
    };
    let merge = match policy("response_policy:") {
        None => plain,
        Some("all_succeeded") => Merge::AllSucceeded,
        Some("one_succeeded") => Merge::OneSucceeded,
        Some("agg_sum") => Merge::Sum,
        Some("agg_min") => Merge::Min,
        Some("agg_max") => Merge::Max,
        Some("agg_logical_and") => Merge::LogicalAnd,
        Some("agg_logical_or") => Merge::LogicalOr,
        Some(_) => Merge::Special,
    };
    // Any other merge marks a command like `MSETNX`, whose parts would not add up to the whole.
    let adds_up = matches!(merge, Merge::KeyOrder | Merge::Sum | Merge::AllSucceeded);
    Ok(if request == Request::Split && !adds_up { (Request::Unknown, merge) } else { (request, merge) })
}

fn read_key_spec(spec: &Field<'_>) -> Result<KeySpec> {
    let begin = entry(spec, "begin_search")?;
    let find = entry(spec, "find_keys")?;
    let number = |part, name, least| integer(&entry(&entry(part, "spec")?, name)?, least..=MAX);
    let (start, keyword) = match entry(&begin, "type")?.text()? {
        "index" => (number(&begin, "index", 1)? as u16, None),
        "keyword" => (0, Some(entry(&entry(&begin, "spec")?, "keyword")?.text()?)),
        _ => return Ok(KeySpec::Unknown),
    };
    let keys = match entry(&find, "type")?.text()? {
        "range" => KeySpec::Range {
            first: start,
            last: number(&find, "lastkey", -MAX)?,
            // A module that takes one key may give a step of 0.
            step: number(&find, "keystep", 0)?.max(1) as u16,
            limit: number(&find, "limit", 0)? as u16,
        },
        "keynum" => KeySpec::Counted {
            at: start + number(&find, "keynumidx", 0)? as u16,
            first: start + number(&find, "firstkey", 0)? as u16,
            step: number(&find, "keystep", 1)? as u16,
        },
        _ => return Ok(KeySpec::Unknown),
    };
    let Some(keyword) = keyword else { return Ok(keys) };
    Ok(KeySpec::After { keyword: keyword.into(), from: number(&begin, "startfrom", -MAX)?, then: Box::new(keys) })
}

/// A value in a map, which RESP2 gives as a flat list of names and values.
fn entry<'a>(map: &Field<'a>, name: &'static str) -> Result<Field<'a>> {
    let found = match map.value {
        Value::Array(items) => {
            let pair = items.iter().step_by(2).position(|item| item == name);
            map.items()?.nth(pair.map_or(items.len(), |pair| 2 * pair + 1))
        }
        _ => map.fields()?.get(name),
    };
    found.ok_or_else(|| map.unexpected(format!("a map with `{name}`")))
}

fn integer(field: &Field<'_>, range: RangeInclusive<i16>) -> Result<i16> {
    let number = field.value.as_i64().and_then(|number| number.try_into().ok()).filter(|number| range.contains(number));
    number.ok_or_else(|| field.unexpected(format!("a whole number from {} to {}", range.start(), range.end())))
}
