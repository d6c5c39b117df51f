//! A write buffer for millions of short pieces.

use std::io::{self, Write};

const CAPACITY: usize = 256 << 10;
/// The lengths that are copied as six overlapping words.
const SHORT: std::ops::RangeInclusive<usize> = 8..=48;

/// Like `BufWriter`, whose `memcpy` branches on each key's length: that was a third of `benches/cli`'s time.
pub struct Buffer<W> {
    sink: W,
    bytes: Box<[u8]>,
    len: usize,
}

impl<W: Write> Buffer<W> {
    pub fn new(sink: W) -> Self {
        Self { sink, bytes: vec![0; CAPACITY].into(), len: 0 }
    }

    #[inline(always)]
    pub fn push(&mut self, piece: &[u8]) -> io::Result<()> {
        let room = &mut self.bytes[self.len..];
        if SHORT.contains(&piece.len()) && room.len() >= *SHORT.end() {
            for word in 0..6 {
                let at = (8 * word).min(piece.len() - 8);
                room[at..at + 8].copy_from_slice(&piece[at..at + 8]);
            }
        } else if piece.len() <= room.len() {
            room[..piece.len()].copy_from_slice(piece);
        } else {
            return self.push_past_end(piece);
        }
        self.len += piece.len();
        Ok(())
    }

    #[cold]
    fn push_past_end(&mut self, piece: &[u8]) -> io::Result<()> {
        self.flush()?;
        self.sink.write_all(piece)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.sink.write_all(&self.bytes[..std::mem::take(&mut self.len)])?;
        self.sink.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_of_any_length_come_out_whole_and_in_order() {
        let mut rng = fastrand::Rng::with_seed(1);
        let lengths = (0..70).cycle().take(40_000).chain([CAPACITY, 9, 2 * CAPACITY + 1, 9]);
        let pieces: Vec<Vec<u8>> = lengths.map(|len| (0..len).map(|_| rng.u8(..)).collect()).collect();
        let mut buffer = Buffer::new(Vec::new());
        pieces.iter().for_each(|piece| buffer.push(piece).unwrap());
        buffer.flush().unwrap();
        assert!(buffer.sink == pieces.concat());
    }
}
