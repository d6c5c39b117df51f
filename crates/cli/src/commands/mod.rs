//! The commands. Each file has its arguments, its help, and a `run`.

mod diff;
mod explain;
mod new;
mod route;
mod show;
mod slot;

use crate::{output::Output, status::Outcome};

#[derive(clap::Subcommand)]
pub enum Command {
    Slot(slot::Args),
    Route(route::Args),
    Explain(explain::Args),
    Show(show::Args),
    New(new::Args),
    Diff(diff::Args),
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
        }
    }
}
