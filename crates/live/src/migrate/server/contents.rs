//! Reading keys as a client would, to learn their [`Contents`].

use redis::{Cmd, Value};
use shardroute::Result;
use shardroute_formats::payload::{self, Kind};

use super::{Session, on_key};
use crate::migrate::engine::{Batch, Contents, Digest, Entry};

/// What `TYPE` gives for keys that need no module, and for no key.
pub(super) const CORE_TYPES: &[&str] = &["string", "list", "set", "zset", "hash", "stream", "array", "none"];
/// The most fields or elements to ask about at once.
const PIECE: usize = 1000;

impl Session {
    pub(super) fn read_contents(&mut self, batch: Batch) -> Result<Vec<Option<Contents>>> {
        let kinds: Vec<String> = self.on_each_key("TYPE", batch.keys)?;
        let commands = batch.keys.iter().zip(&kinds).map(|(key, kind)| reading(key, kind));
        let values = self.on_keys(commands, batch.bytes)?;
        let deadlines = self.deadlines(batch.keys)?;

        let hashes = batch.keys.iter().zip(&kinds).zip(&values).filter(|((_, kind), _)| *kind == "hash");
        let hashes: Vec<_> = hashes.map(|((key, _), value)| (key.as_slice(), items(value))).collect();
        let mut field_deadlines = self.field_deadlines(&hashes, batch.bytes)?.into_iter();

        let mut all = Vec::with_capacity(kinds.len());
        for (((key, kind), value), deadline) in batch.keys.iter().zip(kinds).zip(&values).zip(deadlines) {
            let mut contents = Contents { deadline, ..Contents::default() };
            match (kind.as_str(), value) {
                // A client has replaced or deleted it since we asked for its type.
                (_, Value::ServerError(error))
                    if error.code() == "WRONGTYPE" || crate::connection::says(error, "no such key") => {}
                (_, Value::ServerError(error)) => {
                    return Err(self.connection.refusal(&format!("reading a {kind}"), error));
                }
                ("set", _) => contents.value = unordered(items(value).iter().map(digest)),
                ("zset", _) => contents.value = scores(items(value)),
                ("hash", _) => add_fields(&mut contents, items(value), &mut field_deadlines),
                ("stream", _) => (contents.value, contents.stream_state) = stream(value),
                ("vectorset", _) => contents.value = self.vectors(key, items(value))?,
                ("string" | "list", _) => contents.value = digest(value),
                _ => contents.value = Digest::of(payload::without_footer(bytes_of(value))),
            }
            // `deadlines` gives 1 for a key that has gone.
            let has_gone = kind == "none" || deadline == Some(1);
            // A hash stays for a moment after its last field has expired.
            let is_empty = kind == "hash" && contents.value == Digest::default() && contents.expiring_fields.is_empty();
            let exists = !has_gone && !is_empty;
            all.push(exists.then_some(Contents { kind: kind.into(), ..contents }));
        }
        Ok(all)
    }

    /// The deadline of every field of these hashes in turn, or nothing if the server has no such thing.
    fn field_deadlines(&mut self, hashes: &[(&[u8], &[Value])], bytes: u64) -> Result<Vec<i64>> {
        if self.info.expired_fields().is_none() {
            return Ok(Vec::new());
        }
        let pieces = hashes.iter().flat_map(|&(key, pairs)| pairs.chunks(2 * PIECE).map(move |piece| (key, piece)));
        let pieces: Vec<_> = pieces.collect();
        let command = |&(key, pairs): &(&[u8], &[Value])| {
            let fields: Vec<_> = pairs.iter().step_by(2).map(bytes_of).collect();
            on_key("HPEXPIRETIME", key).arg("FIELDS").arg(fields.len()).arg(fields).take()
        };
        let mut deadlines = Vec::new();
        for ((_, pairs), reply) in pieces.iter().zip(self.on_keys(pieces.iter().map(command), bytes)?) {
            let mut times: Vec<i64> = match reply {
                Value::ServerError(error) if error.code() == "WRONGTYPE" => Vec::new(),
                reply => self.connection.convert(&redis::cmd("HPEXPIRETIME"), reply)?,
            };
            times.resize(pairs.len() / 2, GONE);
            deadlines.append(&mut times);
        }
        Ok(deadlines)
    }

    /// A vector set's payload holds its graph, which differs from one server to the next.
    fn vectors(&mut self, key: &[u8], elements: &[Value]) -> Result<Digest> {
        let mut sum = Digest::default();
        for piece in elements.chunks(PIECE) {
            let commands = piece.iter().map(bytes_of).flat_map(|element| {
                [on_key("VEMB", key).arg(element).arg("RAW").take(), on_key("VGETATTR", key).arg(element).take()]
            });
            let replies = self.on_keys(commands, 0)?;
            let replies: Vec<Value> = self.convert_all("VEMB", replies)?;
            for (element, replies) in piece.iter().zip(replies.chunks(2)) {
                sum = sum.plus(ordered([element].into_iter().chain(replies).map(digest)));
            }
        }
        Ok(sum)
    }
}

