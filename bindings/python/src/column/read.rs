//! The values of one Arrow array, in place.

use std::{hint::select_unpredictable, ops::Range};

use shardroute::{Error, ErrorKind, NO_OWNER, Result};
use shardroute_core::text::quote_bytes;

use super::abi::{Array, Schema};

/// One of the core's batch calls.
pub trait Fill: Fn(&[&[u8]], &mut [i32]) + Sync {}
impl<F: Fn(&[&[u8]], &mut [i32]) + Sync> Fill for F {}

/// Enough keys to fill the SIMD lanes, and few enough to stay in the cache.
const BATCH: usize = 1024;
/// A view of up to this many bytes holds them itself.
const INLINE: usize = 12;

/// How a column's type lays out its values.
pub enum Layout {
    Offsets32,
    Offsets64,
    Views,
    Fixed(usize),
    Nulls,
    /// Indexes of so many bytes, into another array.
    Dictionary(usize, Box<Layout>),
    /// The child at this index in a table.
    Child(usize, Box<Layout>),
}

impl Layout {
    /// For strings or bytes, or a table of one such column, as DuckDB gives.
    pub fn of_keys(schema: &Schema) -> Result<Self> {
        let fixed = |format: &[u8]| str::from_utf8(format.strip_prefix(b"w:")?).ok()?.parse().ok();
        let refuse =
            |found| ErrorKind::InvalidArgument.error(format!("got {found}, expected one string or binary column"));
        if let Some((values, size)) = schema.dictionary().zip(integer_size(schema.format())) {
            return Ok(Self::Dictionary(size, Self::of_keys(values)?.into()));
        }
        Ok(match schema.format() {
            b"u" | b"z" => Self::Offsets32,
            b"U" | b"Z" => Self::Offsets64,
            b"vu" | b"vz" => Self::Views,
            b"n" => Self::Nulls,
            b"+s" => match schema.columns().collect::<Vec<_>>()[..] {
                [(index, column)] => Self::Child(index, Self::of_keys(column)?.into()),
                ref columns => return Err(refuse(format!("a table of {} columns", columns.len()))),
            },
            other => Self::Fixed(fixed(other).ok_or_else(|| refuse(format!("the Arrow type {}", quote_bytes(other))))?),
        })
    }

    /// # Safety
    ///
    /// This is the layout of the array's own schema.
    pub unsafe fn open<'a>(&self, array: &'a Array) -> Result<Column<'a>> {
        // SAFETY: as the caller promises.
        unsafe { self.values(array) }
            .map(|values| Column { rows: array.rows(), validity: array.validity(), values })
            .ok_or_else(damaged)
    }

    /// # Safety
    ///
    /// As for [`open`](Self::open).
    unsafe fn values<'a>(&self, array: &'a Array) -> Option<Values<'a>> {
        let end = array.rows().end;
        // SAFETY: each arm reads the buffers that the Arrow format gives its layout, at the sizes given there.
        unsafe {
            let bytes = |index, size| array.buffer::<1>(index, size).as_flattened();
            Some(match self {
                _ if array.rows().is_empty() => Values::Nulls,
                Self::Offsets32 => {
                    let offsets = array.buffer(1, end + 1);
                    Values::Offsets32(offsets, bytes(2, i32::from_ne_bytes(*offsets.last()?).try_into().ok()?))
                }
                Self::Offsets64 => {
                    let offsets = array.buffer(1, end + 1);
                    Values::Offsets64(offsets, bytes(2, i64::from_ne_bytes(*offsets.last()?).try_into().ok()?))
                }
                Self::Views => {
                    let count = array.buffer_count().checked_sub(3)?;
                    let sizes = array.buffer(count + 2, count).iter().map(|&size| i64::from_ne_bytes(size) as usize);
                    Values::Views(array.buffer(1, end), sizes.zip(2..).map(|(size, at)| bytes(at, size)).collect())
                }
                &Self::Fixed(size) => Values::Fixed(size, bytes(1, end * size)),
                Self::Nulls => Values::Nulls,
                Self::Dictionary(size, values) => {
                    Values::Dictionary(*size, bytes(1, end * size), values.open(array.dictionary()?).ok()?.into())
                }
                Self::Child(index, layout) => {
                    let child = layout.open(array.children().get(*index)?).ok()?;
                    Values::Child(Some(child).filter(|child| end <= child.len())?.into())
                }
            })
        }
    }
}

/// An array whose buffers have been found. Reading it gives `None` where it points outside them.
pub struct Column<'a> {
    /// Which rows of the buffers it covers.
    rows: Range<usize>,
    validity: &'a [u8],
    values: Values<'a>,
}

