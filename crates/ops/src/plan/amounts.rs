//! The three measures of a workload.

use alloc::format;
use core::{iter::Sum, ops::AddAssign};

use shardroute_core::{
    ErrorKind, Result,
    workload::{Entry, Measure},
};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Amounts {
    pub keys: u64,
    pub bytes: u64,
    pub requests: u64,
}

impl Amounts {
    pub fn of(self, by: Measure) -> u64 {
        [self.keys, self.bytes, self.requests][by as usize]
    }

    /// The measure to balance in a workload with these totals.
    pub fn measure(self, asked: Option<Measure>) -> Result<Measure> {
        let known = [Measure::Bytes, Measure::Requests, Measure::Keys].into_iter().find(|&by| self.of(by) > 0);
        let message = match (asked.or(known), known) {
            (Some(by), _) if self.of(by) == u64::MAX => format!("the workload's {} add up past 2^64", by.name()),
            (Some(by), _) if self.of(by) > 0 => return Ok(by),
            (Some(by), Some(known)) => {
                format!("the workload gives no {}; use one that does, or balance by {}", by.name(), known.name())
            }
            _ => "the workload has no key that this topology routes; expected at least one".into(),
        };
        Err(ErrorKind::InvalidWorkload.error(message))
    }

    /// The best measure that these totals have of how much data there is to move.
    pub fn size(self) -> Option<Measure> {
        [Measure::Bytes, Measure::Keys].into_iter().find(|&by| self.of(by) > 0)
    }
}

impl From<&Entry<'_>> for Amounts {
    fn from(&Entry { keys, bytes, requests, .. }: &Entry<'_>) -> Self {
        Self { keys, bytes, requests }
    }
}

impl AddAssign for Amounts {
    fn add_assign(&mut self, more: Self) {
        self.keys = self.keys.saturating_add(more.keys);
        self.bytes = self.bytes.saturating_add(more.bytes);
        self.requests = self.requests.saturating_add(more.requests);
    }
}

impl Sum for Amounts {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        let mut total = Self::default();
        amounts.for_each(|more| total += more);
        total
    }
}
