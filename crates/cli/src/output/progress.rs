//! Progress through long input, on standard error, and only if that is a terminal.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Work that ends sooner than this shows nothing.
const QUIET: Duration = Duration::from_millis(300);

/// Clears its line when dropped.
pub struct Progress {
    bar: ProgressBar,
    /// When the work began, until the bar is shown.
    quiet_since: Option<Instant>,
}

impl Progress {
    /// Counts bytes, of a total that a pipe does not tell.
    pub fn bytes(total: Option<u64>) -> Self {
        match total {
            Some(_) => Self::new(total, "reading {bar:30.cyan} {decimal_bytes} of {decimal_total_bytes}, {eta} left"),
            None => Self::new(total, "reading {spinner:.cyan} {decimal_bytes}"),
        }
    }

    /// Counts the keys of a live sample or a scan.
    pub fn keys() -> Self {
        Self::new(None, "measuring {spinner:.cyan} {human_pos} keys")
    }

    fn new(total: Option<u64>, template: &str) -> Self {
        let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden()).with_style(style);
        Self { bar, quiet_since: Some(Instant::now()) }
    }

    pub fn advance(&mut self, amount: u64) {
        if self.quiet_since.take_if(|start| start.elapsed() > QUIET).is_some() {
            // This target draws nothing unless it is a terminal.
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.inc(amount);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
