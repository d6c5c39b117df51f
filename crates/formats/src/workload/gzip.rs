//! A gzipped file, unpacked as it arrives.

use alloc::{format, vec, vec::Vec};

use shardroute::{Error, Result};
use zlib_rs::{Inflate, InflateFlush, Status};

use super::{CHUNK, invalid};

pub(super) const MAGIC: &[u8] = b"\x1f\x8b";
/// zlib's way to ask for gzip's header, and the largest window.
const WINDOW_BITS: u8 = 16 + 15;

pub(super) struct Gunzip {
    /// `None` between members. A file has several if it was made by `cat` or `bgzip`.
    member: Option<Inflate>,
    unpacked: Vec<u8>,
}

impl Gunzip {
    pub fn new() -> Self {
        Self { member: None, unpacked: vec![0; CHUNK] }
    }

    /// Calls `each` on all that these bytes unpack to, a chunk at a time.
    pub fn push<E: From<Error>>(
        &mut self,
        mut packed: &[u8],
        mut each: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut has_more_output = false;
        while !packed.is_empty() || has_more_output {
            let member = self.member.get_or_insert_with(|| Inflate::new(true, WINDOW_BITS));
            let read_before = member.total_in();
            let written_before = member.total_out();
            let status = member.decompress(packed, &mut self.unpacked, InflateFlush::NoFlush);
            let written = (member.total_out() - written_before) as usize;
            packed = &packed[(member.total_in() - read_before) as usize..];
            each(&self.unpacked[..written])?;
            let status = status.map_err(|error| {
                let reason = member.error_message().unwrap_or(error.as_str());
                invalid(format!("got a gzip file that is damaged ({reason}); copy it again"))
            })?;
            has_more_output = written == CHUNK && status != Status::StreamEnd;
            if status == Status::StreamEnd {
                self.member = None;
            }
        }
        Ok(())
    }

    pub fn finish(&self) -> Result<()> {
        match self.member {
            Some(_) => Err(invalid("got a gzip file that is cut short; copy it again, or wait until it is written")),
            None => Ok(()),
        }
    }
}
