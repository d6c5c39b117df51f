//! `MOVED`, `ASK` and the other errors of a cluster, and what to do about each.

use alloc::{format, string::String};

use serde::Serialize;

use super::member::UNKNOWN_HOST;
use crate::{ErrorKind, Result, Router, Slot, address, key::tag, text::quote};

/// A cluster's reason for not running a command, and what to do next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Redirect {
    /// Which error it is.
    pub kind: RedirectKind,
    /// The slot, for `MOVED` and `ASK`.
    pub slot: Option<u16>,
    /// Where to resend, as `host:port`. With none, resend to wherever the router then says.
    pub addr: Option<String>,
    /// The host of `addr`. Empty means the host that replied, where that was not given.
    pub host: Option<String>,
    /// The port that the reply names.
    pub port: Option<u16>,
    /// Whether resending can help. Cap the tries: a half-open slot redirects in a circle.
    pub retry: bool,
    /// Whether to send `ASKING` first, on the same connection.
    pub asking: bool,
    /// Whether to wait a little before resending.
    pub wait: bool,
    /// Whether to read the topology again soon.
    pub refresh: bool,
}

/// The errors that a cluster adds to Redis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum RedirectKind {
    /// Another master owns the slot.
    Moved,
    /// The slot is leaving, and this key is not here.
    Ask,
    /// The slot is open, and only some of the keys are here.
    TryAgain,
    /// The keys are in different slots.
    CrossSlot,
    /// A slot has no owner, or its owner has failed.
    ClusterDown,
}

/// Each kind, with its word on the wire and the class of redis-py's exception, which drops that word.
const KINDS: [(RedirectKind, &str, &str); 5] = [
    (RedirectKind::Moved, "MOVED", "MovedError"),
    (RedirectKind::Ask, "ASK", "AskError"),
    (RedirectKind::TryAgain, "TRYAGAIN", "TryAgainError"),
    (RedirectKind::CrossSlot, "CROSSSLOT", "ClusterCrossSlotError"),
    (RedirectKind::ClusterDown, "CLUSTERDOWN", "ClusterDownError"),
];

/// Reads an error reply, or gives `None` if it is not a well-formed redirect. `host` is the host that replied.
///
/// The reply may be as sent, without its `-` and CRLF, or as a client prints it: after `(error)`, an exception's class
/// or a pipeline's remark, and before a stack trace.
///
/// ```
/// use shardroute::cluster::parse_redirect;
///
/// let redirect = parse_redirect("-ASK 42 :7001\r\n", Some("10.0.0.5")).unwrap();
/// assert_eq!(redirect.addr.as_deref(), Some("10.0.0.5:7001"));
/// assert!(redirect.asking && !redirect.refresh);
/// assert_eq!(parse_redirect("-ERR unknown command", None), None);
/// ```
pub fn parse_redirect(reply: impl AsRef<[u8]>, host: Option<&str>) -> Option<Redirect> {
    parse(reply.as_ref(), host)
}

fn parse(reply: &[u8], host: Option<&str>) -> Option<Redirect> {
    let (kind, detail) = kind_and_detail(core::str::from_utf8(reply).ok()?.trim())?;
    let mut redirect = Redirect {
        kind,
        slot: None,
        addr: None,
        host: None,
        port: None,
        retry: kind != RedirectKind::CrossSlot,
        asking: kind == RedirectKind::Ask,
        wait: matches!(kind, RedirectKind::TryAgain | RedirectKind::ClusterDown),
        refresh: matches!(kind, RedirectKind::Moved | RedirectKind::ClusterDown),
    };
    if matches!(kind, RedirectKind::Moved | RedirectKind::Ask) {
        let (slot, named, port) = target(detail)?;
        redirect.slot = Some(slot.get());
        redirect.port = Some(port);
        if named == UNKNOWN_HOST || port == 0 {
            redirect.wait = true;
            redirect.refresh = true;
        } else {
            let host = if named.is_empty() { host.unwrap_or_default() } else { named };
            let mut addr = String::with_capacity(host.len() + ":65535".len());
            addr.push_str(host);
            addr.push(':');
            addr.push_str(itoa::Buffer::new().format(port));
            redirect.addr = Some(addr);
            redirect.host = Some(host.into());
        }
    }
    Some(redirect)
}

fn kind_and_detail(reply: &str) -> Option<(RedirectKind, &str)> {
    let (word, rest) = first_word(reply.strip_prefix('-').unwrap_or(reply));
    match kind_of_code(word) {
        // Ruby's clients add the server's URL or the exception's class.
        Some(kind) if rest.ends_with(')') => Some((kind, first_words(rest))),
        Some(kind) => Some((kind, rest)),
        None => printed(reply).map(|(kind, detail)| (kind, first_words(detail))),
    }
}

fn kind_of_code(word: &str) -> Option<RedirectKind> {
    KINDS.iter().find(|known| known.1 == word).map(|known| known.0)
}

/// The kind that a label names: redis-py's `MovedError:`, or redis-rs's `Moved:`.
fn kind_of_label(label: &str) -> Option<RedirectKind> {
    let class = label.strip_suffix(':')?.rsplit('.').next()?;
    KINDS.iter().find(|known| known.2 == class || known.1.eq_ignore_ascii_case(class)).map(|known| known.0)
}

