//! Which kernels this processor can run, and the parts that they share.

#[cfg(all(feature = "tuned", any(target_arch = "x86_64", target_arch = "aarch64")))]
pub(crate) mod carryless;
#[cfg(all(feature = "tuned", any(target_arch = "x86_64", target_arch = "aarch64")))]
pub(crate) mod fold;
#[cfg(feature = "tuned")]
pub(crate) mod simd;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(feature = "tuned")]
pub(crate) mod words;
