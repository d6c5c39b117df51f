//! Which kernels this processor can run, and the parts that they share.
#![allow(unsafe_code)]

#[cfg(all(feature = "tuned", any(target_arch = "x86_64", target_arch = "aarch64")))]
pub(crate) mod carryless;
#[cfg(all(feature = "tuned", any(target_arch = "x86_64", target_arch = "aarch64")))]
pub(crate) mod fold;
pub(crate) mod offsets;
#[cfg(feature = "tuned")]
pub(crate) mod simd;
#[cfg(test)]
pub(crate) mod testing;
pub(crate) mod words;

/// Runs plain Rust, inlined into `work`, with the widest vectors that the processor has.
#[inline]
pub(crate) fn widest<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(feature = "tuned")]
    return fearless_simd::dispatch!(simd::best(), _simd => work());
    #[cfg(not(feature = "tuned"))]
    work()
}

/// Gives `input` to the carry-less kernel where there is one, and otherwise to its portable twin.
macro_rules! carryless_or {
    ($input:expr, $kernel:expr, $portable:expr) => {{
        #[cfg(all(feature = "tuned", any(target_arch = "x86_64", target_arch = "aarch64")))]
        let answer = $crate::cpu::carryless::Carryless::choose($input, $kernel, $portable);
        #[cfg(not(all(feature = "tuned", any(target_arch = "x86_64", target_arch = "aarch64"))))]
        let answer = $portable($input);
        answer
    }};
}

pub(crate) use carryless_or;
