//! Lamping and Veach's jump consistent hash.

use super::Owner;
use crate::hash::BATCH;

/// A position on its way up through the buckets.
#[derive(Clone, Copy, Default)]
struct Walk {
    state: u64,
    bucket: u32,
}

impl Walk {
    #[inline(always)]
    fn next(self) -> Self {
        let state = self.state.wrapping_mul(2_862_933_555_777_941_757).wrapping_add(1);
        // Divide, then multiply, as the paper's code does: the other order differs on rare keys, which vectors pin.
        let bucket = (f64::from(self.bucket) + 1.0) * (2_147_483_648.0 / ((state >> 33) as i64 + 1) as f64);
        Self { state, bucket: bucket as u32 }
    }
}

/// The bucket of a position, below `buckets`.
#[inline]
pub(crate) fn jump(position: u64, buckets: usize) -> usize {
    let mut walk = Walk { state: position, bucket: 0 };
    let mut last = 0;
    // Most walks are over within this many steps. Taking them all costs less than guessing where each one ends.
    for _ in 0..=buckets.ilog2() {
        walk = walk.next();
        last = core::hint::select_unpredictable((walk.bucket as usize) < buckets, walk.bucket, last);
    }
    while (walk.bucket as usize) < buckets {
        last = walk.bucket;
        walk = walk.next();
    }
    last as usize
}

/// The owners of up to [`BATCH`] positions. All jump once in each round, so no branch has to guess where one stops.
pub(super) fn jump_each(positions: &[u64], buckets: &[Owner], owners: &mut [Owner]) {
    let mut walks = [(0, Walk::default()); BATCH];
    for (index, (walk, &state)) in walks.iter_mut().zip(positions).enumerate() {
        *walk = (index, Walk { state, bucket: 0 });
    }
    let mut walking = positions.len();
    while walking > 0 {
        for at in 0..core::mem::take(&mut walking) {
            let (index, walk) = walks[at];
            owners[index] = buckets[walk.bucket as usize];
            let next = walk.next();
            walks[walking] = (index, next);
            walking += usize::from((next.bucket as usize) < buckets.len());
        }
    }
}
