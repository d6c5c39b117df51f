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
use shardroute::{ErrorKind, Result, text::percent, units};
use shardroute_live::migrate::{Observer, Progress};
use signal_hook::{consts, flag};

use crate::{
    output::{counted, grouped, stderr},
    status::Status,
};

const BAR_STEPS: u64 = 1000;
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
    bar: Option<ProgressBar>,
    started: Option<Instant>,
    last_line: Option<Instant>,
}

impl Terminal {
    /// What has been noted so far.
    pub fn notes(&self) -> Vec<String> {
        self.state().notes.clone()
    }

    /// Shows progress, and turns the first Ctrl-C into a request to stop. A second one ends the program at once.
    pub fn while_running<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        for signal in [consts::SIGINT, consts::SIGTERM] {
            flag::register_conditional_shutdown(signal, Status::StoppedPartWay as i32, self.interrupted.clone())
                .and_then(|_| flag::register(signal, self.interrupted.clone()))
                .map_err(|error| ErrorKind::Io.error(format!("cannot catch Ctrl-C: {error}")))?;
        }
        let style = ProgressStyle::with_template("{bar:24.cyan} {wide_msg}").expect("the template is valid");
        let bar = || ProgressBar::with_draw_target(Some(BAR_STEPS), ProgressDrawTarget::stderr()).with_style(style);
        self.state().bar = io::stderr().is_terminal().then(bar);
        self.state().started = Some(Instant::now());
        let result = work();
        self.state().bar.take().inspect(|bar| bar.finish_and_clear());
        Ok(result)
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
        self.above_the_bar(|| stderr::warning(text));
    }

    fn progress(&self, progress: &Progress) {
        let mut state = self.state();
        let seconds = state.started.map_or(0.0, |started| started.elapsed().as_secs_f64());
        if let Some(bar) = &state.bar {
            bar.set_position((progress.share * BAR_STEPS as f64) as u64);
            bar.set_message(describe(progress, seconds));
        } else if state.last_line.is_none_or(|last| last.elapsed() >= LINE_EVERY) {
            state.last_line = Some(Instant::now());
            stderr::note(describe(progress, seconds));
        }
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}

fn describe(&Progress { share, slots, keys, bytes }: &Progress, seconds: f64) -> String {
    let slots = slots.map(|(done, all)| format!("{} of {}, ", grouped(done), counted(all, "slot"))).unwrap_or_default();
    let rate = units::bytes((bytes as f64 / seconds.max(0.1)) as u64);
    let left = if share > 0.0 {
        format!(", {} left", units::duration(seconds * (1.0 - share) / share))
    } else {
        String::new()
    };
    format!("{}: {slots}{}, {rate}/s{left}", percent(share), counted(keys, "key"))
}