/// Finds the reply in a client's own message, where it follows a label.
#[cold]
fn printed(message: &str) -> Option<(RedirectKind, &str)> {
    let mut named = None;
    let mut follows_label = true;
    let mut rest = message;
    while !rest.is_empty() {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "-\"'({".contains(c));
        if let Some(reply) = after_pipeline_remark(rest) {
            rest = reply;
            follows_label = true;
        }
        let (word, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        if let Some(kind) = kind_of_code(word).filter(|_| follows_label) {
            return Some((kind, after));
        }
        if let Some(kind) = named {
            return Some((kind, rest));
        }
        // Another error may repeat a key or an argument, which could spell a redirect.
        if (follows_label && is_other_code(word)) || rest.starts_with("unknown command") {
            return None;
        }
        // JSON has no blank after a field's name.
        let (word, after) = word.find(":\"").map_or((word, after), |colon| rest.split_at(colon + 1));
        named = kind_of_label(word);
        follows_label = word.ends_with(':') || word == "error)" || (word.ends_with("Error") && after.starts_with('('));
        rest = after;
    }
    named.map(|kind| (kind, ""))
}

/// The reply in redis-py's `Command # 1 (GET foo) of pipeline caused error: ...`. Some versions print it as a tuple.
fn after_pipeline_remark(text: &str) -> Option<&str> {
    let (_, reply) = text.strip_prefix("Command # ")?.rsplit_once(" of pipeline caused error: ").unwrap_or(("", ""));
    Some(reply.trim_start_matches(['(', '\'']))
}

/// Whether a word is an error's code, and not a log's level.
fn is_other_code(word: &str) -> bool {
    let is_level = ["ERROR", "WARN", "WARNING", "FATAL", "INFO", "DEBUG"].contains(&word);
    word.len() >= 3 && word.bytes().all(|byte| byte.is_ascii_uppercase()) && !is_level
}

/// The slot and the address, without what a client has put after them.
fn first_words(detail: &str) -> &str {
    let (slot, rest) = first_word(detail);
    let addr = rest.split(|c: char| c.is_whitespace() || c == '"').next().unwrap_or_default();
    let end = (slot.len() + 1 + addr.len()).min(detail.len());
    detail[..end].trim_end_matches(['.', ',', ';', ')', ']', '"', '\''])
}

/// The words are too short for `split_once` to pay for its start.
#[inline]
fn first_word(text: &str) -> (&str, &str) {
    tag::find(b' ', text.as_bytes()).map_or((text, ""), |space| (&text[..space], &text[space + 1..]))
}

fn target(detail: &str) -> Option<(Slot, &str, u16)> {
    let (slot, addr) = Some(first_word(detail)).filter(|(slot, _)| !slot.starts_with('+'))?;
    let (host, port) = address::split_port(addr)?;
    let host = host.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')).unwrap_or(host);
    let is_word = host.bytes().all(|byte| byte.is_ascii_graphic())
        || !host.contains(|c: char| c.is_whitespace() || c.is_control());
    is_word.then_some((Slot::new(slot.parse().ok()?)?, host, port.parse().ok()?))
}

impl Router {
    /// The router after a redirect. `MOVED` gives one slot to its new owner, appended if it is new, and rebuilds
    /// nothing. Any other redirect, and a `MOVED` to an unknown host, gives the same router.
    ///
    /// ```
    /// use shardroute::{Router, cluster::parse_redirect};
    ///
    /// let router = Router::from_json(r#"{"scheme": "redis-cluster", "nodes": [{"addr": "a:1", "slots": [[0, 16383]]}]}"#)?;
    /// let router = router.moved(&parse_redirect("MOVED 12182 b:1", None).unwrap())?;
    /// assert_eq!(router.route("foo").unwrap().addr, "b:1");
    /// # Ok::<(), shardroute::Error>(())
    /// ```
    pub fn moved(&self, redirect: &Redirect) -> Result<Self> {
        let scheme = &self.topology().scheme;
        if !self.is_cluster() {
            return Err(ErrorKind::Unsupported.error(format!("{scheme} has no redirects; only redis-cluster does")));
        }
        match (redirect.kind, redirect.slot, &redirect.addr) {
            (RedirectKind::Moved, Some(slot), Some(addr)) if address::host(addr).is_empty() => {
                self.with_owner(slot, &format!("{}{addr}", self.only_host(addr)?))
            }
            (RedirectKind::Moved, Some(slot), Some(addr)) => self.with_owner(slot, addr),
            _ => Ok(self.clone()),
        }
    }

    /// The host that must have replied, if every node is on the same one.
    fn only_host(&self, addr: &str) -> Result<&str> {
        let mut hosts = self.nodes().iter().map(|node| address::host(&node.addr));
        hosts.next().filter(|first| hosts.all(|host| host == *first)).ok_or_else(|| {
            let message = format!("{} has no host; give the one that replied to `parse_redirect`", quote(addr));
            ErrorKind::InvalidArgument.error(message)
        })
    }
}
