//! Lamping and Veach's jump consistent hash.

/// The bucket of a position, below `buckets`.
#[inline]
pub(crate) fn jump(mut state: u64, buckets: usize) -> usize {
    let (mut bucket, mut next) = (0, 0);
    while next < buckets as i64 {
        bucket = next;
        state = state.wrapping_mul(2_862_933_555_777_941_757).wrapping_add(1);
        // Divide, then multiply, as the paper's code does: the other order differs on rare keys, which vectors pin.
        next = ((bucket + 1) as f64 * (2_147_483_648.0 / ((state >> 33) as i64 + 1) as f64)) as i64;
    }
    bucket as usize
}
