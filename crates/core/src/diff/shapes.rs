//! The classes of key that a sampled diff tries, and how to make keys of each.

use alloc::{boxed::Box, format, string::String, vec::Vec};

use crate::{
    Router,
    lookup::Lookup,
    placement::{Layers, Level, RangeOrder, RangeTable},
    text::{self, quote, quote_bytes},
};

/// More classes than this would take long, and nobody would read them.
const MAX: usize = 32;

/// The same numbers every time, so that a diff can be repeated.
pub(super) struct Random {
    drawn: u64,
    /// Digits and letters, less any that delimit a tag or a field.
    alphabet: Vec<u8>,
}

impl Random {
    pub fn new(routers: [&Router; 2]) -> Self {
        let routers: Vec<_> = routers.into_iter().flat_map(ends).collect();
        let is_special = |byte: &u8| {
            routers.iter().any(|router| match router.lookup() {
                Lookup::Layers(layers) => layers.separator.as_bytes()[0] == *byte,
                _ => router.tag_delimiters().is_some_and(|pair| pair.contains(byte)),
            })
        };
        Self { drawn: 0, alphabet: (b'0'..=b'9').chain(b'a'..=b'z').filter(|byte| !is_special(byte)).collect() }
    }

    fn next(&mut self) -> u64 {
        self.drawn += 1;
        xxhash_rust::xxh64::xxh64(&self.drawn.to_le_bytes(), 0)
    }

    fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[(self.next() % items.len() as u64) as usize]
    }

    /// Appends eight characters.
    fn word(&mut self, key: &mut Vec<u8>) {
        key.extend(self.next().to_le_bytes().map(|byte| self.alphabet[(usize::from(byte) * self.alphabet.len()) >> 8]));
    }
}

type Write<'a> = Box<dyn Fn(&mut Random, &mut Vec<u8>) + 'a>;

pub(super) struct Shape<'a> {
    pub name: String,
    /// Appends one key.
    pub write: Write<'a>,
}

/// The routers that place keys for this one: the ends of a ramp, or else itself.
pub(super) fn ends(router: &Router) -> Vec<&Router> {
    match router.lookup().as_ramp().map(|ramp| (ramp.only_side(), &ramp.sides)) {
        Some((Some(side), _)) => ends(&side.router),
        Some((None, sides)) => sides.iter().flat_map(|side| ends(&side.router)).collect(),
        None => [router].into(),
    }
}

/// The main class, and then any that the two sides may treat differently from it.
pub(super) fn shapes<'a>(routers: [&'a Router; 2]) -> Vec<Shape<'a>> {
    let routers: Vec<_> = routers.into_iter().flat_map(ends).collect();
    let mut shapes = Vec::new();
    let tables = routers.iter().flat_map(|router| router.range_tables().unwrap_or_default());
    let tables: Vec<_> = tables.filter(|table| !table.ranges.is_empty()).collect();
    if !tables.is_empty() {
        shapes.push(ranged("keys in the ranges".into(), tables));
    }
    let mut cases = Vec::new();
    for router in &routers {
        if let Lookup::Layers(layers) = router.lookup() {
            let mut found = Vec::from([Vec::new()]);
            find_cases(&layers.root, &mut Vec::new(), &mut found);
            cases.push(found.into_iter().map(|pinned| layered(layers, pinned)).collect::<Vec<_>>());
        }
    }
    // A case that only one side has is where the change is, so it goes before those that may be cut.
    let names: Vec<_> = cases.iter().flatten().map(|shape| shape.name.clone()).collect();
    let mut cases: Vec<_> = cases.into_iter().flatten().enumerate().collect();
    cases.sort_by_cached_key(|(at, shape)| (*at > 0, names.iter().filter(|name| **name == shape.name).count()));
    shapes.extend(cases.into_iter().map(|(_, shape)| shape));
    for router in &routers {
        if let Lookup::Prefixes(prefixes) = router.lookup() {
            shapes.extend(prefixes.routes.iter().rev().map(|route| prefixed(&route.prefix)));
        }
    }
    if shapes.is_empty() {
        shapes.push(tagged(None));
    }
    let pairs: Vec<_> = routers.iter().map(|router| router.tag_delimiters()).collect();
    if pairs.iter().any(|pair| *pair != pairs[0]) {
        shapes.extend(pairs.into_iter().flatten().map(|pair| tagged(Some(pair))));
    }
    let mut seen = hashbrown::HashSet::new();
    shapes.into_iter().filter(|shape| seen.insert(shape.name.clone())).take(MAX).collect()
}

