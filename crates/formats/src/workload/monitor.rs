//! A saved `MONITOR` log: `1700000000.123456 [0 10.0.0.1:5000] "get" "user:1"`.
//!
//! No message quotes a line, since any argument could be a secret.

use alloc::{collections::BTreeMap, format, string::String, vec, vec::Vec};
use core::{ops::Range, time::Duration};

use shardroute::{
    Result,
    command::CommandTable,
    limits,
    workload::{Measures, Recording},
};
use shardroute_core::text::{self, quote_bytes};

use super::{Summary, invalid, lines, rows::Rows};

/// How many unknown commands are named.
const MAX_NAMES: usize = 8;
/// Those of ten digits: from 2001 on.
const UNIX_TIMES: Range<u64> = 1_000_000_000..10_000_000_000;

#[derive(Default)]
pub(super) struct Monitor {
    commands: CommandTable,
    /// The number of the line last read.
    line: usize,
    scripted: u64,
    keyless: u64,
    /// Commands whose keys cannot be found, and the names of the first few.
    unknown: u64,
    unknown_names: BTreeMap<String, u64>,
    other_databases: bool,
    cut_short: bool,
    ended: Vec<Recording>,
    current: Recording,
    /// The line of an `OK` that no command has followed yet.
    opened: Option<usize>,
    rows: Rows,
}

impl Monitor {
    /// A row for each key of each command on these lines.
    pub fn read(&mut self, lines: &[u8]) -> Result<&Rows> {
        self.rows.clear();
        let mut decoded = Vec::new();
        let mut ends = vec![0];
        let mut each_line = lines::split(lines).peekable();
        while let Some(line) = each_line.next() {
            self.line += 1;
            let line = line.trim_ascii();
            // With a prefix, it may be one of several logs that a tool has interleaved.
            if matches!(line, b"OK" | b"+OK") && self.ended.len() < limits::NODES.max {
                self.opened = Some(self.line);
            }
            if holds_no_command(line) {
                continue;
            }
            decoded.clear();
            ends.truncate(1);
            match Command::of(line).filter(|command| unquote(command.quoted, &mut decoded, &mut ends).is_some()) {
                Some(Command { time, client, quoted }) => {
                    let args: Vec<_> = ends.array_windows().map(|&[start, end]| &decoded[start..end]).collect();
                    let has_keys = self.take_command(client, &args);
                    self.record(time, client, has_keys.then_some(quoted));
                }
                None if line.contains(&b'\r') || line.contains(&0) => {
                    let message = "got a CR or a NUL inside the line, expected UTF-8 (not UTF-16) with LF or CRLF";
                    return Err(invalid(message).at_line(self.line));
                }
                // Stopping the recording can cut its last line anywhere.
                None if each_line.peek().is_none() && !lines.ends_with(b"\n") => self.cut_short = true,
                None => {
                    let expected = r#"expected a line of MONITOR, such as 1700000000.5 [0 10.0.0.1:5000] "get" "a""#;
                    return Err(invalid(format!("got other text, {expected}; remove it")).at_line(self.line));
                }
            }
        }
        Ok(&self.rows)
    }

    fn record(&mut self, time: Duration, client: &[u8], keyed: Option<&[u8]>) {
        if let Some(line) = self.opened.take() {
            // Recordings that write to one file at once open within moments, and time runs on through them.
            let Recording { first, last, .. } = self.current;
            if time < last.saturating_sub(Duration::from_millis(10)) || time.saturating_sub(first).as_secs() > 0 {
                self.end_recording();
                self.current.line = Some(line);
            }
        }
        let log = &mut self.current;
        log.first = if log.commands == 0 { time } else { log.first.min(time) };
        log.last = log.last.max(time);
        log.commands += 1;
        if let Some(command) = keyed.filter(|_| log.signature.is_none()) {
            let mix = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
            log.signature = Some(client.iter().chain(command).fold(time.as_micros() as u64, mix));
        }
        let port = client.rsplit(|&byte| byte == b':').next().and_then(|port| str::from_utf8(port).ok()?.parse().ok());
        if let Some(port) = port.filter(|&port| port > 0 && log.lowest_port.is_none_or(|lowest| port < lowest)) {
            log.lowest_port = Some(port);
        }
    }

    fn end_recording(&mut self) {
        let log = core::mem::take(&mut self.current);
        if log.line.is_some() || log.signature.is_some() {
            self.ended.push(log);
        }
    }

    /// Says whether the command has keys.
    fn take_command(&mut self, client: &[u8], args: &[&[u8]]) -> bool {
        let Ok(keys) = self.commands.keys(args) else {
            self.unknown += 1;
            let name = quote_bytes(&args[0].to_ascii_uppercase());
            if self.unknown_names.len() < MAX_NAMES || self.unknown_names.contains_key(&name) {
                *self.unknown_names.entry(name).or_default() += 1;
            }
            return false;
        };
        if keys.is_empty() {
            self.keyless += 1;
            return false;
        }
        self.scripted += u64::from(client.ends_with(b" lua"));
        self.other_databases |= !matches!(client, [b'0'] | [b'0', b' ', ..]);
        for position in keys.iter() {
            self.rows.keys.extend_from_slice(args[position]);
            self.rows.close_row(0, 0, 1);
        }
        true
    }

