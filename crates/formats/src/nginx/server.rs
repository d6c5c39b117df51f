//! A `server` directive, as `ngx_http_upstream_server` and `ngx_parse_url` read it.
//!
//! What they refuse is pinned by `tests/samples/server-entries.json`.

use alloc::{format, string::String, vec::Vec};
use core::net::{IpAddr, Ipv6Addr};

use shardroute::{Node, State};
use shardroute_core::{
    address,
    text::{expected, quote},
};

const PARAMETERS: [&str; 6] = ["weight", "down", "backup", "max_fails", "fail_timeout", "max_conns"];
/// The longest path that fits a socket's address on Linux.
const PATH_ROOM: usize = 107;

pub(super) const NO_SEMICOLON: &str = "expected `;` at the end of this directive";

pub(super) struct Server {
    pub node: Node,
    pub is_backup: bool,
    pub warnings: Vec<String>,
}

impl Server {
    /// From the words after `server`.
    pub fn read(words: &[String]) -> Result<Self, String> {
        let (addr, parameters) = words.split_first().ok_or("expected `server ADDRESS;`")?;
        if !is_address(addr) {
            let expected = "HOST, HOST:PORT or [IPV6]:PORT with a port from 1 to 65535, or unix:PATH";
            return Err(format!("got the address {}, expected {expected}", quote(addr)));
        }
        let mut server = Self { node: Node::new(addr), is_backup: false, warnings: Vec::new() };
        parameters.iter().try_for_each(|word| server.take(word))?;
        Ok(server)
    }

    fn take(&mut self, word: &str) -> Result<(), String> {
        let (name, value) = word.split_once('=').unwrap_or((word, ""));
        let wrong = |expected| format!("got {}, expected {name}{expected}", quote(word));
        match name {
            "weight" => {
                let weight = number(value).filter(|&weight| weight > 0).ok_or_else(|| wrong("=N, with N 1 or more"))?;
                self.node.weight = Some(weight.into());
            }
            "down" | "backup" if word != name => return Err(wrong(" alone")),
            "down" => self.node.state = State::Down,
            "backup" => self.is_backup = true,
            "max_fails" | "max_conns" => _ = number(value).ok_or_else(|| wrong("=N"))?,
            "fail_timeout" if is_time(value) => {}
            "fail_timeout" => return Err(wrong("=TIME, in whole seconds or larger units, such as 1m30s")),
            "resolve" | "route" | "slow_start" | "drain" | "service" => {
                self.warnings
                    .push(format!("nginx 1.22 refuses `{name}`, and its effect in other editions is left out"));
            }
            "server" => return Err(NO_SEMICOLON.into()),
            _ => return Err(format!("{} is not a parameter of `server`; {}", quote(name), expected(name, PARAMETERS))),
        }
        Ok(())
    }

    pub fn has_host_name(&self) -> bool {
        let addr = &self.node.addr;
        socket_path(addr).is_none() && address::host(addr).trim_matches(['[', ']']).parse::<IpAddr>().is_err()
    }
}

fn socket_path(addr: &str) -> Option<&str> {
    addr.split_at_checked(5).filter(|(scheme, _)| scheme.eq_ignore_ascii_case("unix:")).map(|(_, path)| path)
}

fn is_address(addr: &str) -> bool {
    if let Some(path) = socket_path(addr) {
        return (1..=PATH_ROOM).contains(&path.len());
    }
    let (host, port) = address::split_port(addr).unwrap_or((addr, "80"));
    let is_host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(ip) => ip.parse::<Ipv6Addr>().is_ok(),
        None => !host.is_empty() && host.chars().all(|c| c.is_alphanumeric() || "-._".contains(c)),
    };
    is_host && matches!(port.parse::<u16>(), Ok(1..))
}

fn number(text: &str) -> Option<u64> {
    text.parse().ok().filter(|&number| !text.starts_with('+') && number <= i64::MAX as u64)
}

/// Numbers with units, from the largest unit down.
fn is_time(text: &str) -> bool {
    let mut units = "yMwdhms".chars();
    let mut written = text.chars().filter(|&c| !c.is_ascii_digit() && c != ' ');
    text.contains(|c: char| c.is_ascii_digit()) && !text.contains("ms") && written.all(|c| units.any(|unit| unit == c))
}
