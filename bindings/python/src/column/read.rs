//! The keys of one Arrow array, in place.

use std::ops::Range;

use shardroute::{Error, ErrorKind, NO_OWNER, Result, text::quote_bytes};

use super::{
    Fill,
    abi::{Array, Schema},
};

/// Enough keys to fill the SIMD lanes, and few enough to stay in the cache.
const BATCH: usize = 256;
/// A view of up to this many bytes holds them itself.
const INLINE: usize = 12;

/// How a column's type lays out its keys.
pub enum Layout {
    Offsets32,
    Offsets64,
    Views,
    Fixed(usize),
    Nulls,
    /// Indexes of so many bytes, into another array.
    Dictionary(usize, Box<Layout>),
    /// A table of one column, as DuckDB gives.
    Table(Box<Layout>),
}

impl Layout {
    pub fn of(schema: &Schema) -> Result<Self> {
        let fixed = |format: &[u8]| str::from_utf8(format.strip_prefix(b"w:")?).ok()?.parse().ok();
        let refuse =
            |found| ErrorKind::InvalidArgument.error(format!("got {found}, expected one string or binary column"));
        Ok(match (schema.format(), schema.dictionary(), schema.children()) {
            (b"c" | b"C", Some(values), _) => Self::Dictionary(1, Self::of(values)?.into()),
            (b"s" | b"S", Some(values), _) => Self::Dictionary(2, Self::of(values)?.into()),
            (b"i" | b"I", Some(values), _) => Self::Dictionary(4, Self::of(values)?.into()),
            (b"l" | b"L", Some(values), _) => Self::Dictionary(8, Self::of(values)?.into()),
            (b"u" | b"z", ..) => Self::Offsets32,
            (b"U" | b"Z", ..) => Self::Offsets64,
            (b"vu" | b"vz", ..) => Self::Views,
            (b"n", ..) => Self::Nulls,
            (b"+s", _, [column]) => Self::Table(Self::of(column)?.into()),
            (b"+s", _, columns) => return Err(refuse(format!("a table of {} columns", columns.len()))),
            (other, ..) => {
                Self::Fixed(fixed(other).ok_or_else(|| refuse(format!("the Arrow type {}", quote_bytes(other))))?)
            }
        })
    }

    /// Appends an answer for each row, and [`NO_OWNER`] for a null.
    ///
    /// # Safety
    ///
    /// This is the layout of the array's own schema.
    pub unsafe fn answer(&self, array: &Array, fill: &impl Fill, answers: &mut Vec<i32>) -> Result<()> {
        let start = answers.len();
        answers.resize(start + array.rows().len(), NO_OWNER);
        // SAFETY: as the caller promises.
        unsafe { self.answer_rows(array, array.rows(), fill, &mut answers[start..]) }.ok_or_else(damaged)
    }