enum Values<'a> {
    Offsets32(&'a [[u8; 4]], &'a [u8]),
    Offsets64(&'a [[u8; 8]], &'a [u8]),
    Views(&'a [[u8; 16]], Vec<&'a [u8]>),
    Fixed(usize, &'a [u8]),
    Nulls,
    Dictionary(usize, &'a [u8], Box<Column<'a>>),
    Child(Box<Column<'a>>),
}

impl<'a> Column<'a> {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    fn is_null(&self, row: usize) -> bool {
        self.validity.get(row / 8).is_some_and(|bits| bits >> (row % 8) & 1 == 0)
    }

    /// The bytes at an index, or `Some(None)` for a null.
    pub fn get(&self, index: usize) -> Option<Option<&'a [u8]>> {
        let row = self.rows.clone().nth(index)?;
        match &self.values {
            _ if self.is_null(row) => Some(None),
            Values::Offsets32(offsets, data) => between(offsets.get(row..row + 2)?, data).map(Some),
            Values::Offsets64(offsets, data) => between(offsets.get(row..row + 2)?, data).map(Some),
            Values::Views(views, data) => viewed(views.get(row)?, data).map(Some),
            Values::Fixed(size, data) => nth(data, *size, row).map(Some),
            Values::Nulls => Some(None),
            Values::Dictionary(size, indexes, values) => values.get(unsigned(nth(indexes, *size, row)?)? as usize),
            Values::Child(child) => child.get(row),
        }
    }

    /// Appends an answer for each key, and [`NO_OWNER`] for a null.
    pub fn answer(&self, fill: &impl Fill, answers: &mut Vec<i32>) -> Result<()> {
        let start = answers.len();
        answers.resize(start + self.len(), 0);
        self.answer_from(0, fill, &mut answers[start..]).ok_or_else(damaged)
    }

    fn answer_from(&self, first: usize, fill: &impl Fill, answers: &mut [i32]) -> Option<()> {
        let rows = self.rows.start + first..self.rows.start + first + answers.len();
        match &self.values {
            Values::Offsets32(offsets, data) => {
                in_batches(offsets.get(rows.start..)?.windows(2).map(|ends| between(ends, data)), fill, answers)?;
            }
            Values::Offsets64(offsets, data) => {
                in_batches(offsets.get(rows.start..)?.windows(2).map(|ends| between(ends, data)), fill, answers)?;
            }
            Values::Views(views, data) => {
                // A null's view may hold anything.
                let key = |(view, row)| viewed(view, data).or_else(|| self.is_null(row).then_some(&[]));
                in_batches(views.get(rows.clone())?.iter().zip(rows.clone()).map(key), fill, answers)?;
            }
            Values::Fixed(size, data) => in_batches(rows.clone().map(|row| nth(data, *size, row)), fill, answers)?,
            Values::Nulls => answers.fill(NO_OWNER),
            Values::Dictionary(size, indexes, values) if values.len() <= rows.len() => {
                let mut known = Vec::new();
                values.answer(fill, &mut known).ok()?;
                for (row, answer) in rows.clone().zip(&mut *answers).filter(|&(row, _)| !self.is_null(row)) {
                    *answer = *known.get(unsigned(nth(indexes, *size, row)?)? as usize)?;
                }
            }
            // Many small chunks may share one large dictionary, which must not be hashed for each.
            Values::Dictionary(..) => {
                let keys = (first..).take(rows.len()).map(|index| self.get(index)).collect::<Option<Vec<_>>>()?;
                in_batches(keys.iter().map(|key| key.or(Some(&[]))), fill, answers)?;
                keys.iter().zip(&mut *answers).filter(|(key, _)| key.is_none()).for_each(|(_, gap)| *gap = NO_OWNER);
            }
            Values::Child(child) => child.answer_from(rows.start, fill, answers)?,
        }
        if !self.validity.is_empty() {
            rows.zip(answers).filter(|&(row, _)| self.is_null(row)).for_each(|(_, answer)| *answer = NO_OWNER);
        }
        Some(())
    }
}

/// How many bytes an integer of this Arrow type has.
pub fn integer_size(format: &[u8]) -> Option<usize> {
    match format {
        b"c" | b"C" => Some(1),
        b"s" | b"S" => Some(2),
        b"i" | b"I" => Some(4),
        b"l" | b"L" => Some(8),
        _ => None,
    }
}

/// An integer of any size, if it fits.
#[inline]
pub fn unsigned(bytes: &[u8]) -> Option<u64> {
    match *bytes {
        [byte] => Some(byte.into()),
        [a, b] => Some(u16::from_ne_bytes([a, b]).into()),
        [a, b, c, d] => Some(u32::from_ne_bytes([a, b, c, d]).into()),
        _ if bytes.len() == 8 => bytes.try_into().ok().map(u64::from_ne_bytes),
        _ => u128::from_ne_bytes(bytes.try_into().ok()?).try_into().ok(),
    }
}

#[inline]
fn nth(data: &[u8], size: usize, row: usize) -> Option<&[u8]> {
    data.get(row * size..(row + 1) * size)
}

#[inline]
fn between<'a, const N: usize>(ends: &[[u8; N]], data: &'a [u8]) -> Option<&'a [u8]> {
    data.get(unsigned(&ends[0])? as usize..unsigned(&ends[1])? as usize)
}

/// A view is a length, and then the key itself, or else a prefix, a buffer's index and an offset.
#[inline]
fn viewed<'a>(view: &'a [u8; 16], data: &[&'a [u8]]) -> Option<&'a [u8]> {
    let word = |at: usize| u32::from_ne_bytes(view.as_chunks().0[at]) as usize;
    // Real keys fall on both sides of the limit, so a branch would often be guessed wrongly.
    let is_inline = word(0) <= INLINE;
    let (own, none): (&[u8], &[u8]) = (view, &[]);
    let shared = data.get(select_unpredictable(is_inline, 0, word(2))).unwrap_or(&none);
    let buffer = *select_unpredictable(is_inline, &own, shared);
    let start = select_unpredictable(is_inline, 4, word(3));
    buffer.get(start..)?.get(..word(0))
}

fn in_batches<'a>(
    mut keys: impl Iterator<Item = Option<&'a [u8]>>,
    fill: &impl Fill,
    answers: &mut [i32],
) -> Option<()> {
    let mut batch: Vec<&[u8]> = vec![&[]; answers.len().min(BATCH)];
    for answers in answers.chunks_mut(BATCH) {
        let batch = &mut batch[..answers.len()];
        for key in batch.iter_mut() {
            *key = keys.next()??;
        }
        fill(batch, answers);
    }
    Some(())
}

pub fn damaged() -> Error {
    ErrorKind::InvalidArgument.error("got an Arrow array whose offsets or indexes lie outside its data")
}
