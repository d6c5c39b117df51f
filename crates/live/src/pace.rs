//! Keeping the commands that we send to one server within a rate.

use std::{
    num::NonZeroU64,
    thread,
    time::{Duration, Instant},
};

/// The most commands in one round trip, and keys in one reply, so that other clients never wait long.
pub(crate) const PAGE: u64 = 500;

pub(crate) struct Pace {
    /// Commands a second.
    rate: u64,
    /// When the next commands may be sent.
    next: Instant,
}

impl Pace {
    pub fn new(rate: NonZeroU64) -> Self {
        Self { rate: rate.get(), next: Instant::now() }
    }

    /// How many commands to send at once. At a low rate, pages are small enough to go ten times a second.
    pub fn page(&self) -> usize {
        (self.rate / 10).clamp(1, PAGE) as usize
    }

    /// Time lost to a slow reply is not made up with a burst.
    pub fn wait_turn(&mut self, commands: usize) {
        thread::sleep(self.next.saturating_duration_since(Instant::now()));
        self.next = Instant::now() + Duration::from_secs_f64(commands as f64 / self.rate as f64);
    }
}
