//! How many different keys there are among the rows: exact at first, and then from a sample.
//!
//! The sample is the keys whose hashes start with `level` zero bits, at the lowest level where they fit. So it is the
//! same in whatever order or parts the rows come, and it sees every row of each key in it.

use alloc::{vec, vec::Vec};

use hashbrown::{HashSet, HashTable};
use serde::{Deserialize, Serialize};

use super::{
    chance::{Lumps, Unit},
    heavy::Counter,
    partial::as_hex,
};

const CAPACITY: usize = 200_000;
/// A counter with this many rows is a better witness of its key's repeats than the sample is.
const MANY_ROWS: u64 = 64;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Packed", into = "Packed")]
pub(super) struct Distinct {
    level: u8,
    sample: HashTable<Sampled>,
}

#[derive(Clone, Copy, Debug)]
struct Sampled {
    hash: u64,
    bin: u32,
    unit: Unit,
    /// Rows after the first, as far as this can count.
    repeats: u16,
}

/// The table takes its own bits from the top of a hash, where ours are zero.
fn spread(hash: u64) -> u64 {
    hash.rotate_left(32)
}

impl Distinct {
    #[inline]
    pub fn add(&mut self, hash: u64, bin: u32, unit: Unit) {
        if hash.leading_zeros() >= self.level.into() {
            self.insert(Sampled { hash, bin, unit, repeats: 0 });
        }
    }

    fn insert(&mut self, key: Sampled) {
        match self.sample.find_mut(spread(key.hash), |held| held.hash == key.hash) {
            Some(held) => held.repeats = held.repeats.saturating_add(key.repeats).saturating_add(1),
            None => _ = self.sample.insert_unique(spread(key.hash), key, |held| spread(held.hash)),
        }
        while self.sample.len() > CAPACITY {
            self.rise_to(self.level + 1);
        }
    }

    fn rise_to(&mut self, level: u8) {
        self.level = level;
        self.sample.retain(|key| key.hash.leading_zeros() >= level.into());
    }

    pub fn merge(&mut self, other: &Self) {
        self.rise_to(self.level.max(other.level));
        for key in &other.sample {
            if key.hash.leading_zeros() >= self.level.into() {
                self.insert(*key);
            }
        }
    }

    /// How far the count may be from the truth, as a share of it, at 95% confidence. 0 if it is exact.
    pub fn margin(&self) -> f64 {
        if self.level == 0 { 0.0 } else { 1.96 / libm::sqrt(self.sample.len().max(1) as f64) }
    }

    /// The different keys in each bin, given its rows, and counters of the heaviest keys.
    pub fn count(&self, rows: &[u64], heavy: &[Counter]) -> Vec<u64> {
        let scale = 1 << self.level;
        let (sampled, _) = self.spread_over(rows.len());
        // Where few keys repeat, it is far more exact to take the repeats off the rows than to scale the sample up.
        let few_repeat = self.sample.iter().filter(|key| key.repeats > 0).count() * 100 < self.sample.len();
        let mut unrepeated = rows.to_vec();
        let mut witnessed = HashSet::new();
        let mut take_off =
            |bin: u32, repeats| unrepeated[bin as usize] = unrepeated[bin as usize].saturating_sub(repeats);
        for counter in heavy.iter().filter(|counter| counter.rows >= MANY_ROWS) {
            witnessed.insert(counter.hash);
            take_off(counter.bin, counter.rows - 1);
        }
        for key in self.sample.iter().filter(|key| key.repeats > 0 && !witnessed.contains(&key.hash)) {
            take_off(key.bin, u64::from(key.repeats).saturating_mul(scale));
        }
        let in_bin = |bin: usize| {
            let scaled = sampled[bin].saturating_mul(scale);
            let tolerance = 6.0 * libm::sqrt(scaled.max(unrepeated[bin]) as f64 * (scale - 1) as f64);
            let agrees = unrepeated[bin].abs_diff(scaled) as f64 <= tolerance;
            if few_repeat && agrees { unrepeated[bin] } else { scaled }.max(1).min(rows[bin])
        };
        (0..rows.len()).map(in_bin).collect()
    }

    /// The sample's keys in each bin, and the lumps that those with an owner come in.
    pub fn spread_over(&self, bins: usize) -> (Vec<u64>, Lumps) {
        let mut keys = vec![0; bins];
        let mut lumps = Lumps::default();
        for key in &self.sample {
            keys[key.bin as usize] += 1;
            lumps.add(key.unit, u64::from(key.bin as usize + 1 < bins));
        }
        (keys, lumps)
    }

    pub fn is_sound(&self, bins: usize) -> bool {
        self.level < 64 && self.sample.iter().all(|key| (key.bin as usize) < bins)
    }
}

/// The level, and 16 bytes for each key.
#[derive(Serialize, Deserialize)]
struct Packed(u8, #[serde(with = "as_hex")] Vec<u8>);

impl From<Distinct> for Packed {
    fn from(distinct: Distinct) -> Self {
        let pack = |Sampled { hash, bin, unit, repeats }| {
            u128::from(hash) << 64 | u128::from(bin) << 32 | u128::from(unit.0) << 16 | u128::from(repeats)
        };
        Self(distinct.level, distinct.sample.into_iter().flat_map(|key| pack(key).to_be_bytes()).collect())
    }
}

impl From<Packed> for Distinct {
    fn from(Packed(level, bytes): Packed) -> Self {
        let mut sample = HashTable::with_capacity(bytes.len() / 16);
        for bits in bytes.as_chunks().0.iter().map(|&key| u128::from_be_bytes(key)) {
            let hash = (bits >> 64) as u64;
            let bin = (bits >> 32) as u32;
            let unit = Unit((bits >> 16) as u16);
            let key = Sampled { hash, bin, unit, repeats: bits as u16 };
            sample.insert_unique(spread(hash), key, |held: &Sampled| spread(held.hash));
        }
        Self { level, sample }
    }
}
