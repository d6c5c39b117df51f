//! What follows each key: `rdbSaveObject` of Redis 5 to 8.8, and of Valkey up to 9.1.
//!
//! Values carry no size, so the way past one is through each of its parts.

use shardroute::workload::ValueType;

/// Whose numbering a file follows. The two differ from 22 on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Dialect {
    #[default]
    Redis,
    Valkey,
}

/// One part of a value.
#[derive(Clone, Copy, Debug)]
pub(super) enum Part {
    /// So many numbers.
    Lengths(u8),
    /// So many bytes.
    Bytes(u8),
    /// A string, which the server keeps in an allocation of its own.
    Text,
    /// A count, and then these parts that many times. Each time stands for one of this in memory.
    Each(Element, &'static [Part]),
    /// These parts, once.
    Group(&'static [Part]),
    /// An old sorted set's score, as text.
    TextScore,
    /// A module's tagged fields, up to the tag 0.
    ModuleFields,
    /// An array's count and cursor, and then its entries.
    Array,
    /// An index and a tagged value.
    ArrayEntry,
    /// The first and last of some slots that Valkey is importing.
    ImportedSlots,
}

/// What takes memory besides its text.
#[derive(Clone, Copy, Debug)]
pub(super) enum Element {
    SetMember,
    HashField,
    ZsetMember,
    /// A node of a list or a stream, a consumer or a group, or an entry that is pending.
    Node,
    /// A pointer.
    Word,
}

use Element::{HashField, Node, SetMember, Word, ZsetMember};
use Part::{Bytes, Each, Group, Lengths, Text};

pub(super) const MODULE: &[Part] = &[Lengths(1), Part::ModuleFields];
pub(super) const KEY_METADATA: &[Part] = &[Each(Word, &[Bytes(4), Part::ModuleFields])];
pub(super) const SLOT_IMPORT: &[Part] = &[Text, Each(Word, &[Part::ImportedSlots])];

const STREAM_NODES: Part = Each(Node, &[Text, Text]);
const STREAM_IDS: Part = Each(Node, &[Bytes(16)]);
const PENDING: Part = Each(Node, &[Bytes(24), Lengths(1)]);
const GROUP_21: &[Part] = &[Text, Lengths(3), PENDING, Each(Node, &[Text, Bytes(16), STREAM_IDS])];
const PRODUCERS: &[Part] = &[Lengths(2), Each(Node, &[Text, Each(Node, &[Text, Lengths(2)])]), Lengths(2)];

const STREAM_15: &[Part] =
    &[STREAM_NODES, Lengths(3), Each(Node, &[Text, Lengths(2), PENDING, Each(Node, &[Text, Bytes(8), STREAM_IDS])])];
const STREAM_19: &[Part] =
    &[STREAM_NODES, Lengths(8), Each(Node, &[Text, Lengths(3), PENDING, Each(Node, &[Text, Bytes(8), STREAM_IDS])])];
const STREAM_21: &[Part] = &[STREAM_NODES, Lengths(8), Each(Node, GROUP_21)];
const STREAM_26: &[Part] = &[Group(STREAM_21), Group(PRODUCERS)];
const STREAM_27: &[Part] = &[STREAM_NODES, Lengths(8), Each(Node, &[Group(GROUP_21), STREAM_IDS]), Group(PRODUCERS)];

/// The type and parts of the value that this byte announces. Strings, type 0, are read without this.
pub(super) fn of(dialect: Dialect, byte: u8) -> Option<(ValueType, &'static [Part])> {
    use ValueType::{Array, Hash, List, Module, Set, Stream, Zset};
    Some(match (byte, dialect) {
        (1, _) => (List, &[Each(Word, &[Text])]),
        (2, _) => (Set, &[Each(SetMember, &[Text])]),
        (3, _) => (Zset, &[Each(ZsetMember, &[Text, Part::TextScore])]),
        (4, _) => (Hash, &[Each(HashField, &[Text, Text])]),
        (5, _) => (Zset, &[Each(ZsetMember, &[Text, Bytes(8)])]),
        (7, _) => (Module, MODULE),
        // Small collections are one string: a zipmap, a ziplist, an intset or a listpack.
        (9 | 13 | 16, _) => (Hash, &[Text]),
        (10, _) => (List, &[Text]),
        (11 | 20, _) => (Set, &[Text]),
        (12 | 17, _) => (Zset, &[Text]),
        (14, _) => (List, &[Each(Node, &[Text])]),
        (18, _) => (List, &[Each(Node, &[Lengths(1), Text])]),
        (15, _) => (Stream, STREAM_15),
        (19, _) => (Stream, STREAM_19),
        (21, _) => (Stream, STREAM_21),
        // Hashes whose fields expire.
        (22, Dialect::Valkey) => (Hash, &[Each(HashField, &[Text, Text, Bytes(8)])]),
        (22, Dialect::Redis) => (Hash, &[Each(HashField, &[Lengths(1), Text, Text])]),
        (23, Dialect::Redis) => (Hash, &[Text]),
        (24, Dialect::Redis) => (Hash, &[Bytes(8), Each(HashField, &[Lengths(1), Text, Text])]),
        (25, Dialect::Redis) => (Hash, &[Bytes(8), Text]),
        (26, Dialect::Redis) => (Stream, STREAM_26),
        (27, Dialect::Redis) => (Stream, STREAM_27),
        (28, Dialect::Redis) => (Array, &[Part::Array]),
        _ => return None,
    })
}
