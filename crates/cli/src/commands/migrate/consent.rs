//! Checking a step of a plan, asking, and then taking it.

use std::{
    io::{self, IsTerminal, Write},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use shardroute::{ErrorKind, Result, limits, plan::Plan};
use shardroute_live::migrate::Migration;

use super::{terminal::Terminal, view};
use crate::{
    input::source::Source,
    output::{Output, escape, json, stderr},
    status::{Outcome, Status},
};

const KEEP_ALIVE: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub struct StepArgs {
    /// A plan file, from `shardroute plan --json`. Use - for standard input
    plan: Source,
    /// Only check the plan against the servers, and say what would be done
    #[arg(long)]
    dry_run: bool,
    /// Do not ask for confirmation
    #[arg(long, short)]
    yes: bool,
    /// Print what was done as JSON
    #[arg(long)]
    json: bool,
}

impl StepArgs {
    /// `verb` is what the step does to a pool's keys.
    pub fn carry_out(
        &self,
        verb: &str,
        out: &mut Output,
        prepare: impl FnOnce(&Plan, &Terminal) -> Result<Migration>,
    ) -> Outcome {
        let plan = self.plan.read(limits::TEXT).and_then(|bytes| parse_plan(&bytes));
        let plan = plan.map_err(|error| error.within(&self.plan))?;
        let can_ask = io::stdin().is_terminal() && self.plan != Source::Stdin;
        if !(self.yes || self.dry_run || can_ask) {
            let message = "there is no terminal to ask on; pass --yes to go ahead, or --dry-run to check";
            return Err(ErrorKind::InvalidArgument.error(message).into());
        }
        let terminal = Terminal::default();
        let mut step = terminal.showing_progress(|| prepare(&plan, &terminal))?;
        if self.dry_run {
            self.write_dry_run(out, &step.describe(), &terminal)?;
            return Ok(Status::Success);
        }
        if self.yes {
            terminal.catch_interrupts()?;
        }
        stderr::note(step.describe());
        if !self.yes {
            require_agreement(&mut step)?;
            terminal.catch_interrupts()?;
        }

        let report = terminal.showing_progress(|| step.run(&terminal));
        let next = report.next.as_deref().unwrap_or_default();
        match &report.stopped {
            Some(reason) => stderr::error(format!("stopped: {reason}. {next}").trim_end()),
            None if !next.is_empty() => stderr::note(next),
            None => {}
        }
        let written = if self.json { json::document(out, &report) } else { view::report(out, &report, verb) };
        if report.finished { Status::Success } else { Status::StoppedPartWay }.after(written)
    }

    fn write_dry_run(&self, out: &mut Output, description: &str, terminal: &Terminal) -> io::Result<()> {
        if !self.json {
            return writeln!(out, "{} Nothing was changed.", escape::prose(description));
        }
        let checked = serde_json::json!({"checks": terminal.notes(), "warnings": terminal.warnings(), "description": description});
        json::document(out, &checked)
    }
}

pub fn parse_plan(bytes: &[u8]) -> Result<Plan> {
    let text = shardroute_formats::decode(bytes)?;
    if !text.trim_start().starts_with(['{', '[']) {
        return Err(ErrorKind::Syntax.error("not JSON, expected a plan as `shardroute plan --json` prints it"));
    }
    Plan::from_json(text)
}

fn require_agreement(step: &mut Migration) -> Outcome<()> {
    stderr::ask("Go ahead? [y/N]");
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(io::stdin().lines().next()));
    let answer = loop {
        match receiver.recv_timeout(KEEP_ALIVE) {
            Err(RecvTimeoutError::Timeout) => step.keep_alive(),
            line => break line.ok().flatten().transpose()?.unwrap_or_default(),
        }
    };
    if ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()) {
        return Ok(());
    }
    Err(ErrorKind::InvalidArgument.error("the answer was not yes, so nothing was changed").into())
}
