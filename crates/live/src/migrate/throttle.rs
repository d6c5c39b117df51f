//! Keeping under a bandwidth.

use std::{
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use super::{Observer, lock};

/// Shared by every source, since the limit is on the whole migration.
pub(super) struct Throttle {
    bytes_a_second: Option<u64>,
    /// When all that has been sent would have gone, at that rate.
    clear_at: Mutex<Instant>,
}

impl Throttle {
    /// How much unused time may be made up for later.
    const SLACK: Duration = Duration::from_millis(100);

    pub fn new(bytes_a_second: Option<u64>) -> Self {
        Self { bytes_a_second, clear_at: Mutex::new(Instant::now()) }
    }

    /// The most to send at once, so that the rate holds over each tenth of a second.
    pub fn burst(&self) -> u64 {
        self.bytes_a_second.map_or(u64::MAX, |rate| rate.div_ceil(10))
    }

    /// Waits until bytes that have just been sent are paid for, or the migration is interrupted.
    pub fn pay(&self, bytes: u64, observer: &dyn Observer) {
        let Some(rate) = self.bytes_a_second else { return };
        let until = {
            let (mut clear_at, now) = (lock(&self.clear_at), Instant::now());
            *clear_at = clear_at.max(now.checked_sub(Self::SLACK).unwrap_or(now))
                + Duration::from_secs_f64(bytes as f64 / rate as f64);
            *clear_at
        };
        while let Some(left) = until.checked_duration_since(Instant::now()).filter(|_| !observer.is_interrupted()) {
            thread::sleep(left.min(Self::SLACK));
        }
    }
}

/// The longest start of `items` that has at most `most` of them, and weighs at most `bytes`, but never none.
pub(super) fn portion<T>(items: &[T], most: usize, bytes: u64, weigh: impl Fn(&T) -> u64) -> &[T] {
    let mut total = 0u64;
    let fits = |item: &&T| {
        total = total.saturating_add(weigh(item));
        total <= bytes
    };
    &items[..items.iter().take(most).take_while(fits).count().max(1).min(items.len())]
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_portion_keeps_to_both_limits_and_is_never_empty() {
        let size = |most, bytes| super::portion(&[5, 5, 5], most, bytes, |&size| size).len();
        assert_eq!([size(9, 99), size(2, 99), size(9, 10), size(9, 1)], [3, 2, 2, 1]);
    }
}
