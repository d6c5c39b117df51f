//! `--html FILE`

use std::{fs, path::PathBuf};

use shardroute::{ErrorKind, Result, text::quote};
use shardroute_report::Report;

/// The argument of a command that can draw its result.
#[derive(clap::Args)]
pub struct HtmlArgs {
    /// Also draw the result, as one self-contained web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl HtmlArgs {
    /// Draws the page and saves it, if one was asked for.
    pub fn save(&self, draw: impl FnOnce() -> Result<Report>) -> Result<()> {
        let Some(path) = &self.html else { return Ok(()) };
        let refuse = |problem: &str| {
            ErrorKind::InvalidArgument.error(format!("{} {problem}", quote(&path.to_string_lossy()))).at("--html")
        };
        if path.as_os_str() == "-" {
            return Err(refuse("is not a file; expected a name such as report.html"));
        }
        // `diff old.yml --html new.yml --add x` is an easy slip, and must not cost the user a topology.
        let is_named_as_page =
            path.extension().is_some_and(|end| end.eq_ignore_ascii_case("html") || end.eq_ignore_ascii_case("htm"));
        let holds_other = || {
            path.is_file() && fs::read(path).is_ok_and(|old| !old.is_empty() && !old.starts_with(b"<!doctype html>"))
        };
        if !is_named_as_page && holds_other() {
            return Err(refuse("holds something that is not a web page; expected a new file, or one named .html"));
        }
        fs::write(path, draw()?.page()).map_err(|error| refuse(&format!("cannot be written: {error}")))
    }
}
