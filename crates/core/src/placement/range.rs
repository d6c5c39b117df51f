//! Tables of ranges, one for each kind of object.

use alloc::{borrow::Cow, string::String, vec::Vec};

use super::{NO_OWNER, Owner};
use crate::sort::sort_by;

/// The ranges of the keys that start with one prefix.
#[derive(Clone, Debug, PartialEq)]
pub struct RangeTable {
    /// What its keys start with. Where several match, the longest wins.
    pub prefix: String,
    /// How it reads what follows the prefix.
    pub by: RangeOrder,
    /// Ascending, and not overlapping.
    pub ranges: Vec<KeyRange>,
}

/// How a table reads what follows its prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RangeOrder {
    /// The leading digits, as a number. As a position it is eight big-endian bytes, so that it orders as bytes do.
    Number,
    /// All of it, in byte order.
    Bytes,
}

/// Positions from `start` up to, and not including, `end`.
#[derive(Clone, Debug, PartialEq)]
pub struct KeyRange {
    /// The first position.
    pub start: Vec<u8>,
    /// The first position after it, unless it has no end.
    pub end: Option<Vec<u8>>,
    /// The index of its node.
    pub node: usize,
}

impl RangeTable {
    /// The position of what follows the prefix, if it has one.
    pub fn position<'a>(&self, rest: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        match self.by {
            RangeOrder::Number => Some(leading_number(rest)?.to_be_bytes().to_vec().into()),
            RangeOrder::Bytes => Some(rest.into()),
        }
    }

    /// The range that holds a position.
    pub fn range_at(&self, position: &[u8]) -> Option<&KeyRange> {
        let range = self.ranges[..self.ranges.partition_point(|range| *range.start <= *position)].last()?;
        range.end.as_deref().is_none_or(|end| position < end).then_some(range)
    }
}

/// A position's first eight bytes as a number: all of it, in a table of numbers.
pub(crate) fn as_number(position: &[u8]) -> u64 {
    u64::from_be_bytes(core::array::from_fn(|at| position.get(at).copied().unwrap_or(0)))
}

impl KeyRange {
    /// Its first and last position by [`as_number`].
    pub(crate) fn numbers(&self) -> (u64, u64) {
        let first = as_number(&self.start);
        (first, self.end.as_deref().map_or(u64::MAX, |end| as_number(end).saturating_sub(1).max(first)))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Ranges {
    /// By ascending prefix.
    pub tables: Vec<RangeTable>,
    /// For each table, the longest other one whose prefix its own starts with.
    parents: Vec<Option<usize>>,
    /// For each table of numbers, each range's first and last number and owner, which are quicker to search.
    numbers: Vec<Vec<(u64, u64, Owner)>>,
    /// The owner that stands for each node.
    owners: Vec<Owner>,
}

impl Ranges {
    pub fn new(mut tables: Vec<RangeTable>, owners: Vec<Owner>) -> Self {
        sort_by(&mut tables, |a, b| a.prefix.cmp(&b.prefix));
        let compact = |range: &KeyRange| (range.numbers().0, range.numbers().1, owners[range.node]);
        let numbers = |table: &RangeTable| match table.by {
            RangeOrder::Number => table.ranges.iter().map(compact).collect(),
            RangeOrder::Bytes => Vec::new(),
        };
        let numbers = tables.iter().map(numbers).collect();
        let mut ranges = Self { tables, parents: Vec::new(), numbers, owners };
        for index in 0..ranges.tables.len() {
            ranges.parents.push(ranges.enclosing(index.checked_sub(1), ranges.tables[index].prefix.as_bytes()));
        }
        ranges
    }

    /// The table with the longest prefix that a key starts with.
    #[inline]
    pub fn table_of(&self, key: &[u8]) -> Option<usize> {
        // Whatever sorts between a prefix and a key that starts with it also starts with it.
        self.enclosing(self.tables.partition_point(|table| table.prefix.as_bytes() <= key).checked_sub(1), key)
    }

    #[inline]
    fn enclosing(&self, nearest: Option<usize>, key: &[u8]) -> Option<usize> {
        core::iter::successors(nearest, |&table| self.parents[table])
            .find(|&table| key.starts_with(self.tables[table].prefix.as_bytes()))
    }

    pub fn owner_of(&self, range: Option<&KeyRange>) -> Owner {
        range.map_or(NO_OWNER, |range| self.owners[range.node])
    }

    pub fn owner(&self, key: &[u8]) -> Owner {
        let Some(index) = self.table_of(key) else { return NO_OWNER };
        let table = &self.tables[index];
        let numbers = &self.numbers[index];
        let rest = &key[table.prefix.len()..];
        match (table.by, leading_number(rest)) {
            (RangeOrder::Bytes, _) => self.owner_of(table.range_at(rest)),
            (RangeOrder::Number, None) => NO_OWNER,
            (RangeOrder::Number, Some(number)) => {
                let range = numbers.get(numbers.partition_point(|&(_, last, _)| last < number));
                range.filter(|&&(first, ..)| first <= number).map_or(NO_OWNER, |&(.., owner)| owner)
            }
        }
    }
}

/// The number that some text starts with, unless it has no digits or is past 2^64 - 1.
#[inline]
fn leading_number(text: &[u8]) -> Option<u64> {
    text.first().filter(|byte| byte.is_ascii_digit())?;
    let mut digits = text.iter().take_while(|byte| byte.is_ascii_digit());
    digits.try_fold(0u64, |number, digit| number.checked_mul(10)?.checked_add((digit - b'0').into()))
}