fn tagged<'a>(pair: Option<[u8; 2]>) -> Shape<'a> {
    let name = pair.map_or("keys with no tag".into(), |pair| format!("keys with a tag in {}", quote_bytes(&pair)));
    let write = move |random: &mut Random, key: &mut Vec<u8>| {
        for part in 0..3 {
            random.word(key);
            key.extend(pair.as_ref().and_then(|pair| pair.get(part)));
        }
    };
    Shape { name, write: Box::new(write) }
}

fn prefixed(prefix: &str) -> Shape<'_> {
    let name = match prefix {
        "" => "keys that match no prefix".into(),
        _ => format!("keys that start with {}", quote(prefix)),
    };
    let write = move |random: &mut Random, key: &mut Vec<u8>| {
        key.extend(prefix.bytes());
        (0..2).for_each(|_| random.word(key));
    };
    Shape { name, write: Box::new(write) }
}

/// Each table is as likely as any other, and within one each range.
fn ranged<'a>(name: String, tables: Vec<&'a RangeTable>) -> Shape<'a> {
    let write = move |random: &mut Random, key: &mut Vec<u8>| {
        let table = *random.pick(&tables);
        let range = random.pick(&table.ranges);
        key.extend(table.prefix.bytes());
        if table.by == RangeOrder::Number {
            let (first, last) = range.numbers();
            let id = first + (u128::from(random.next()) % (u128::from(last - first) + 1)) as u64;
            key.extend(itoa::Buffer::new().format(id).bytes());
        } else {
            key.extend(&range.start);
            key.push(b' ');
            random.word(key);
        }
    };
    Shape { name, write: Box::new(write) }
}

/// The fields that are fixed on the way to a case, and their values.
type Pinned<'a> = Vec<(usize, &'a str)>;

/// Every bucket of a hash level has the same cases below it, so the first stands for all.
fn find_cases<'a>(level: &'a Level, path: &mut Pinned<'a>, found: &mut Vec<Pinned<'a>>) {
    match level {
        Level::Hash { buckets, .. } => find_cases(&buckets[0], path, found),
        Level::Match { field, cases, otherwise } => {
            for (value, level) in cases.iter().take(4096usize.saturating_sub(found.len())) {
                path.push((*field, value));
                found.push(path.clone());
                find_cases(level, path, found);
                path.pop();
            }
            find_cases(otherwise, path, found);
        }
        Level::Node(_) | Level::Pool(..) => {}
    }
}

fn layered<'a>(layers: &'a Layers, pinned: Pinned<'a>) -> Shape<'a> {
    let described =
        text::list(pinned.iter().map(|(field, value)| format!("{} {}", layers.fields[*field], quote(value))), "and");
    let name = if pinned.is_empty() { "keys that match no case".into() } else { format!("keys with {described}") };
    let write = move |random: &mut Random, key: &mut Vec<u8>| {
        for field in 0..layers.fields.len() {
            key.extend(layers.separator.bytes().filter(|_| field > 0));
            match pinned.iter().find(|(fixed, _)| *fixed == field) {
                Some((_, value)) => key.extend(value.bytes()),
                None => random.word(key),
            }
        }
    };
    Shape { name, write: Box::new(write) }
}
