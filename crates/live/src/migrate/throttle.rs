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

    /// Counts bytes that have been sent, and returns when they will have been paid for.
    pub fn charge(&self, bytes: u64) -> Instant {
        let now = Instant::now();
        let Some(rate) = self.bytes_a_second else { return now };
        let mut clear_at = lock(&self.clear_at);
        let start = clear_at.max(now.checked_sub(Self::SLACK).unwrap_or(now));
        *clear_at = start + Duration::from_secs_f64(bytes as f64 / rate as f64);
        *clear_at
    }

    /// Waits until bytes that have just been sent are paid for, or the migration is interrupted.
    pub fn pay(&self, bytes: u64, observer: &dyn Observer) {
        let until = self.charge(bytes);
        while let Some(left) = until.checked_duration_since(Instant::now()).filter(|_| !observer.is_interrupted()) {
            thread::sleep(left.min(Self::SLACK));
        }
    }
}
