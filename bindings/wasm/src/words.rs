//! Results as a run of 32-bit numbers, which `js/src/words.js` reads in place. Parsing JSON would take far longer
//! than the calls that use this.

use alloc::vec::Vec;

/// Room beyond this many words is given back at the next call.
const KEPT: usize = 4096;

static mut LATEST: Vec<i32> = Vec::new();

fn swap_latest(words: Vec<i32>) -> Vec<i32> {
    // SAFETY: the module has one thread, and nothing else refers to `LATEST`.
    unsafe { (&raw mut LATEST).replace(words) }
}

/// Where a result starts. It lasts until the next one is written.
pub type Written = *const i32;

pub struct Words(Vec<i32>);

pub fn write(fill: impl FnOnce(&mut Words)) -> Written {
    let mut words = Words(swap_latest(Vec::new()));
    words.0.clear();
    words.0.shrink_to(KEPT);
    fill(&mut words);
    let start = words.0.as_ptr();
    swap_latest(words.0);
    start
}

impl Words {
    pub fn push(&mut self, number: usize) {
        self.0.push(number as i32);
    }

    /// A number, or -1.
    pub fn optional(&mut self, number: Option<impl Into<usize>>) {
        self.0.push(number.map_or(-1, |number| number.into() as i32));
    }

    /// How many bytes there are, and then the bytes, four to a word.
    pub fn text(&mut self, bytes: &[u8]) {
        self.push(bytes.len());
        let (whole, rest) = bytes.as_chunks();
        self.0.extend(whole.iter().map(|&word| i32::from_le_bytes(word)));
        self.0.push(rest.iter().rfold(0, |word, &byte| word << 8 | i32::from(byte)));
    }

    /// How many numbers there are, and then each.
    pub fn list(&mut self, numbers: impl IntoIterator<Item = impl Into<usize>>) {
        let count_at = self.0.len();
        self.push(0);
        self.0.extend(numbers.into_iter().map(|number| number.into() as i32));
        self.0[count_at] = (self.0.len() - count_at - 1) as i32;
    }
}
