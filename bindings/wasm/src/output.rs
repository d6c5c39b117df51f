//! Results as a run of 32-bit numbers, which `js/src/output.js` reads in place. Parsing JSON would take far longer
//! than the calls that use this.

use alloc::vec::Vec;

/// Capacity beyond this many numbers is freed at the next call.
const MAX_RETAINED: usize = 4096;

static mut LATEST: Vec<i32> = Vec::new();

fn swap_latest(buffer: Vec<i32>) -> Vec<i32> {
    // SAFETY: the module has one thread, and nothing else refers to `LATEST`.
    unsafe { (&raw mut LATEST).replace(buffer) }
}

/// Where a result starts. It lasts until the next one is written.
pub type OutputPtr = *const i32;

pub struct Output(Vec<i32>);

pub fn write(fill: impl FnOnce(&mut Output)) -> OutputPtr {
    let mut output = Output(swap_latest(Vec::new()));
    output.0.clear();
    output.0.shrink_to(MAX_RETAINED);
    fill(&mut output);
    let start = output.0.as_ptr();
    swap_latest(output.0);
    start
}

impl Output {
    pub fn push(&mut self, number: usize) {
        self.0.push(number as i32);
    }

    pub fn numbers<const COUNT: usize>(&mut self, numbers: [i32; COUNT]) {
        self.0.extend(numbers);
    }

    /// A number, or -1.
    #[cfg(feature = "full")]
    pub fn optional(&mut self, number: Option<impl Into<usize>>) {
        self.0.push(number.map_or(-1, |number| number.into() as i32));
    }

    /// How many bytes there are, and then the bytes, four to a word.
    pub fn text(&mut self, bytes: &[u8]) {
        self.push(bytes.len());
        let (words, tail) = bytes.as_chunks();
        let mut last = [0; 4];
        last[..tail.len()].copy_from_slice(tail);
        self.0.extend(words.iter().map(|&word| i32::from_le_bytes(word)));
        self.0.push(i32::from_le_bytes(last));
    }

    /// How many numbers there are, and then each.
    pub fn list(&mut self, numbers: impl IntoIterator<Item = impl Into<usize>>) {
        let count_index = self.0.len();
        self.push(0);
        self.0.extend(numbers.into_iter().map(|number| number.into() as i32));
        self.0[count_index] = (self.0.len() - count_index - 1) as i32;
    }
}
