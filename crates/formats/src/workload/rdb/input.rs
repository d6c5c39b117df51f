//! The numbers and strings that an RDB file is made of.

use alloc::vec::Vec;

use shardroute::limits;

use super::lzf;

/// Why something could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    /// Its end has not arrived yet.
    Incomplete,
    /// What was found in its place.
    Damaged(&'static str),
    /// It starts with this byte, for which we know no record.
    UnknownRecord(u8),
}

/// How a string is stored.
#[derive(Clone, Copy)]
pub(super) enum Stored {
    Plain { length: u64 },
    Integer(i32),
    Lzf { packed: u64, length: u64 },
}

impl Stored {
    /// The bytes that follow its head in the file.
    #[inline]
    pub fn body(self) -> u64 {
        match self {
            Self::Plain { length } | Self::Lzf { packed: length, .. } => length,
            Self::Integer(_) => 0,
        }
    }

    /// The length of its text.
    #[inline]
    pub fn length(self) -> u64 {
        match self {
            Self::Plain { length } | Self::Lzf { length, .. } => length,
            Self::Integer(number) => {
                u64::from(number.unsigned_abs().checked_ilog10().unwrap_or(0)) + 1 + u64::from(number < 0)
            }
        }
    }
}

/// The bytes that have arrived, and are not yet read.
#[derive(Clone, Copy)]
pub(super) struct Input<'a>(pub &'a [u8]);

impl<'a> Input<'a> {
    #[inline]
    pub fn bytes<const N: usize>(&mut self) -> Result<[u8; N], Stop> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or(Stop::Incomplete)?;
        self.0 = rest;
        Ok(*bytes)
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8, Stop> {
        self.bytes().map(|[byte]| byte)
    }

    /// Passes over up to `count` bytes, and says how many of them have yet to arrive.
    #[inline]
    pub fn skip(&mut self, count: u64) -> u64 {
        let here = count.min(self.0.len() as u64);
        self.0 = &self.0[here as usize..];
        count - here
    }

    /// A number of 6, 14, 32 or 64 bits.
    #[inline]
    pub fn length(&mut self) -> Result<u64, Stop> {
        let first = self.byte()?;
        self.length_from(first)
    }

    #[inline(always)]
    fn length_from(&mut self, first: u8) -> Result<u64, Stop> {
        match first {
            ..0x40 => Ok(first.into()),
            0x40..0x80 => Ok(u16::from_be_bytes([first & 0x3F, self.byte()?]).into()),
            0x80 => Ok(u32::from_be_bytes(self.bytes()?).into()),
            0x81 => Ok(u64::from_be_bytes(self.bytes()?)),
            _ => Err(Stop::Damaged("a length in no known form")),
        }
    }

    /// Reads a string as far as its body.
    #[inline(always)]
    pub fn string_head(&mut self) -> Result<Stored, Stop> {
        Ok(match self.byte()? {
            first @ ..0xC0 => Stored::Plain { length: self.length_from(first)? },
            0xC0 => Stored::Integer(i8::from_le_bytes(self.bytes()?).into()),
            0xC1 => Stored::Integer(i16::from_le_bytes(self.bytes()?).into()),
            0xC2 => Stored::Integer(i32::from_le_bytes(self.bytes()?)),
            0xC3 => Stored::Lzf { packed: self.length()?, length: self.length()? },
            _ => return Err(Stop::Damaged("a string in no known form")),
        })
    }

    /// Reads the whole of a string that is to be kept.
    #[inline(always)]
    pub fn string(&mut self) -> Result<Text<'a>, Stop> {
        let stored = self.string_head()?;
        if stored.body().max(stored.length()) > limits::KEY.max as u64 {
            return Err(Stop::Damaged("a key that is longer than any server allows"));
        }
        let body = self.0.split_off(..stored.body() as usize).ok_or(Stop::Incomplete)?;
        Ok(Text { stored, body })
    }
}

/// A whole string, as it is stored.
#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    stored: Stored,
    body: &'a [u8],
}

impl Text<'_> {
    #[inline(always)]
    pub fn append_to(self, out: &mut Vec<u8>) -> Result<(), Stop> {
        match self.stored {
            Stored::Plain { .. } => out.extend_from_slice(self.body),
            Stored::Integer(number) => out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
            Stored::Lzf { length, .. } => lzf::unpack(self.body, length as usize, out)
                .ok_or(Stop::Damaged("a compressed string that does not unpack"))?,
        }
        Ok(())
    }

    pub fn to_vec(self) -> Result<Vec<u8>, Stop> {
        let mut text = Vec::new();
        self.append_to(&mut text).map(|()| text)
    }
}
