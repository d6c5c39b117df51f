//! Finding the reply in what somebody saved or pasted, and telling which form it is in.

use alloc::string::String;

use super::{is_id, is_number};
use crate::text::lines;

/// The words that open the errors which a server can give in place of a topology.
const ERRORS: &[&str] =
    &["ERR", "NOAUTH", "WRONGPASS", "NOPERM", "NOPROTO", "DENIED", "LOADING", "BUSY", "CLUSTERDOWN", "MASTERDOWN"];

#[derive(Clone, Copy)]
pub(super) enum Shape<'a> {
    Nodes,
    CheckReport,
    Refusal(&'a str),
    Resp,
    Json,
    Terminal,
    PipedSlots,
    PipedShards,
}

impl<'a> Shape<'a> {
    /// Goes by how a reply starts, so that one which is cut short still gets its own reader's error.
    pub fn of(body: &'a str) -> Option<Self> {
        let mut lines = lines(body).map(|(_, line)| line);
        let first = lines.next()?;
        let second = lines.find(|line| !line.is_empty());
        let words = first.split_once(' ').unwrap_or((first, ""));
        if let Some(reply) = error_reply(first) {
            return Some(Self::Refusal(reply));
        }
        Some(match words {
            _ if first.strip_prefix(['*', '$', '=']).is_some_and(is_number) => Self::Resp,
            _ if is_json_reply(body.trim_start()) => Self::Json,
            ("1)", _) | ("(empty", "array)" | "list or set)") => Self::Terminal,
            // `CLUSTER NODES` as one string in quotes, which is how some consoles show it.
            (word, rest) if !rest.is_empty() && word.strip_prefix('"').is_some_and(is_id) => Self::Terminal,
            ("slots", slot) if slot.is_empty() || is_number(slot) => Self::PipedShards,
            _ if is_number(first) && second.is_some_and(is_number) => Self::PipedSlots,
            _ => return None,
        })
    }
}

pub(crate) fn error_reply(line: &str) -> Option<&str> {
    let labelled = ["-", "(error) ", "error:", "AUTH failed: "].iter().find_map(|label| line.strip_prefix(label));
    let reply = labelled.unwrap_or(line).trim_matches('"');
    reply.split_once(' ').filter(|(code, _)| ERRORS.contains(code)).map(|_| reply)
}

/// Other programs' lists of objects, such as Codis's, are not ours to read.
fn is_json_reply(body: &str) -> bool {
    let Some(entry) = body.strip_prefix('[').map(str::trim_start) else { return false };
    let inside = entry.get(1..).unwrap_or_default().trim_start();
    let opens_shard = inside.starts_with("\"slots\"") || inside.starts_with("\"nodes\"");
    match entry.bytes().next() {
        Some(b']') => inside.is_empty(),
        Some(b'[') => opens_shard || inside.trim_start_matches('"').starts_with(|c: char| c.is_ascii_digit()),
        Some(b'{') => opens_shard || body.contains("\"replication-offset\""),
        _ => false,
    }
}

/// Whether a line is one that redis-cli, kubectl or ssh writes to standard error beside the reply.
pub(crate) fn is_notice(line: &str) -> bool {
    const STARTS: &[&str] = &[
        "Warning: ",
        "Defaulted container ",
        "Defaulting container name ",
        "Use 'kubectl describe ",
        "Unable to use a TTY",
        "kubectl exec [POD] ",
        "If you don't see a command prompt",
        "All commands and output from this session",
        "Pseudo-terminal will not be allocated",
    ];
    STARTS.iter().any(|start| line.starts_with(start))
        || (line.starts_with("pod \"") && line.contains("\" deleted"))
        || (line.starts_with("Connection to ") && line.ends_with(" closed."))
}

/// Whether a trimmed line is a prompt, a command, a comment or a notice.
pub(super) fn is_prompt(line: &str) -> bool {
    let mut words = line.split_whitespace();
    let is_json = |word: &str| word.starts_with(['{', '"']) || word.starts_with("[[") || word.starts_with("[{");
    let Some(first) = words.next().filter(|word| !is_id(word) && !is_json(word)) else {
        return false;
    };
    let is_marker = first.strip_suffix('#').is_some_and(is_number);
    let is_sign = |word: &str| word.ends_with(['>', '$', '#', '%', '❯']) && word != "=>";
    let names_source = || {
        let lower = line.to_ascii_lowercase();
        ["cluster nodes", "cluster slots", "cluster shards", "nodes.conf"].iter().any(|name| lower.contains(name))
    };
    let is_data = is_marker || line.contains("=>") || error_reply(line).is_some();
    !is_data
        && (line.starts_with('#')
            || is_notice(line)
            || is_sign(first)
            || (first.starts_with('[') && words.clone().any(is_sign))
            || words.next_back().is_some_and(is_sign)
            || names_source())
}

/// How many lines come before the reply, and the reply with no prompt before or after it.
pub(super) fn without_prompts(text: &str) -> (usize, &str) {
    let is_padding = |line: &&str| line.trim().is_empty() || is_prompt(line.trim());
    let start: usize = text.split_inclusive(['\n', '\r']).take_while(is_padding).map(str::len).sum();
    let (head, body) = text.split_at(start);
    // Blank lines at the end stay, since in RESP one may close the last string.
    let mut end = body.len();
    let mut at = body.len();
    for line in body.split_inclusive(['\n', '\r']).rev().take_while(is_padding) {
        at -= line.len();
        if !line.trim().is_empty() {
            end = at;
        }
    }
    (head.matches('\n').count(), &body[..end])
}

/// The text with LF for line ends, and no blanks before them.
pub(super) fn tidy(text: &str) -> String {
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    let mut tidy = String::with_capacity(text.len());
    for line in text.split_inclusive(line_end) {
        tidy.extend([line.trim_end(), if line.ends_with(line_end) { "\n" } else { "" }]);
    }
    tidy
}
