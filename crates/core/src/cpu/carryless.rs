//! Carry-less multiplication: PCLMULQDQ on x86-64 and PMULL on AArch64.

use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fearless_simd::{prelude::*, u8x16, u64x2};

/// Sixteen bytes in a register.
pub type Vector = u8x16<arch::Token>;

/// Proof that this processor multiplies without carries.
#[derive(Clone, Copy)]
pub struct Carryless(());

impl Carryless {
    /// The proof, if it holds.
    #[inline(always)]
    pub fn detect() -> Option<Self> {
        (cfg!(target_endian = "little") && arch::supported()).then_some(Self(()))
    }

    /// Gives `input` to `kernel` if the processor can run it, and otherwise to `portable`.
    ///
    /// Detection is out of line so that callers save no registers for it, which shows in a slot's few nanoseconds.
    #[inline(always)]
    pub fn choose<I, R>(input: I, kernel: impl FnOnce(Self, I) -> R, portable: impl FnOnce(I) -> R) -> R {
        static DETECTED: AtomicBool = AtomicBool::new(false);

        #[cold]
        #[inline(never)]
        fn undecided<I, R>(input: I, kernel: impl FnOnce(Carryless, I) -> R, portable: impl FnOnce(I) -> R) -> R {
            let Some(cpu) = Carryless::detect() else { return portable(input) };
            DETECTED.store(true, Relaxed);
            kernel(cpu, input)
        }

        if DETECTED.load(Relaxed) { kernel(Self(()), input) } else { undecided(input, kernel, portable) }
    }

    /// Runs `kernel` with the instructions enabled. It and all that it calls must be `#[inline(always)]` to gain.
    #[inline(always)]
    pub fn enter<R>(self, kernel: impl FnOnce() -> R) -> R {
        // SAFETY: `self` exists only if `arch::supported` does.
        unsafe { arch::enter(kernel) }
    }

    #[inline(always)]
    fn token(self) -> arch::Token {
        // SAFETY: `arch::supported` covers the features that the token asks for.
        unsafe { arch::Token::assume_supported() }
    }

    #[inline(always)]
    pub fn bytes(self, bytes: [u8; 16]) -> Vector {
        u8x16::load_array(self.token(), bytes)
    }

    #[inline(always)]
    pub fn words(self, words: [u64; 2]) -> Vector {
        u64x2::load_array(self.token(), words).bitcast()
    }

    #[inline(always)]
    pub fn to_words(self, vector: Vector) -> [u64; 2] {
        vector.bitcast::<u64x2<_>>().to_array()
    }

    /// The bytes of `vector` at the indexes in `order`, with zero for an index of 0x80.
    #[inline(always)]
    pub fn shuffle(self, vector: Vector, order: [u8; 16]) -> Vector {
        // SAFETY: `self` exists only if `arch::supported` does.
        unsafe { arch::shuffle(vector.into(), self.bytes(order).into()) }.simd_into(self.token())
    }

    /// The product of the first words.
    #[inline(always)]
    pub fn multiply_first(self, a: Vector, b: Vector) -> Vector {
        // SAFETY: `self` exists only if `arch::supported` does.
        unsafe { arch::multiply_first(a.into(), b.into()) }.simd_into(self.token())
    }

    /// The product of the second words.
    #[inline(always)]
    pub fn multiply_second(self, a: Vector, b: Vector) -> Vector {
        // SAFETY: `self` exists only if `arch::supported` does.
        unsafe { arch::multiply_second(a.into(), b.into()) }.simd_into(self.token())
    }
}

#[cfg(target_arch = "x86_64")]
#[rustfmt::skip::macros(new)]
mod arch {
    pub use core::arch::x86_64::_mm_shuffle_epi8 as shuffle;
    use core::arch::x86_64::{__m128i, _mm_clmulepi64_si128};

    use cpufeatures::new;
    pub use fearless_simd::Avx2 as Token;

    new!(
        features, "avx2", "bmi1", "bmi2", "cmpxchg16b", "f16c", "fma", "fxsr", "lzcnt", "movbe", "popcnt", "xsave",
        "pclmulqdq"
    );

    #[inline(always)]
    pub fn supported() -> bool {
        features::get()
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,cmpxchg16b,f16c,fma,fxsr,lzcnt,movbe,popcnt,xsave,pclmulqdq")]
    pub fn enter<R>(kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[inline]
    #[target_feature(enable = "pclmulqdq")]
    pub fn multiply_first(a: __m128i, b: __m128i) -> __m128i {
        _mm_clmulepi64_si128::<0x00>(a, b)
    }

    #[inline]
    #[target_feature(enable = "pclmulqdq")]
    pub fn multiply_second(a: __m128i, b: __m128i) -> __m128i {
        _mm_clmulepi64_si128::<0x11>(a, b)
    }
}

#[cfg(target_arch = "aarch64")]
mod arch {
    pub use core::arch::aarch64::vqtbl1q_u8 as shuffle;
    use core::arch::aarch64::{
        uint8x16_t, vgetq_lane_p64, vmull_high_p64, vmull_p64, vreinterpretq_p64_u8, vreinterpretq_u8_p128,
    };

    pub use fearless_simd::Neon as Token;

    // "aes" stands for NEON, AES and PMULL together.
    cpufeatures::new!(features, "aes");

    #[inline(always)]
    pub fn supported() -> bool {
        features::get()
    }

    #[target_feature(enable = "neon,aes")]
    pub fn enter<R>(kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[inline]
    #[target_feature(enable = "neon,aes")]
    pub fn multiply_first(a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        let a = vreinterpretq_p64_u8(a);
        let b = vreinterpretq_p64_u8(b);
        vreinterpretq_u8_p128(vmull_p64(vgetq_lane_p64::<0>(a), vgetq_lane_p64::<0>(b)))
    }

    #[inline]
    #[target_feature(enable = "neon,aes")]
    pub fn multiply_second(a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
        vreinterpretq_u8_p128(vmull_high_p64(vreinterpretq_p64_u8(a), vreinterpretq_p64_u8(b)))
    }
}

#[cfg(test)]
mod tests {
    /// Were detection to fail, every answer would still be right, and the kernels untested.
    #[test]
    fn detection_agrees_with_the_standard_library() {
        #[cfg(target_arch = "x86_64")]
        let expected = std::is_x86_feature_detected!("avx2")
            && std::is_x86_feature_detected!("bmi2")
            && std::is_x86_feature_detected!("pclmulqdq");
        // cpufeatures asks the kernel on these systems only.
        #[cfg(target_arch = "aarch64")]
        let expected = cfg!(any(target_os = "linux", target_os = "android", target_vendor = "apple"))
            && std::arch::is_aarch64_feature_detected!("pmull");
        assert_eq!(super::Carryless::detect().is_some(), expected);
    }
}