/// The same [`Contents`] as a client would read, worked out from a payload. That saves the source three commands a key.
pub(super) fn contents_in(entry: &Entry) -> Option<Contents> {
    let mut value = Digest::default();
    // The first half of a hash's or a sorted set's pair.
    let mut first = None;
    let kind = payload::read(&entry.payload, |kind, element| {
        value = match (kind, first.take()) {
            (Kind::String, _) => Digest::of(element),
            (Kind::List, _) => value.then_digest(Digest::of(element)),
            (Kind::Set, _) => value.plus(Digest::of(element)),
            (Kind::Hash, Some(field)) => value.plus(ordered([field, Digest::of(element)])),
            (Kind::SortedSet, Some(member)) => value.plus(scored(member, element)),
            (Kind::Hash | Kind::SortedSet, None) => {
                first = Some(Digest::of(element));
                value
            }
        }
    })?;
    Some(Contents { kind: kind.name().into(), value, deadline: entry.deadline, ..Contents::default() })
}

/// What `HPEXPIRETIME` gives for a field that is no longer there.
const GONE: i64 = -2;

fn reading(key: &[u8], kind: &str) -> Cmd {
    let (name, arguments): (_, &[&str]) = match kind {
        "string" => ("GET", &[]),
        "list" => ("LRANGE", &["0", "-1"]),
        "set" => ("SMEMBERS", &[]),
        "zset" => ("ZRANGE", &["0", "-1", "WITHSCORES"]),
        "hash" => ("HGETALL", &[]),
        "stream" => ("XINFO STREAM", &["FULL", "COUNT", "0"]),
        "vectorset" => ("VRANGE", &["-", "+", "-1"]),
        // Any other type has no way to be read whole.
        _ => ("DUMP", &[]),
    };
    on_key(name, key).arg(arguments).take()
}

fn add_fields(contents: &mut Contents, pairs: &[Value], deadlines: &mut impl Iterator<Item = i64>) {
    for pair in pairs.chunks(2) {
        let field = ordered(pair.iter().map(digest));
        match deadlines.next() {
            Some(GONE) => {}
            Some(deadline @ 0..) => contents.expiring_fields.push((field, deadline)),
            _ => contents.value = contents.value.plus(field),
        }
    }
    contents.expiring_fields.sort_unstable();
}

fn scores(pairs: &[Value]) -> Digest {
    unordered(pairs.as_chunks().0.iter().map(|[member, score]| scored(digest(member), bytes_of(score))))
}

/// Scores count as numbers, since versions print the same one differently.
fn scored(member: Digest, score: &[u8]) -> Digest {
    let score = str::from_utf8(score).ok().and_then(|text| text.parse::<f64>().ok());
    // Adding zero turns -0 into 0, as a small sorted set does.
    member.then((score.unwrap_or(f64::NAN) + 0.0).to_le_bytes())
}

/// A stream's entries, and its state. The rest of what `XINFO` says varies with the version, or with time.
fn stream(info: &Value) -> (Digest, Digest) {
    // A pending entry is its ID, its consumer, when it was last delivered, and how often.
    let pending =
        |entry: &Value| ordered([0, 1, 3].into_iter().filter_map(|index| items(entry).get(index)).map(digest));
    let group = |group: &Value| {
        let consumers = items(field(group, "consumers")).iter().map(|consumer| digest(field(consumer, "name")));
        ordered([
            digest(field(group, "name")),
            digest(field(group, "last-delivered-id")),
            ordered(items(field(group, "pending")).iter().map(pending)),
            unordered(consumers),
        ])
    };
    let groups = unordered(items(field(info, "groups")).iter().map(group));
    (digest(field(info, "entries")), digest(field(info, "last-generated-id")).then_digest(groups))
}

fn field<'a>(map: &'a Value, name: &str) -> &'a Value {
    let found = items(map).as_chunks().0.iter().find(|[key, _]| bytes_of(key) == name.as_bytes());
    found.map_or(&Value::Nil, |[_, value]| value)
}

fn items(value: &Value) -> &[Value] {
    if let Value::Array(items) = value { items } else { &[] }
}

fn bytes_of(value: &Value) -> &[u8] {
    match value {
        Value::BulkString(bytes) => bytes,
        Value::SimpleString(text) => text.as_bytes(),
        _ => &[],
    }
}

fn digest(value: &Value) -> Digest {
    match value {
        Value::Array(items) => ordered(items.iter().map(digest)),
        Value::Int(number) => Digest::of(number.to_le_bytes()),
        _ => Digest::of(bytes_of(value)),
    }
}

fn ordered(digests: impl IntoIterator<Item = Digest>) -> Digest {
    digests.into_iter().fold(Digest::default(), Digest::then_digest)
}

fn unordered(digests: impl Iterator<Item = Digest>) -> Digest {
    digests.fold(Digest::default(), Digest::plus)
}
