//! The commands. Each has its arguments, its help and a `run`, and a `view` if it has much to show.

mod analyze;
mod capacity;
mod check;
mod diff;
mod explain;
mod identify;
mod migrate;
mod new;
mod plan;
mod route;
mod show;
mod slot;
mod split;
mod tag;

use crate::{output::Output, status::Outcome};

#[derive(clap::Subcommand)]
pub enum Command {
    Slot(slot::Args),
    Route(route::Args),
    Explain(explain::Args),
    Show(show::Args),
    New(new::Args),
    Diff(diff::Args),
    Plan(plan::Args),
    Migrate(migrate::Args),
    Verify(migrate::verify::Args),
    Cleanup(migrate::cleanup::Args),
    Check(check::Args),
    Analyze(analyze::Args),
    Identify(identify::Args),
    Split(split::Args),
    Tag(tag::Args),
    Capacity(capacity::Args),
}

impl Command {
    pub fn run(self, out: &mut Output) -> Outcome {
        match self {
            Self::Slot(args) => slot::run(args, out),
            Self::Route(args) => route::run(args, out),
            Self::Explain(args) => explain::run(args, out),
            Self::Show(args) => show::run(args, out),
            Self::New(args) => new::run(args, out),
            Self::Diff(args) => diff::run(args, out),
            Self::Plan(args) => plan::run(args, out),
            Self::Migrate(args) => migrate::run(args, out),
            Self::Verify(args) => migrate::verify::run(args, out),
            Self::Cleanup(args) => migrate::cleanup::run(args, out),
            Self::Check(args) => check::run(args, out),
            Self::Analyze(args) => analyze::run(args, out),
            Self::Identify(args) => identify::run(args, out),
            Self::Split(args) => split::run(args, out),
            Self::Tag(args) => tag::run(args, out),
            Self::Capacity(args) => capacity::run(args, out),
        }
    }
}
