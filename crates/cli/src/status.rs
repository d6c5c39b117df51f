//! How a command ends.

use std::{fmt::Display, io};

use shardroute::Error;

use crate::output::{flags, stderr};

/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Success = 0,
    /// The command ran, and found something wrong, such as a key with no owner.
    Finding = 1,
    BadInput = 2,
    StoppedPartWay = 3,
}

impl Status {
    pub fn finding_if(found: bool) -> Self {
        if found { Self::Finding } else { Self::Success }
    }

    /// This status, given how writing the result went. A reader that leaves early does not undo a finding.
    pub fn after(self, written: io::Result<()>) -> Outcome {
        match written {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(self),
        }
    }
}

/// Why a command could not finish.
#[derive(Debug)]
pub enum Failure {
    Input(Error),
    /// Writing the results failed. A failed read is an `Input` that names its source.
    Output(io::Error),
}

impl Failure {
    /// Names the source in an error about the input.
    pub fn within(self, source: impl Display) -> Self {
        match self {
            Self::Input(error) => error.within(source).into(),
            other => other,
        }
    }
}

pub type Outcome<T = Status> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Input(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

/// Reports a failure, if there was one, and gives the exit status.
pub fn conclude(outcome: Outcome) -> Status {
    match outcome {
        Ok(status) => status,
        Err(Failure::Input(error)) => {
            stderr::error(flags::in_error(error));
            Status::BadInput
        }
        // The reader has all that it wants, as under `| head`.
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => Status::Success,
        Err(Failure::Output(error)) => {
            stderr::error(format_args!("cannot write to standard output: {error}"));
            Status::StoppedPartWay
        }
    }
}
