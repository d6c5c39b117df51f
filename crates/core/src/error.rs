//! The one error type, and the lasting codes that every language reports.

use alloc::{boxed::Box, format, string::String};
use core::fmt;

/// A result whose error is ours.
pub type Result<T, E = Error> = core::result::Result<T, E>;

macro_rules! error_kinds {
    ($($(#[$doc:meta])* $kind:ident = $number:literal, $code:literal;)*) => {
        /// What sort of thing went wrong. Numbers and codes never change.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum ErrorKind {
            $($(#[$doc])* $kind = $number,)*
        }

        impl ErrorKind {
            /// Every kind, by number.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// The name that Python and JavaScript give as `code`.
            pub const fn code(self) -> &'static str {
                match self {
                    $(Self::$kind => $code,)*
                }
            }
        }
    };
}

error_kinds! {
    /// An argument of the call itself is wrong.
    InvalidArgument = 1, "invalid_argument";
    /// Text in a known format is malformed.
    Syntax = 2, "syntax";
    /// Text is in no format that we read.
    UnknownFormat = 3, "unknown_format";
    /// A topology breaks its scheme's rules.
    InvalidTopology = 4, "invalid_topology";
    /// The original's behaviour cannot be reproduced, or is not modelled.
    Unsupported = 5, "unsupported";
    /// Input is past a stated limit.
    Limit = 6, "limit";
    /// A name or address picks no node, or several.
    UnknownNode = 7, "unknown_node";
    /// An edit would preview something other than what gets deployed.
    InvalidEdit = 8, "invalid_edit";
    /// A key has no owner, where one is needed.
    Unowned = 9, "unowned";
    /// A file or connection failed.
    Io = 10, "io";
    /// A fault in shardroute itself.
    Internal = 11, "internal";
    /// A command's keys are in different slots, or on different nodes, and it cannot be split.
    CrossSlot = 12, "cross_slot";
    /// A command is not in the table.
    UnknownCommand = 13, "unknown_command";
    /// A command's arguments are malformed, or it cannot be routed.
    InvalidCommand = 14, "invalid_command";
    /// A workload or a list of observations is malformed, or could be read in two ways.
    InvalidWorkload = 15, "invalid_workload";
    /// A plan is malformed, or cannot be made.
    InvalidPlan = 16, "invalid_plan";
    /// Live servers are not in a state in which it is safe to go on.
    Unsafe = 17, "unsafe";
}

impl ErrorKind {
    /// The status that C sees. Zero is success, and no kind has it.
    pub const fn number(self) -> i32 {
        self as i32
    }

    /// An error of this kind.
    pub fn error(self, message: impl Into<String>) -> Error {
        Error(Box::new(Detail { kind: self, message: message.into(), location: None, node: None }))
    }
}

/// Says where the input is wrong, what was found and what would work.
#[derive(Clone, Debug)]
pub struct Error(Box<Detail>);

#[derive(Clone, Debug)]
struct Detail {
    kind: ErrorKind,
    message: String,
    location: Option<String>,
    node: Option<usize>,
}

impl Error {
    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What was found and what would work, without the location.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where in the input: a path such as `nodes[2].weight`, or a line.
    pub fn location(&self) -> Option<&str> {
        self.0.location.as_deref()
    }

    /// The index of the node at fault, so that a reader of another format can point to its own line.
    pub fn node(&self) -> Option<usize> {
        self.0.node
    }

    /// Sets the location.
    pub fn at(mut self, location: impl Into<String>) -> Self {
        self.0.location = Some(location.into());
        self
    }

    /// Sets the location to a line of text, counted from 1.
    pub fn at_line(self, line: usize) -> Self {
        self.at(format!("line {line}"))
    }

    /// Sets the location to a field of a node.
    pub(crate) fn at_node(mut self, index: usize, field: &str) -> Self {
        self.0.node = Some(index);
        self.at(format!("nodes[{index}].{field}"))
    }

    /// Puts the name of the enclosing input, such as a file, in front of the location.
    pub fn within(self, outer: impl fmt::Display) -> Self {
        let location = match self.location() {
            Some(inner) => format!("{outer}: {inner}"),
            None => format!("{outer}"),
        };
        self.at(location)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.location() {
            Some(location) => write!(f, "{location}: {}", self.message()),
            None => f.write_str(self.message()),
        }
    }
}

impl core::error::Error for Error {}
