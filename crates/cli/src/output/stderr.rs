//! Errors, warnings and notes. One that cannot be written is dropped, as there is nowhere left to say so.

use std::{fmt::Display, io::Write};

use anstyle::Style;

use super::{ACCENT, CAUTION, ERROR, escape, flags};

/// What Rust says of a bad number, which clap passes on, and what would work.
const NUMBER_ERRORS: [(&str, &str); 5] = [
    ("invalid digit found in string", "expected a whole number, in digits alone"),
    ("cannot parse integer from empty string", "expected a whole number"),
    ("number would be zero for non-zero type", "expected 1 or more"),
    ("number too large to fit in target type", "expected a smaller number"),
    ("invalid float literal", "expected a number"),
];

pub fn error(message: impl Display) {
    say(ERROR, "error", message);
}

pub fn warning(message: impl Display) {
    say(CAUTION, "warning", message);
}

pub fn warnings(messages: impl IntoIterator<Item = impl Display>) {
    messages.into_iter().for_each(|message| warning(flags::in_note(&message.to_string())));
}

pub fn note(message: impl Display) {
    say(ACCENT, "note", message);
}

/// Leaves the line open for the answer.
pub fn ask(question: &str) {
    _ = write!(anstream::stderr(), "{question} ");
}

/// Prints clap's text, which has several lines.
pub fn usage_error(text: &str) {
    let mut lines = text.strip_prefix("error: ").unwrap_or(text).lines();
    let reword = |line: String, (rust, plain): &(&str, &str)| line.replace(rust, plain);
    error(NUMBER_ERRORS.iter().fold(lines.next().unwrap_or_default().into(), reword));
    lines.for_each(|line| _ = writeln!(anstream::stderr(), "{}", escape::prose(line)));
}

fn say(colour: Style, label: &str, message: impl Display) {
    let style = colour.bold();
    let line = format!("{style}{label}:{style:#} {}\n", escape::prose(&message.to_string()));
    _ = anstream::stderr().write_all(line.as_bytes());
}