    pub fn summary(mut self) -> Summary {
        if self.current.commands == 0 {
            self.current.line = self.opened;
        }
        self.end_recording();
        let names = text::list(self.unknown_names.iter().map(|(name, count)| format!("{name} ({count})")), "and");
        let notes = [
            (
                self.unknown > 0,
                format!("Commands left out as unknown or malformed: {}, such as {names}.", self.unknown),
            ),
            (self.keyless > 0, format!("Commands left out for having no key: {}.", self.keyless)),
            (self.scripted > 0, format!("Commands run by scripts, counted beside the scripts: {}.", self.scripted)),
            (self.other_databases, "The log uses a database other than 0; all are counted as one.".into()),
            (self.cut_short, format!("Line {} is cut short, and is left out.", self.line)),
        ];
        let notes = notes.into_iter().filter(|note| note.0).map(|note| note.1).collect();
        Summary { measures: Measures::LOG, notes, logs: self.ended, backup: None }
    }
}

/// One command that `MONITOR` has shown.
pub struct MonitorLine {
    /// The database that it ran in.
    pub database: u32,
    /// The address of the client, or `lua` for a script.
    pub client: String,
    /// The command's name and arguments.
    pub args: Vec<Vec<u8>>,
}

impl MonitorLine {
    /// `None` for any other text.
    pub fn parse(line: &[u8]) -> Option<Self> {
        let command = Command::of(line)?;
        let (database, client) = str::from_utf8(command.client).ok()?.split_once(' ')?;
        let mut decoded = Vec::new();
        let mut ends = vec![0];
        unquote(command.quoted, &mut decoded, &mut ends)?;
        let args = ends.array_windows().map(|&[start, end]| decoded[start..end].to_vec()).collect();
        Some(Self { database: database.parse().ok()?, client: client.into(), args })
    }
}

/// The parts of a line that holds a command.
pub(super) struct Command<'a> {
    time: Duration,
    /// The database, and then the client if there is one.
    client: &'a [u8],
    quoted: &'a [u8],
}

impl<'a> Command<'a> {
    /// Anything may come before the time: a line number, a pod's name, or the `+` of a log taken without redis-cli.
    pub fn of(line: &'a [u8]) -> Option<Self> {
        let (head, quoted) = line.split_at(memchr::memchr(b'"', line)?);
        let head = head.strip_suffix(b" ")?;
        let Some(head) = head.strip_suffix(b"]") else { return Self::without_client(head, quoted) };
        let opens_client = |four: &[u8]| matches!(four, [b'0'..=b'9', b' ', b'[', b'0'..=b'9']);
        let (before, client) = head.split_at(head.windows(4).rposition(opens_client)? + 1);
        Some(Self { time: time_at_end(before).unwrap_or_default(), client: &client[b" [".len()..], quoted })
    }

    /// `1700000000.5 "get"` or `1700000000.5 (db 1) "get"`, as old servers write it. Only the time tells it from a key.
    fn without_client(head: &'a [u8], quoted: &'a [u8]) -> Option<Self> {
        let (before, database) = match memchr::memmem::rfind(head, b" (db ") {
            Some(at) => (&head[..at], head[at + b" (db ".len()..].strip_suffix(b")")?),
            None => (head, &b"0"[..]),
        };
        let time = time_at_end(before).filter(|time| UNIX_TIMES.contains(&time.as_secs()))?;
        Some(Self { time, client: database, quoted })
    }
}

/// The seconds, with or without a fraction, that some text ends in.
fn time_at_end(text: &[u8]) -> Option<Duration> {
    let number = text.rsplit(|byte| !byte.is_ascii_digit() && *byte != b'.').next()?;
    Duration::try_from_secs_f64(str::from_utf8(number).ok()?.parse().ok()?).ok()
}

/// Whether a trimmed line is part of a recording but holds no command: it is empty, MONITOR's own reply, or the
/// interrupt that stopped it.
fn holds_no_command(line: &[u8]) -> bool {
    matches!(line, b"" | b"^C") || line.strip_suffix(b"OK").is_some_and(is_line_prefix)
}

/// What tools put before each line: a number, a time, `file:`, `[pod]` or `service |`.
fn is_line_prefix(text: &[u8]) -> bool {
    let text = text.strip_suffix(b"+").unwrap_or(text);
    let ends_like_one =
        matches!(text.trim_ascii_end(), [] | [.., b'|' | b']' | b'0'..=b'9'] | [.., b'0'..=b'9', b'Z' | b':']);
    (ends_like_one || text.ends_with(b":")) && !text.contains(&b'"')
}

/// Undoes Redis's `sdscatrepr` for each argument: appends its bytes, and notes where they end.
fn unquote(mut rest: &[u8], decoded: &mut Vec<u8>, ends: &mut Vec<usize>) -> Option<()> {
    loop {
        rest = rest.strip_prefix(b"\"")?;
        loop {
            let (plain, special) = rest.split_at(memchr::memchr2(b'"', b'\\', rest)?);
            decoded.extend_from_slice(plain);
            let (byte, length) = match *special {
                [b'"', ..] => break rest = &special[1..],
                [_, b'x', high, low, ..] => {
                    ((char::from(high).to_digit(16)? << 4 | char::from(low).to_digit(16)?) as u8, 4)
                }
                [_, letter, ..] => (b"\\\"\n\r\t\x07\x08"[memchr::memchr(letter, b"\\\"nrtab")?], 2),
                _ => return None,
            };
            decoded.push(byte);
            rest = &special[length..];
        }
        ends.push(decoded.len());
        if rest.is_empty() {
            return Some(());
        }
        rest = rest.strip_prefix(b" ")?;
    }
}
