//! `MOVED`, `ASK` and the other errors of a cluster, and what to do about each.

use alloc::{format, string::String};

use serde::Serialize;

use super::member::UNKNOWN_HOST;
use super::redirect_text::{as_printed, as_sent, target};
use crate::{ErrorKind, Result, Router, address, text::quote};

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
    RedirectRef::parse(reply.as_ref(), host).map(Redirect::from)
}

/// A [`Redirect`] that borrows its host, so that reading one allocates nothing.
///
/// ```
/// use shardroute::cluster::RedirectRef;
///
/// let redirect = RedirectRef::parse(b"MOVED 42 10.0.0.5:7001", None).unwrap();
/// assert_eq!((redirect.host, redirect.port), (Some("10.0.0.5"), Some(7001)));
/// assert!(redirect.retry() && redirect.refresh());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RedirectRef<'a> {
    /// Which error it is.
    pub kind: RedirectKind,
    /// The slot, for `MOVED` and `ASK`.
    pub slot: Option<u16>,
    /// The host to resend to, as in [`Redirect::host`]. With none, resend to wherever the router then says.
    pub host: Option<&'a str>,
    /// The port that the reply names.
    pub port: Option<u16>,
}

impl<'a> RedirectRef<'a> {
    /// Reads the same replies as [`parse_redirect`].
    #[inline]
    pub fn parse(reply: &'a [u8], host: Option<&'a str>) -> Option<Self> {
        let (kind, detail) = as_sent(reply).or_else(|| as_printed(reply))?;
        if !matches!(kind, RedirectKind::Moved | RedirectKind::Ask) {
            return Some(Self { kind, slot: None, host: None, port: None });
        }
        let (slot, named, port) = target(detail)?;
        let host = if named.is_empty() { host.unwrap_or_default() } else { named };
        let is_known = named != UNKNOWN_HOST && port != 0;
        Some(Self { kind, slot: Some(slot.get()), host: is_known.then_some(host), port: Some(port) })
    }

    /// Whether resending can help. Cap the tries: a half-open slot redirects in a circle.
    pub fn retry(&self) -> bool {
        self.kind != RedirectKind::CrossSlot
    }

    /// Whether to send `ASKING` first, on the same connection.
    pub fn asking(&self) -> bool {
        self.kind == RedirectKind::Ask
    }

    /// Whether to wait a little before resending.
    pub fn wait(&self) -> bool {
        matches!(self.kind, RedirectKind::TryAgain | RedirectKind::ClusterDown) || self.leads_nowhere()
    }

    /// Whether to read the topology again soon.
    pub fn refresh(&self) -> bool {
        matches!(self.kind, RedirectKind::Moved | RedirectKind::ClusterDown) || self.leads_nowhere()
    }

    fn leads_nowhere(&self) -> bool {
        self.slot.is_some() && self.host.is_none()
    }
}

impl From<RedirectRef<'_>> for Redirect {
    #[inline]
    fn from(redirect: RedirectRef<'_>) -> Self {
        let RedirectRef { kind, slot, host, port } = redirect;
        Self {
            kind,
            slot,
            addr: host.zip(port).map(|(host, port)| join(host, port)),
            host: host.map(String::from),
            port,
            retry: redirect.retry(),
            asking: redirect.asking(),
            wait: redirect.wait(),
            refresh: redirect.refresh(),
        }
    }
}

#[inline]
fn join(host: &str, port: u16) -> String {
    let mut addr = String::with_capacity(host.len() + ":65535".len());
    addr.push_str(host);
    addr.push(':');
    addr.push_str(itoa::Buffer::new().format(port));
    addr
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
        let scheme = self.scheme().name;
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
            let message =
                format!("{} has no host; give the host that replied when you parse the redirect", quote(addr));
            ErrorKind::InvalidArgument.error(message)
        })
    }
}
