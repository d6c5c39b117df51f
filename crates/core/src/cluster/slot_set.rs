//! Sets of Redis Cluster slots.

use alloc::{format, vec::Vec};
use core::{fmt, iter, ops, str::FromStr};

use serde::{Serialize, Serializer};

use crate::{
    Error, ErrorKind, Result, Slot,
    text::{quote, slot_range},
};

const WORDS: usize = Slot::COUNT / 64;

/// A set of slots, as a bitmap of 2 KB. In JSON it is a list of `[first, last]` ranges.
///
/// ```
/// use shardroute::cluster::SlotSet;
///
/// let owned: SlotSet = "0-5460 7000".parse()?;
/// let leaving = SlotSet::from_ranges(&[[100, 199]])?;
/// assert_eq!((&owned - &leaving).to_string(), "0-99 200-5460 7000");
/// assert_eq!(owned.complement().len(), 10922);
/// # Ok::<(), shardroute::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SlotSet([u64; WORDS]);

impl SlotSet {
    /// No slots.
    pub const fn new() -> Self {
        Self([0; WORDS])
    }

    /// Every slot.
    pub const fn all() -> Self {
        Self([u64::MAX; WORDS])
    }

    /// The slots in some `[first, last]` ranges, which may overlap and come in any order.
    pub fn from_ranges(ranges: &[[u16; 2]]) -> Result<Self> {
        match ranges.iter().find(|&&[first, last]| first > last || Slot::new(last).is_none()) {
            Some([first, last]) => Err(ErrorKind::InvalidArgument
                .error(format!("got the slots [{first}, {last}], expected [first, last] in order, from 0 to 16383"))),
            None => Ok(Self::covering(ranges)),
        }
    }

