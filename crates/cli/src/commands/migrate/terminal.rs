//! A migration's notes and progress on standard error, and Ctrl-C.

use std::{
    io::{self, IsTerminal},
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use shardroute::{ErrorKind, Result, units};
use shardroute_live::migrate::{Observer, Progress};
use signal_hook::{consts, flag};

use crate::{
    output::{counted, grouped, stderr},
    status::Status,
};

const BAR_STEPS: u64 = 1000;
/// Work that ends sooner than this shows no progress, and a time left is not estimated from less.
const QUIET: Duration = Duration::from_millis(500);
/// How often a line is printed, where there is no terminal for a bar.
const LINE_EVERY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Terminal {
    interrupted: Arc<AtomicBool>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    notes: Vec<String>,
    warnings: Vec<String>,
    bar: Option<ProgressBar>,
    /// What is being done, and when it was first reported.
    activity: Option<(Progress, Instant)>,
    last_line: Option<Instant>,
}

impl Terminal {
    /// What has been noted so far.
    pub fn notes(&self) -> Vec<String> {
        self.state().notes.clone()
    }

    pub fn warnings(&self) -> Vec<String> {
        self.state().warnings.clone()
    }

    /// Turns the first Ctrl-C into a request to stop. A second one ends the program at once.
    pub fn catch_interrupts(&self) -> Result<()> {
        for signal in [consts::SIGINT, consts::SIGTERM] {
            flag::register_conditional_shutdown(signal, Status::StoppedPartWay as i32, self.interrupted.clone())
                .and_then(|_| flag::register(signal, self.interrupted.clone()))
                .map_err(|error| ErrorKind::Io.error(format!("cannot catch Ctrl-C: {error}")))?;
        }
        Ok(())
    }

    /// Clears the bar away once the work is done.
    pub fn showing_progress<T>(&self, work: impl FnOnce() -> T) -> T {
        let result = work();
        let mut state = self.state();
        state.bar.take().inspect(|bar| bar.finish_and_clear());
        state.activity = None;
        result
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics under this lock")
    }

    fn above_the_bar(&self, say: impl FnOnce()) {
        match &self.state().bar {
            Some(bar) => bar.suspend(say),
            None => say(),
        }
    }
}

impl Observer for Terminal {
    fn note(&self, text: &str) {
        self.state().notes.push(text.into());
        self.above_the_bar(|| stderr::note(text));
    }

    fn warn(&self, text: &str) {
        self.state().warnings.push(text.into());
        self.above_the_bar(|| stderr::warning(text));
    }

    fn progress(&self, progress: &Progress) {
        let mut state = self.state();
        state.activity.take_if(|(first, _)| first.activity != progress.activity);
        let (first, started) = *state.activity.get_or_insert((*progress, Instant::now()));
        if started.elapsed() < QUIET {
            return;
        }
        let line = describe(progress, &first, started.elapsed().as_secs_f64());
        if io::stderr().is_terminal() {
            let bar = state.bar.get_or_insert_with(new_bar);
            bar.set_position((progress.share.or(progress.lag.map(|_| 1.0)).unwrap_or(0.0) * BAR_STEPS as f64) as u64);
            bar.set_message(line);
        } else if state.last_line.is_none_or(|last| last.elapsed() >= LINE_EVERY) {
            state.last_line = Some(Instant::now());
            stderr::note(line);
        }
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:24.cyan} {wide_msg}").expect("the template is valid");
    ProgressBar::with_draw_target(Some(BAR_STEPS), ProgressDrawTarget::stderr()).with_style(style)
}

/// Rates are taken over the `seconds` since the `first` report.
fn describe(now: &Progress, first: &Progress, seconds: f64) -> String {
    if let Some(lag) = now.lag {
        return format!("{}: {lag}", now.activity);
    }
    let mut parts = Vec::new();
    parts.extend(now.slots.map(|(done, all)| format!("{} of {}", grouped(done), counted(all, "slot"))));
    parts.push(counted(now.keys, "key"));
    if now.bytes > 0 {
        parts.push(format!("{}/s", units::bytes((now.bytes.saturating_sub(first.bytes) as f64 / seconds) as u64)));
    }
    let Some(share) = now.share else { return format!("{}: {}", now.activity, parts.join(", ")) };
    let gained = share - first.share.unwrap_or(0.0);
    if gained > 0.0 && share < 1.0 {
        parts.push(format!("about {} left", units::duration((seconds * (1.0 - share) / gained).ceil())));
    }
    format!("{} {:.0}%: {}", now.activity, (share * 100.0).floor(), parts.join(", "))
}