    /// # Safety
    ///
    /// As for [`answer`](Self::answer).
    unsafe fn answer_rows(
        &self,
        array: &Array,
        rows: Range<usize>,
        fill: &impl Fill,
        answers: &mut [i32],
    ) -> Option<()> {
        if rows.is_empty() || rows.end > array.rows().end {
            return rows.is_empty().then_some(());
        }
        let validity = array.validity();
        let is_null = |row: usize| validity.get(row / 8).is_some_and(|bits| bits >> (row % 8) & 1 == 0);
        // SAFETY: each arm reads the buffers that the Arrow format gives its layout, at the sizes given there.
        unsafe {
            match self {
                Self::Offsets32 => by_offsets(array, &rows, |end| i32::from_ne_bytes(end).into(), fill, answers)?,
                Self::Offsets64 => by_offsets(array, &rows, i64::from_ne_bytes, fill, answers)?,
                Self::Views => {
                    let count = array.buffer_count().checked_sub(3)?;
                    let sizes = array.buffer(count + 2, count).iter().map(|&size| i64::from_ne_bytes(size) as usize);
                    let data: Vec<_> =
                        sizes.zip(2..).map(|(size, at)| array.buffer::<1>(at, size).as_flattened()).collect();
                    let views = array.buffer(1, rows.end).get(rows.clone())?.iter().zip(rows.clone());
                    // A null's view may hold anything.
                    in_batches(
                        views.map(|(view, row)| viewed(view, &data).or_else(|| is_null(row).then_some(&[]))),
                        fill,
                        answers,
                    )?;
                }
                &Self::Fixed(size) => {
                    let data = array.buffer::<1>(1, rows.end * size).as_flattened();
                    in_batches(rows.clone().map(|row| data.get(row * size..(row + 1) * size)), fill, answers)?;
                }
                Self::Nulls => {}
                Self::Dictionary(size, values) => {
                    let mut known = Vec::new();
                    values.answer(array.dictionary()?, fill, &mut known).ok()?;
                    let indexes = array.buffer::<1>(1, rows.end * size).as_flattened();
                    for (row, answer) in rows.clone().zip(&mut *answers).filter(|&(row, _)| !is_null(row)) {
                        *answer = *known.get(index(indexes.get(row * size..(row + 1) * size)?)?)?;
                    }
                }
                Self::Table(layout) => {
                    let column = array.children().first()?;
                    let skipped = column.rows().start;
                    layout.answer_rows(column, rows.start + skipped..rows.end + skipped, fill, answers)?;
                }
            }
        }
        if !validity.is_empty() {
            rows.zip(answers).filter(|&(row, _)| is_null(row)).for_each(|(_, answer)| *answer = NO_OWNER);
        }
        Some(())
    }
}

/// # Safety
///
/// The array has offsets of `N` bytes, and then data.
unsafe fn by_offsets<const N: usize>(
    array: &Array,
    rows: &Range<usize>,
    read: impl Fn([u8; N]) -> i64,
    fill: &impl Fill,
    answers: &mut [i32],
) -> Option<()> {
    // SAFETY: there is an offset after the last row.
    let offsets = unsafe { array.buffer(1, rows.end + 1) }.get(rows.start..)?;
    // SAFETY: the data reaches that offset.
    let data = unsafe { array.buffer::<1>(2, read(*offsets.last()?).try_into().ok()?) }.as_flattened();
    in_batches(offsets.windows(2).map(|ends| data.get(read(ends[0]) as usize..read(ends[1]) as usize)), fill, answers)
}

/// A view is a length, and then the key itself, or else a prefix, a buffer's index and an offset.
fn viewed<'a>(view: &'a [u8; 16], data: &[&'a [u8]]) -> Option<&'a [u8]> {
    let word = |at: usize| u32::from_ne_bytes(view.as_chunks().0[at]) as usize;
    if word(0) <= INLINE { view.get(4..4 + word(0)) } else { data.get(word(2))?.get(word(3)..)?.get(..word(0)) }
}

fn index(bytes: &[u8]) -> Option<usize> {
    match *bytes {
        [byte] => Some(byte.into()),
        [a, b] => Some(u16::from_ne_bytes([a, b]).into()),
        [a, b, c, d] => u32::from_ne_bytes([a, b, c, d]).try_into().ok(),
        _ => u64::from_ne_bytes(bytes.try_into().ok()?).try_into().ok(),
    }
}

fn in_batches<'a>(
    mut keys: impl Iterator<Item = Option<&'a [u8]>>,
    fill: &impl Fill,
    answers: &mut [i32],
) -> Option<()> {
    let mut batch: [&[u8]; BATCH] = [&[]; BATCH];
    for answers in answers.chunks_mut(BATCH) {
        let batch = &mut batch[..answers.len()];
        for key in batch.iter_mut() {
            *key = keys.next()??;
        }
        fill(batch, answers);
    }
    Some(())
}

fn damaged() -> Error {
    ErrorKind::InvalidArgument.error("got an Arrow array whose offsets or indexes lie outside its data")
}
