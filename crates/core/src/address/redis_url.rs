//! How to reach one database of one Redis server.

use alloc::{format, string::String, vec::Vec};
use core::fmt;

use super::split_port;

pub(crate) const FORMS: &str = "host:port, a socket's path, or a redis://, rediss:// or unix:// URL";

/// It is written as a URL that redis-py reads, with the port and the database spelt out.
#[derive(Clone)]
pub(crate) struct RedisUrl {
    pub is_tls: bool,
    /// The user and the password with their `@`, still percent-encoded, or empty.
    pub login: String,
    /// `host:port`, or a socket's percent-encoded path.
    pub server: String,
    pub db: Option<u64>,
    /// Those other than `db`, as `name=value`.
    pub parameters: Vec<String>,
}

impl RedisUrl {
    /// Reads any of [`FORMS`].
    pub fn parse(text: &str) -> Option<Self> {
        if text.starts_with('/') {
            let path = text.replace('%', "%25").replace('?', "%3F").replace('#', "%23");
            return Self::parse(&format!("unix://{path}"));
        }
        let (scheme, rest) = text.split_once("://").unwrap_or(("redis", text));
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (login, host) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
        let server = match scheme {
            "unix" if host.is_empty() && !path.is_empty() => path.into(),
            "redis" | "rediss" | "valkey" | "valkeys" if path.is_empty() || text.contains("://") => {
                host_and_port(host)?
            }
            _ => return None,
        };
        let parameters = query.split('&').filter(|parameter| !parameter.is_empty());
        let db = database(text);
        Some(Self {
            is_tls: matches!(scheme, "rediss" | "valkeys"),
            login: login.into(),
            server,
            db: if db.is_empty() { None } else { Some(db.parse().ok()?) },
            parameters: parameters.filter(|parameter| !parameter.starts_with("db=")).map(String::from).collect(),
        })
    }

    /// Leaves out each password that is a `${NAME}`.
    pub fn drop_references(&mut self) {
        if let Some((user, _)) = self.login.split_once(":${") {
            self.login = if user.is_empty() { String::new() } else { format!("{user}@") };
        }
        self.parameters.retain(|parameter| !parameter.contains("${"));
    }
}

/// A URL's database as it is written, or nothing. As in redis-py, `db=` in the query comes before the path.
pub(crate) fn database(url: &str) -> &str {
    let (url, query) = url.split_once('?').unwrap_or((url, ""));
    let in_query = query.split('&').find_map(|parameter| parameter.strip_prefix("db="));
    let in_path = || url.splitn(4, '/').nth(3).filter(|_| !url.starts_with("unix:"));
    in_query.or_else(in_path).unwrap_or_default().trim_matches('/')
}

fn host_and_port(text: &str) -> Option<String> {
    let (host, port) = split_port(text).unwrap_or((text, "6379"));
    let port: u16 = port.parse().ok()?;
    let host = host.trim_matches(['[', ']']);
    let is_host = !host.is_empty() && host.chars().all(|each| each.is_alphanumeric() || ".-_:%".contains(each));
    match host.matches(':').count() {
        0 if is_host => Some(format!("{host}:{port}")),
        2.. if is_host => Some(format!("[{host}]:{port}")),
        _ => None,
    }
}

impl fmt::Display for RedisUrl {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { login, server, .. } = self;
        let db = self.db.unwrap_or(0);
        let mut separator = '?';
        if server.starts_with('/') {
            write!(out, "unix://{login}{server}?db={db}")?;
            separator = '&';
        } else {
            write!(out, "{}://{login}{server}/{db}", if self.is_tls { "rediss" } else { "redis" })?;
        }
        if self.parameters.is_empty() { Ok(()) } else { write!(out, "{separator}{}", self.parameters.join("&")) }
    }
}
