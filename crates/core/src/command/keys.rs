//! Finding the keys among a command's arguments.

use super::{
    Positions, invalid, is,
    spec::{CHANNELS, KeySpec, Spec},
};
use crate::{Result, text::quote_bytes};

/// `args` has the command's arity, which a server's own table may have lowered.
#[inline]
pub(super) fn find<A: AsRef<[u8]>>(spec: &Spec, args: &[A]) -> Result<Positions> {
    if let Some(at) = only(spec, args) {
        return Ok(Positions::one(at));
    }
    let mut found = Positions::default();
    spec.keys.iter().try_for_each(|keys| add(keys, 0, args, &mut found))?;
    Ok(found)
}

/// The index of the key, if the command has just one whenever it has this many arguments. A channel is no key.
#[inline]
pub(super) fn only<A>(spec: &Spec, args: &[A]) -> Option<usize> {
    let first = match *spec.keys {
        [KeySpec::Range { first, last: 0, .. }] => first,
        [KeySpec::Range { first, last: -1, step: 1, limit: 0 | 1 }] if usize::from(first) + 1 == args.len() => first,
        _ => return None,
    };
    Some(first.into()).filter(|&first| first < args.len() && !spec.has(CHANNELS))
}

/// Adds the keys of one spec, whose positions count from `base`.
fn add<A: AsRef<[u8]>>(spec: &KeySpec, base: usize, args: &[A], found: &mut Positions) -> Result<()> {
    match *spec {
        KeySpec::Range { first, last, step, limit } => {
            let first = base + usize::from(first);
            let step = usize::from(step);
            let remaining = args.len().saturating_sub(first);
            let span = match usize::try_from(last) {
                Ok(last) => remaining.min(last + 1),
                Err(_) => (remaining / usize::from(limit.max(1)) + 1).saturating_sub(last.unsigned_abs().into()),
            };
            if last == -1 && limit <= 1 && span % step != 0 {
                return Err(invalid(args, format_args!("got {span} keys and values, expected groups of {step}")));
            }
            found.push_run(first, span.div_ceil(step), step);
        }
        KeySpec::Counted { at, first, step } => {
            let first = base + usize::from(first);
            let step = usize::from(step);
            let written = args.get(base + usize::from(at)).map(A::as_ref).unwrap_or_default();
            let room = args.len().saturating_sub(first) / step;
            let count = number(written).filter(|&count| count <= room).ok_or_else(|| {
                let written = quote_bytes(written);
                invalid(args, format_args!("got {written} as its number of keys, and has arguments for at most {room}"))
            })?;
            found.push_run(first, count, step);
        }
        KeySpec::After { ref keyword, from, ref then } => {
            let matches = |&at: &usize| is(&args[at], keyword);
            let skipped = usize::from(from.unsigned_abs());
            let at = match from {
                0.. => (skipped..args.len()).find(matches),
                _ => (1..(args.len() + 1).saturating_sub(skipped)).rfind(matches),
            };
            return at.map_or(Ok(()), |at| add(then, at + 1, args, found));
        }
        KeySpec::Sort => add_with_stores(args, 2, &["store"], found),
        KeySpec::GeoRadius { options } => add_with_stores(args, options.into(), &["store", "storedist"], found),
        KeySpec::Migrate => match options(args, 6).find(|&at| is(&args[at], "keys")) {
            None => found.push_run(3, usize::from(args.len() > 3), 1),
            Some(at) if args[3].as_ref().is_empty() => found.push_run(at + 1, args.len() - at - 1, 1),
            Some(_) => return Err(invalid(args, "got both a key and KEYS, expected an empty key with KEYS")),
        },
        KeySpec::Streams => {
            let first = options(args, 1).find(|&at| is(&args[at], "streams")).map_or(args.len(), |at| at + 1);
            let remaining = args.len() - first;
            if remaining == 0 || !remaining.is_multiple_of(2) {
                return Err(invalid(args, "must end with STREAMS, some keys, and an ID for each key"));
            }
            found.push_run(first, remaining / 2, 1);
        }
        KeySpec::Unknown => return Err(invalid(args, "cannot be routed: its server does not say where its keys are")),
    }
    Ok(())
}

/// The first argument, and the destination after each of `stores`. Where an option is repeated, the last one counts.
fn add_with_stores<A: AsRef<[u8]>>(args: &[A], first_option: usize, stores: &[&str], found: &mut Positions) {
    found.push_run(1, usize::from(args.len() > 1), 1);
    for store in stores {
        if let Some(at) = options(args, first_option).filter(|&at| is(&args[at], store) && at + 1 < args.len()).last() {
            found.push_run(at + 1, 1, 1);
        }
    }
}

/// The position of each option's name, stepping over values, which may be spelt like names.
///
/// One list serves `SORT`, `GEORADIUS`, `MIGRATE`, `XREAD` and `SCAN`, since no name has two meanings among them.
pub(super) fn options<A: AsRef<[u8]>>(args: &[A], first: usize) -> impl Iterator<Item = usize> {
    const ONE_VALUE: [&str; 10] =
        ["by", "get", "store", "storedist", "count", "block", "claim", "auth", "match", "type"];
    const TWO_VALUES: [&str; 3] = ["limit", "group", "auth2"];
    let next = |&at: &usize| {
        let among = |names: &[&str]| args.get(at).is_some_and(|arg| names.iter().any(|name| is(arg, name)));
        Some(at + 1 + usize::from(among(&ONE_VALUE)) + 2 * usize::from(among(&TWO_VALUES)))
    };
    core::iter::successors(Some(first), next).take_while(|&at| at < args.len())
}

/// A whole number as Redis reads it: no sign, and no leading zero.
pub(super) fn number(text: &[u8]) -> Option<usize> {
    matches!(text, [b'0'] | [b'1'..=b'9', ..]).then(|| str::from_utf8(text).ok()?.parse().ok())?
}
