//! Inputs for comparing a kernel with its plain twin.

use std::vec::Vec;

/// Past every kernel's last change of path, and several MD5 blocks.
const LONGEST: usize = 300;

/// Random bytes, the same on every run.
pub fn random_bytes(len: usize, seed: u64) -> Vec<u8> {
    let mut bytes = std::vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// Calls `check` on random inputs of every length, at every alignment and against both fences.
pub fn for_every_length_and_alignment(mut check: impl FnMut(&[u8])) {
    let mut fenced = Fenced::new();
    for len in (0..=LONGEST).chain([1023, 1024, 4000]) {
        for offset in 0..32 {
            let bytes = random_bytes(len, (len * 32 + offset) as u64);
            check(fenced.after_start(offset, &bytes));
            check(fenced.before_end(offset, &bytes));
        }
    }
}

/// Memory between two pages that cannot be read, so that a kernel which strays outside its input crashes.
pub struct Fenced(&'static mut [u8]);

impl Fenced {
    /// A whole number of pages on every system.
    const SIZE: usize = 1 << 16;

    /// The memory is never given back.
    #[cfg(unix)]
    pub fn new() -> Self {
        use libc::{MAP_ANON, MAP_FAILED, MAP_PRIVATE, PROT_NONE, PROT_READ, PROT_WRITE};
        // SAFETY: the mapping is new, is ours alone and stays mapped. The slice is its middle third, made writable.
        unsafe {
            let all = libc::mmap(core::ptr::null_mut(), 3 * Self::SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
            assert_ne!(all, MAP_FAILED);
            let middle = all.byte_add(Self::SIZE);
            assert_eq!(libc::mprotect(middle, Self::SIZE, PROT_READ | PROT_WRITE), 0);
            Self(core::slice::from_raw_parts_mut(middle.cast(), Self::SIZE))
        }
    }

    /// Without `mmap` there are no fences, and only the answers are checked.
    #[cfg(not(unix))]
    pub fn new() -> Self {
        Self(std::vec![0; Self::SIZE].leak())
    }

    /// A copy of `bytes` that starts `gap` bytes after the first fence.
    pub fn after_start(&mut self, gap: usize, bytes: &[u8]) -> &[u8] {
        let offset = &mut self.0[gap..][..bytes.len()];
        offset.copy_from_slice(bytes);
        offset
    }

    /// A copy of `bytes` that ends `gap` bytes before the second fence.
    pub fn before_end(&mut self, gap: usize, bytes: &[u8]) -> &[u8] {
        self.after_start(Self::SIZE - gap - bytes.len(), bytes)
    }
}
