//! The widest vectors on offer. Without `std`, `fearless_simd` leaves finding that out to its caller.

use fearless_simd::Level;

/// The best level that this processor runs.
#[inline]
pub fn best() -> Level {
    #[cfg(target_arch = "x86_64")]
    if let Some(level) = x86::avx512().or_else(x86::avx2) {
        return level;
    }
    Level::baseline()
}

/// Every level that [`best`] could give on this processor or a lesser one.
#[cfg(test)]
pub fn available() -> impl Iterator<Item = Level> {
    let levels = [Level::baseline()].into_iter();
    #[cfg(target_arch = "x86_64")]
    let levels = levels.chain(x86::avx2()).chain(x86::avx512());
    levels
}

#[cfg(target_arch = "x86_64")]
#[rustfmt::skip::macros(new)]
mod x86 {
    use cpufeatures::new;
    use fearless_simd::{Avx2, Avx512, Level};

    new!(has_avx2, "avx2", "bmi1", "bmi2", "cmpxchg16b", "f16c", "fma", "fxsr", "lzcnt", "movbe", "popcnt", "xsave");
    new!(
        has_avx512, "adx", "aes", "avx512bitalg", "avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512ifma",
        "avx512vbmi", "avx512vbmi2", "avx512vl", "avx512vnni", "avx512vpopcntdq", "bmi1", "bmi2", "cmpxchg16b", "fma",
        "fxsr", "gfni", "lzcnt", "movbe", "pclmulqdq", "popcnt", "rdrand", "rdseed", "sha", "vaes", "vpclmulqdq",
        "xsave", "xsavec", "xsaveopt", "xsaves"
    );

    #[inline]
    pub fn avx2() -> Option<Level> {
        // SAFETY: `has_avx2` checks the whole list that `Avx2::assume_supported` asks for.
        has_avx2::get().then(|| Level::Avx2(unsafe { Avx2::assume_supported() }))
    }

    #[inline]
    pub fn avx512() -> Option<Level> {
        // SAFETY: `has_avx512` checks the whole list that `Avx512::assume_supported` asks for.
        has_avx512::get().then(|| Level::Avx512(unsafe { Avx512::assume_supported() }))
    }
}
