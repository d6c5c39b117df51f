//! `--html FILE`

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use shardroute::{ErrorKind, Result};
use shardroute_core::text::quote;
use shardroute_report::Report;

use super::file::replace;
use crate::input::source::Source;

/// How the body of every report opens, and how far into the page that can be.
const REPORT_MARK: &[u8] = b"<body><div class=\"shardroute ";
const MARK_WITHIN: u64 = 64 << 10;

/// The argument of a command that can draw its result.
#[derive(clap::Args)]
pub struct HtmlArgs {
    /// Also draw the result, as one self-contained web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl HtmlArgs {
    /// Draws the page, names its inputs on it, and saves it, if one was asked for.
    pub fn save<'a>(
        &self,
        topologies: impl IntoIterator<Item = &'a Source>,
        workloads: &[String],
        draw: impl FnOnce() -> Result<Report>,
    ) -> Result<()> {
        let Some(path) = &self.html else { return Ok(()) };
        let refuse = |problem: &str| {
            ErrorKind::InvalidArgument.error(format!("{} {problem}", quote(&path.to_string_lossy()))).at("--html")
        };
        if path.as_os_str() == "-" {
            return Err(refuse("is not a file; expected a name such as report.html"));
        }
        // `diff old.yml --html new.yml --add x` is an easy slip, and must not cost the user a topology.
        if !is_named_as_page(path) && holds_other(path).map_err(|error| refuse(&format!("cannot be read: {error}")))? {
            return Err(refuse("holds something that is not a report; expected a new file, or one named .html"));
        }
        let topologies: Vec<_> = topologies.into_iter().map(Source::label).collect();
        let report = draw()?.read_from(&topologies.join(" → ")).counted_from(&workloads.join(", "));
        replace(path, report.page().as_bytes()).map_err(|error| refuse(&format!("cannot be written: {error}")))
    }
}

fn is_named_as_page(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("html"))
}

/// Whether there is a file here with anything in it but one of our reports.
fn holds_other(path: &Path) -> io::Result<bool> {
    if !path.is_file() {
        return Ok(false);
    }
    let mut start = Vec::new();
    File::open(path)?.take(MARK_WITHIN).read_to_end(&mut start)?;
    let is_report = start.starts_with(b"<!doctype html>") && memchr::memmem::find(&start, REPORT_MARK).is_some();
    Ok(!start.is_empty() && !is_report)
}
