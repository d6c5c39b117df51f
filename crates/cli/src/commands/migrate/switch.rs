//! The two ways to switch clients in a live migration: a shell command, or an operator at the terminal.

use std::{
    io::{self, IsTerminal, Read, Seek},
    mem,
    process::ExitStatus,
    sync::{
        Mutex, MutexGuard,
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use shardroute::{ErrorKind, Result, units};
use shardroute_live::migrate::{Observer, Switch};

use super::job::Job;

/// Clients are waiting, so the command's end is noticed promptly.
const POLL: Duration = Duration::from_millis(1);
/// How much of what the command prints is shown.
const MAX_OUTPUT: u64 = 16 << 10;

/// `--switch COMMAND`
pub struct Command(pub String);

impl Switch for Command {
    // The command is never shown, since it may hold a password.
    fn describe(&self) -> String {
        "Once it has caught up, it holds the old servers' writes and runs the --switch command.".into()
    }

    fn is_wanted(&self, _: &dyn Observer) -> bool {
        true
    }

    fn run(&self, limit: Duration, observer: &dyn Observer) -> Result<()> {
        let failed = |problem: String| ErrorKind::Io.error(format!("the --switch command {problem}"));
        // A proxy that the command starts would keep a pipe open for as long as it runs.
        let mut output =
            tempfile::tempfile().map_err(|error| failed(format!("has no file for its output: {error}")))?;
        let status = Job::start(&self.0, &output).and_then(|job| wait_or_kill(job, limit, observer));
        let mut printed = Vec::new();
        _ = output.rewind().and_then(|()| output.take(MAX_OUTPUT).read_to_end(&mut printed));
        String::from_utf8_lossy(&printed).lines().for_each(|line| observer.note(&format!("--switch: {line}")));
        match status {
            Ok(Some(status)) if status.success() => Ok(()),
            Ok(Some(status)) => Err(failed(format!("failed ({status})"))),
            Ok(None) => {
                Err(failed(format!("was killed after {} (see --max-pause)", units::duration(limit.as_secs_f64()))))
            }
            Err(error) => Err(failed(format!("could not be run: {error}"))),
        }
    }

    fn can_try_again(&self) -> bool {
        false
    }
}

/// Returns `None` if it had to be killed.
fn wait_or_kill(mut job: Job, limit: Duration, observer: &dyn Observer) -> io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    let mut is_interrupted = false;
    while started.elapsed() < limit {
        if let Some(status) = job.shell.try_wait()? {
            return job.finish().map(|()| Some(status));
        }
        if observer.is_interrupted() && !mem::replace(&mut is_interrupted, true) {
            observer.warn("waiting for the --switch command to end; a second Ctrl-C kills it part-way");
        }
        thread::sleep(POLL);
    }
    job.kill().map(|()| None)
}

/// Asks at the terminal when to hold writes, and then waits while the operator switches the clients.
#[derive(Default)]
pub struct Operator(Mutex<Dialogue>);

#[derive(Default)]
struct Dialogue {
    /// Started at the first question, since the terminal is read for consent before that.
    lines: Option<Receiver<String>>,
    has_asked: bool,
}

impl Operator {
    fn dialogue(&self) -> MutexGuard<'_, Dialogue> {
        self.0.lock().expect("nothing panics under this lock")
    }
}

impl Dialogue {
    fn lines(&mut self) -> &Receiver<String> {
        self.lines.get_or_insert_with(|| {
            let (sender, receiver) = mpsc::channel();
            thread::spawn(move || io::stdin().lines().map_while(io::Result::ok).try_for_each(|line| sender.send(line)));
            receiver
        })
    }
}

impl Switch for Operator {
    fn describe(&self) -> String {
        match io::stdin().is_terminal() {
            true => {
                "Once it has caught up, it asks you when to hold the old servers' writes and switch the clients.".into()
            }
            false => {
                "With no --switch and no terminal, it never switches them, and follows until it is interrupted.".into()
            }
        }
    }

    fn is_wanted(&self, observer: &dyn Observer) -> bool {
        if !io::stdin().is_terminal() {
            return false;
        }
        let mut dialogue = self.dialogue();
        // A word is asked for, so that an Enter that was pressed during the copy holds no writes.
        let answer = dialogue.lines().try_recv().ok();
        if answer.as_deref().is_some_and(|answer| answer.trim().eq_ignore_ascii_case("hold")) {
            dialogue.has_asked = false;
            return true;
        }
        if answer.is_some() || !dialogue.has_asked {
            observer.note("When you are ready to switch the clients, type `hold` and press Enter. Ctrl-C stops.");
            dialogue.has_asked = true;
        }
        false
    }

    fn run(&self, limit: Duration, observer: &dyn Observer) -> Result<()> {
        let time = units::duration(limit.as_secs_f64());
        observer.note(&format!(
            "Writes are held. Switch every client within {time}, and then type `done` and press Enter."
        ));
        let started = Instant::now();
        let mut dialogue = self.dialogue();
        while started.elapsed() < limit {
            observer.check_interrupt()?;
            match dialogue.lines().recv_timeout(POLL * 10) {
                Ok(answer) if answer.trim().eq_ignore_ascii_case("done") => return Ok(()),
                Ok(_) => {
                    observer.note("Type `done` and press Enter once every client has switched, or Ctrl-C to stop.")
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Err(ErrorKind::Limit.error(format!("the switch was not confirmed within {time} (see --max-pause)")))
    }

    fn can_try_again(&self) -> bool {
        true
    }
}
