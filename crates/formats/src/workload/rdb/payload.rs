//! The elements in a `DUMP` payload, which is one value of an RDB file and a footer.
//!
//! ```
//! use shardroute_formats::payload::{self, Kind};
//!
//! // What Redis 7.0 gives after `SET key 10`.
//! let mut text = Vec::new();
//! let kind = payload::read(b"\x00\xc0\n\n\x00n\x9fWE\x0e\xaec\xbb", |_, element| text = element.to_vec());
//! assert_eq!((kind, &text[..]), (Some(Kind::String), &b"10"[..]));
//! ```

use alloc::{format, vec::Vec};

use super::input::Input;

/// A version, and a checksum.
const FOOTER: usize = 10;
const LISTPACK_HEADER: usize = 6;
const LISTPACK_END: u8 = 0xFF;
/// A node of a list that holds one large element, and not a listpack.
const PLAIN_NODE: u64 = 1;

/// A type whose payloads can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It has one element.
    String,
    /// Its elements are in order.
    List,
    /// Its elements are in no order.
    Set,
    /// Each field is followed by its value.
    Hash,
    /// Each member is followed by its score, as text.
    SortedSet,
}

impl Kind {
    /// As `TYPE` gives it.
    pub fn name(self) -> &'static str {
        match self {
            Self::String => "string",
            Self::List => "list",
            Self::Set => "set",
            Self::Hash => "hash",
            Self::SortedSet => "zset",
        }
    }
}

/// The part that does not depend on the server's version.
pub fn without_footer(payload: &[u8]) -> &[u8] {
    &payload[..payload.len().saturating_sub(FOOTER)]
}

/// Calls `each` with every element. The checksum is not checked.
///
/// Returns `None` for a damaged payload, and for any type or encoding that it does not read: streams, modules' types,
/// hashes whose fields expire, and the ziplists of Redis 6.
pub fn read(payload: &[u8], mut each: impl FnMut(Kind, &[u8])) -> Option<Kind> {
    let mut input = Input(without_footer(payload));
    let encoding = input.byte().ok()?;
    let kind = match encoding {
        0 => Kind::String,
        18 => Kind::List,
        2 | 11 | 20 => Kind::Set,
        4 | 16 => Kind::Hash,
        5 | 17 => Kind::SortedSet,
        _ => return None,
    };
    let each = &mut |element: &[u8]| each(kind, element);
    let buffer = &mut Vec::new();
    match encoding {
        0 => each(string(&mut input, buffer)?),
        11 => read_intset(string(&mut input, buffer)?, each)?,
        16 | 17 | 20 => read_listpack(string(&mut input, buffer)?, each)?,
        _ => (0..input.length().ok()?).try_for_each(|_| read_member(kind, &mut input, buffer, each))?,
    }
    input.0.is_empty().then_some(kind)
}

fn string<'a, 'b: 'a>(input: &mut Input<'b>, buffer: &'a mut Vec<u8>) -> Option<&'a [u8]> {
    buffer.clear();
    input.string().ok()?.append_to(buffer).ok()?;
    Some(buffer)
}

/// Reads one of the counted parts of a collection that is not packed whole.
fn read_member(kind: Kind, input: &mut Input<'_>, buffer: &mut Vec<u8>, each: &mut impl FnMut(&[u8])) -> Option<()> {
    if kind == Kind::List && input.length().ok()? != PLAIN_NODE {
        return read_listpack(string(input, buffer)?, each);
    }
    each(string(input, buffer)?);
    match kind {
        Kind::Hash => each(string(input, buffer)?),
        Kind::SortedSet => each(format!("{:e}", f64::from_le_bytes(input.bytes().ok()?)).as_bytes()),
        _ => {}
    }
    Some(())
}

fn read_intset(intset: &[u8], each: &mut impl FnMut(&[u8])) -> Option<()> {
    let (&[width @ (2 | 4 | 8), ..], numbers) = intset.split_first_chunk::<8>()? else { return None };
    numbers.chunks(width.into()).for_each(|number| each(itoa::Buffer::new().format(signed(number)).as_bytes()));
    Some(())
}

fn read_listpack(listpack: &[u8], each: &mut impl FnMut(&[u8])) -> Option<()> {
    let mut rest = listpack.get(LISTPACK_HEADER..)?;
    let mut digits = itoa::Buffer::new();
    while rest != [LISTPACK_END] {
        let start = rest.len();
        let first = *rest.split_off_first()?;
        let mut take = |count: usize| rest.split_off(..count);
        let low_bits = |count: u32| usize::from(first) & ((1 << count) - 1);
        each(match first {
            ..0x80 => digits.format(first).as_bytes(),
            0x80..0xC0 => take(low_bits(6))?,
            // Thirteen bits, with a sign.
            0xC0..0xE0 => digits.format(i16::from_be_bytes([first, take(1)?[0]]) << 3 >> 3).as_bytes(),
            0xE0..0xF0 => take(1).and_then(|low| take(low_bits(4) << 8 | usize::from(low[0])))?,
            0xF0 => take(4).and_then(|length| take(signed(length) as u32 as usize))?,
            0xF1..=0xF4 => digits.format(signed(take([2, 3, 4, 8][usize::from(first - 0xF1)])?)).as_bytes(),
            _ => return None,
        });
        // The entry's length follows it, seven bits to a byte.
        let length = start - rest.len();
        let mut repeated = 0usize;
        while repeated != length {
            repeated = repeated.checked_mul(128)? | usize::from(rest.split_off_first()? & 0x7F);
        }
    }
    Some(())
}

/// A little-endian number of one to eight bytes.
fn signed(bytes: &[u8]) -> i64 {
    let mut whole = [0; 8];
    whole[8 - bytes.len()..].copy_from_slice(bytes);
    i64::from_le_bytes(whole) >> (64 - 8 * bytes.len())
}