    /// The slots that lie in any of the ranges.
    pub(super) fn covering<'a>(ranges: impl IntoIterator<Item = &'a [u16; 2]>) -> Self {
        let mut set = Self::new();
        for &[first, last] in ranges {
            let first = usize::from(first);
            let last = usize::from(last).min(Slot::COUNT - 1);
            for word in first / 64..=last / 64 {
                let below = first.saturating_sub(word * 64);
                let above = (word * 64 + 63).saturating_sub(last);
                set.0[word] |= (u64::MAX << below) & (u64::MAX >> above);
            }
        }
        set
    }

    /// The set in which slot `n` is bit `n % 8` of byte `n / 8`, as on Redis's cluster bus.
    pub fn from_bitmap(bytes: &[u8; Slot::COUNT / 8]) -> Self {
        Self(core::array::from_fn(|word| u64::from_le_bytes(bytes.as_chunks().0[word])))
    }

    /// The reverse of [`from_bitmap`](Self::from_bitmap).
    pub fn to_bitmap(&self) -> [u8; Slot::COUNT / 8] {
        core::array::from_fn(|byte| self.0[byte / 8].to_le_bytes()[byte % 8])
    }

    /// Reads `7` or `0-5460`, as Redis writes a run of slots.
    pub fn parse_range(text: &str) -> Result<[u16; 2]> {
        let slot = |number: &str| number.parse().ok().and_then(Slot::new).map(Slot::get);
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        match (slot(first), slot(last)) {
            (Some(first), Some(last)) if first <= last => Ok([first, last]),
            _ => Err(ErrorKind::Syntax
                .error(format!("got the slots {}, expected a slot or first-last, from 0 to 16383", quote(text)))),
        }
    }

    /// Whether it holds the slot with this number.
    pub fn contains(&self, slot: u16) -> bool {
        self.0.get(usize::from(slot / 64)).is_some_and(|word| word >> (slot % 64) & 1 == 1)
    }

    /// Adds a slot, and says whether it is new.
    pub fn insert(&mut self, slot: Slot) -> bool {
        let is_new = !self.contains(slot.get());
        self.0[usize::from(slot.get() / 64)] |= 1 << (slot.get() % 64);
        is_new
    }

    /// Takes a slot out, and says whether it was there.
    pub fn remove(&mut self, slot: Slot) -> bool {
        let was_there = self.contains(slot.get());
        self.0[usize::from(slot.get() / 64)] &= !(1 << (slot.get() % 64));
        was_there
    }

    /// How many slots it holds.
    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Whether it holds no slot.
    pub fn is_empty(&self) -> bool {
        self.0 == [0; WORDS]
    }

    /// The slots in either set; also `a | b`.
    pub fn union(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a | b)
    }

    /// The slots in both sets; also `a & b`.
    pub fn intersection(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a & b)
    }

    /// The slots that are not in the other set; also `a - b`.
    pub fn difference(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a & !b)
    }

    /// The slots in just one of the sets; also `a ^ b`.
    pub fn symmetric_difference(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a ^ b)
    }

    /// The slots that it does not hold.
    pub fn complement(&self) -> Self {
        Self(self.0.map(|word| !word))
    }

    /// Whether the other set holds all its slots.
    pub fn is_subset(&self, other: &Self) -> bool {
        self.difference(other).is_empty()
    }

    /// Whether it holds all the other set's slots.
    pub fn is_superset(&self, other: &Self) -> bool {
        other.is_subset(self)
    }

    /// Whether the sets share no slot.
    pub fn is_disjoint(&self, other: &Self) -> bool {
        self.intersection(other).is_empty()
    }

    /// Its slot numbers, in order.
    pub fn iter(&self) -> impl Iterator<Item = u16> + '_ {
        self.runs().flat_map(|[first, last]| first..=last)
    }

    /// Its slots as the fewest `[first, last]` ranges, in order.
    pub fn ranges(&self) -> Vec<[u16; 2]> {
        self.runs().collect()
    }

    fn runs(&self) -> impl Iterator<Item = [u16; 2]> + '_ {
        let mut end = 0;
        iter::from_fn(move || {
            let first = self.next_where(true, end)?;
            end = self.next_where(false, first).unwrap_or(Slot::COUNT);
            Some([first as u16, end as u16 - 1])
        })
    }

    fn next_where(&self, held: bool, from: usize) -> Option<usize> {
        (from / 64..WORDS).find_map(|word| {
            let bits = if held { self.0[word] } else { !self.0[word] } & u64::MAX << from.saturating_sub(word * 64);
            (bits != 0).then(|| word * 64 + bits.trailing_zeros() as usize)
        })
    }

    fn combine(&self, other: &Self, with: impl Fn(u64, u64) -> u64) -> Self {
        Self(core::array::from_fn(|word| with(self.0[word], other.0[word])))
    }
}

macro_rules! operators {
    ($($operator:ident::$name:ident => $method:ident),*) => {$(
        impl ops::$operator for &SlotSet {
            type Output = SlotSet;

            fn $name(self, other: Self) -> SlotSet {
                self.$method(other)
            }
        }
    )*};
}

operators!(BitOr::bitor => union, BitAnd::bitand => intersection, Sub::sub => difference, BitXor::bitxor => symmetric_difference);

impl Default for SlotSet {
    fn default() -> Self {
        Self::new()
    }
}

impl FromIterator<Slot> for SlotSet {
    fn from_iter<I: IntoIterator<Item = Slot>>(slots: I) -> Self {
        let mut set = Self::new();
        slots.into_iter().for_each(|slot| _ = set.insert(slot));
        set
    }
}

/// Reads slots and `first-last` ranges, with spaces or commas between them.
impl FromStr for SlotSet {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let items = text.split(',').flat_map(str::split_whitespace);
        Ok(Self::covering(&items.map(Self::parse_range).collect::<Result<Vec<_>>>()?))
    }
}

/// As `CLUSTER NODES` lists them: `0-99 200`.
impl fmt::Display for SlotSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.runs().map(slot_range).collect::<Vec<_>>().join(" "))
    }
}

impl fmt::Debug for SlotSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SlotSet({self})")
    }
}

impl Serialize for SlotSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.runs())
    }
}
