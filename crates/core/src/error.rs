//! The one error type, and the lasting codes that every language reports.

use alloc::{boxed::Box, format, string::String, vec::Vec};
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
        Error(Box::new(Detail {
            kind: self,
            message: message.into(),
            location: None,
            is_at_option: false,
            options: &[],
            node: None,
            fault: None,
        }))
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
    /// Whether the last part of `location` is the name of an option.
    is_at_option: bool,
    /// The options that `message` may name, in backticks.
    options: &'static [&'static str],
    node: Option<usize>,
    fault: Option<ServerFault>,
}

/// A failure of a server that callers treat differently from other [`ErrorKind::Io`] errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ServerFault {
    /// It does not speak Redis's protocol.
    NotResp,
    /// It is still loading its data.
    Loading,
    /// It did not answer in time, as when it has stalled.
    TimedOut,
    /// Nothing listens at its address, as when its process has ended.
    Refused,
    /// It closed the connection.
    Closed,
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
        self.0.is_at_option = false;
        self
    }

    /// Sets the location to an option of the call, given by its field name, such as `max_moved`.
    pub fn at_option(self, field: &str) -> Self {
        let mut error = self.at(field);
        error.0.is_at_option = true;
        error
    }

    /// Declares which names in the message are options of the call. The message has each in backticks.
    pub fn mentioning(mut self, fields: &'static [&'static str]) -> Self {
        self.0.options = fields;
        self
    }

    /// Rewrites the name of each option in a front end's own spelling.
    ///
    /// ```
    /// let error = shardroute::ErrorKind::InvalidArgument.error("it needs `hit_rate`").mentioning(&["hit_rate"]);
    /// let error = error.at_option("qps").spell_options(str::to_uppercase);
    /// assert_eq!(error.to_string(), "QPS: it needs `HIT_RATE`");
    /// ```
    pub fn spell_options(mut self, spell: impl Fn(&str) -> String) -> Self {
        let detail = &mut *self.0;
        detail.message = spell_options(&detail.message, detail.options, &spell);
        if let Some(location) = detail.location.as_mut().filter(|_| detail.is_at_option) {
            let field = location.split_off(location.rfind(' ').map_or(0, |space| space + 1));
            location.push_str(&spell(&field));
        }
        detail.is_at_option = false;
        self
    }

    /// How the server failed, where that makes a difference to the caller.
    #[doc(hidden)]
    pub fn fault(&self) -> Option<ServerFault> {
        self.0.fault
    }

    /// Records how the server failed.
    #[doc(hidden)]
    pub fn with_fault(mut self, fault: Option<ServerFault>) -> Self {
        self.0.fault = fault;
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
    pub fn within(mut self, outer: impl fmt::Display) -> Self {
        let location = match self.location() {
            Some(inner) => format!("{outer}: {inner}"),
            None => format!("{outer}"),
        };
        self.0.location = Some(location);
        self
    }
}

/// Respells the options that a note, a warning or a piece of advice can mention.
pub fn spell_note(note: &str, spell: impl Fn(&str) -> String) -> String {
    spell_options(note, &["whole_load", "replace", "host", "by", "max_memory"], spell)
}

/// Respells these options wherever a text has one in backticks, alone or with a value as in `load_format=csv`.
fn spell_options(text: &str, fields: &[&str], spell: impl Fn(&str) -> String) -> String {
    let is_option = |quoted: &str| quoted.split('=').next().is_some_and(|name| fields.contains(&name));
    let pieces = text.split('`').map(|piece| if is_option(piece) { spell(piece) } else { piece.into() });
    pieces.collect::<Vec<_>>().join("`")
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
