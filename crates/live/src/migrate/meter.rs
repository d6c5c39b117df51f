//! The pace of one pass over a pool's keys.

use std::cell::Cell;

use shardroute::Result;

use super::{
    Observer, Progress,
    engine::{Pace, Weight},
    throttle::Throttle,
};

pub(super) struct Meter<'a> {
    /// With none, no progress is shown.
    activity: Option<&'static str>,
    total: Weight,
    done: Cell<Weight>,
    throttle: Throttle,
    observer: &'a dyn Observer,
}

impl<'a> Meter<'a> {
    /// A `total` with no keys is one that is not known.
    pub fn new(activity: &'static str, total: Weight, observer: &'a dyn Observer) -> Self {
        Self { activity: Some(activity), total, ..Self::silent(observer) }
    }

    pub fn silent(observer: &'a dyn Observer) -> Self {
        Self {
            activity: None,
            total: Weight::default(),
            done: Cell::default(),
            throttle: Throttle::new(None),
            observer,
        }
    }

    pub fn with_bandwidth(self, bandwidth: Option<u64>) -> Self {
        Self { throttle: Throttle::new(bandwidth), ..self }
    }
}

impl Pace for Meter<'_> {
    fn burst(&self) -> u64 {
        self.throttle.burst()
    }

    fn advance(&self, step: Weight) -> Result<()> {
        let done: Weight = [self.done.get(), step].into_iter().sum();
        self.done.set(done);
        if let Some(activity) = self.activity.filter(|_| step.keys > 0) {
            let share = share(&[(done.keys, self.total.keys), (done.bytes, self.total.bytes)]);
            let Weight { keys, bytes } = done;
            self.observer.progress(&Progress { activity, share, keys, bytes, ..Progress::default() });
        }
        self.throttle.pay(step.bytes, self.observer);
        self.observer.check_interrupt()
    }

    fn charge(&self, bytes: u64) {
        self.throttle.charge(bytes);
    }
}

/// The mean of several counts' shares of their totals, since small keys take time by number and large ones by size.
pub(super) fn share(counts: &[(u64, u64)]) -> Option<f64> {
    let known = counts.iter().filter(|(_, total)| *total > 0);
    let shares: Vec<_> = known.map(|&(done, total)| (done as f64 / total as f64).min(1.0)).collect();
    (!shares.is_empty()).then(|| shares.iter().sum::<f64>() / shares.len() as f64)
}
