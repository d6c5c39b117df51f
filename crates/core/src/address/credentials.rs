//! Passwords inside addresses, as in `redis://:secret@host:6379` or `tcp://host:6379?auth=secret`.

use alloc::{borrow::Cow, string::String, vec::Vec};
use core::ops::Range;

use crate::address::{split_port, variables::is_reference};

/// What is shown in place of credentials.
pub const MASK: &str = "***";

/// How the name of a secret parameter ends, as in `sentinel_password`.
const SECRET_NAMES: [&str; 8] = ["password", "passwd", "passphrase", "pass", "pwd", "auth", "secret", "token"];
/// What comes before a parameter, in a URL or a connection string.
const SEPARATORS: [char; 6] = ['?', '&', ',', ';', ' ', '\t'];

/// An address with [`MASK`] for its user and passwords, if it has any. Its other parameters stay.
///
/// ```
/// use shardroute_core::address::credentials::hide;
///
/// assert_eq!(hide("redis://:secret@host:6379/0"), "redis://***@host:6379/0");
/// assert_eq!(hide("tcp://host:6379?auth=secret&database=1"), "tcp://host:6379?auth=***&database=1");
/// assert_eq!(hide("10.0.0.1:6379@16379"), "10.0.0.1:6379@16379");
/// ```
pub fn hide(addr: &str) -> Cow<'_, str> {
    hide_as(addr, MASK)
}

pub(crate) fn hide_as<'a>(addr: &'a str, mask: &str) -> Cow<'a, str> {
    let is_stand_in = |text: &str| is_mask(text) || is_reference(text.split_once(':').map_or(text, |login| login.1));
    let (mut shown, mut at) = (String::new(), 0);
    for secret in secrets(addr).into_iter().filter(|secret| !is_stand_in(&addr[secret.clone()])) {
        shown.extend([&addr[at..secret.start], mask]);
        at = secret.end;
    }
    if shown.is_empty() { Cow::Borrowed(addr) } else { Cow::Owned(shown + &addr[at..]) }
}

/// Whether a URL holds a password itself, and not only a reference to one.
pub fn has_password(url: &str) -> bool {
    passwords(url).any(|password| !password.is_empty() && !is_reference(password))
}

/// What a URL has in each place for a password. As in redis-py, what stands alone before the `@` is a user.
pub(crate) fn passwords(url: &str) -> impl Iterator<Item = &str> {
    secrets(url).into_iter().map(|secret| {
        let is_login = url[secret.end..].starts_with('@');
        let text = &url[secret];
        if is_login { text.split_once(':').map_or("", |login| login.1) } else { text }
    })
}

/// Whether a node's name is a URL or a connection string, whose credentials are hidden like an address's. Any other
/// name, such as `cache@eu`, is only a name.
///
/// ```
/// use shardroute_core::address::credentials::is_address_like;
///
/// assert!(is_address_like("redis://host:6379") && is_address_like("host:6379,password=secret"));
/// assert!(!is_address_like("cache:1@eu") && !is_address_like("zone=a@eu"));
/// ```
pub fn is_address_like(name: &str) -> bool {
    let mut parameters = name.split(SEPARATORS).filter_map(|piece| piece.split_once('='));
    name.contains("://") || parameters.any(|(parameter, _)| is_secret(parameter))
}

/// The `host:port` in an address, without a URL's scheme, credentials, database or parameters.
///
/// ```
/// use shardroute_core::address::credentials::endpoint;
///
/// assert_eq!(endpoint("redis://:secret@host:6379/0?timeout=1"), "host:6379");
/// assert_eq!(endpoint("password=secret,host:6379"), "host:6379");
/// ```
pub fn endpoint(addr: &str) -> &str {
    let start = user_info(addr).map_or(scheme_length(addr), |user| user.end + 1);
    let piece = addr[start..].split(SEPARATORS).find(|piece| !piece.contains('=')).unwrap_or(addr);
    Some(without_path(piece)).filter(|host| !host.is_empty()).unwrap_or(piece)
}

/// A mask may have a number, which tells apart addresses that differ only in their credentials.
fn is_mask(text: &str) -> bool {
    text.strip_prefix(MASK).is_some_and(is_digits)
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Where the credentials are, in order.
fn secrets(addr: &str) -> Vec<Range<usize>> {
    let mut found = Vec::from_iter(user_info(addr));
    let mut at = found.first().map_or(0, |user| user.end);
    loop {
        if let scheme @ 1.. = scheme_length(&addr[at..]) {
            // Each URL in a list may have a login.
            let login = user_info(first_url(&addr[at..])).map(|user| at + user.start..at + user.end);
            at = login.as_ref().map_or(at + scheme, |login| login.end);
            found.extend(login);
        }
        if let Some((name, value)) = parameter(&addr[at..]) {
            let start = addr.len() - value.len();
            if is_secret(name) {
                at = start + value_length(value, addr[..at].trim_end_matches(' ').chars().next_back());
                found.push(start..at);
            } else if name == "replica" {
                // The command line writes a node's replicas after it, and each is an address of its own.
                let user = user_info(value.split_once("replica=").map_or(value, |(replica, _)| replica));
                at = start + user.as_ref().map_or(0, |user| user.end);
                found.extend(user.map(|user| start + user.start..at));
                continue;
            }
        }
        let Some(separator) = addr[at..].find(SEPARATORS) else { return found };
        at += separator + 1;
    }
}

fn first_url(list: &str) -> &str {
    let end = list.match_indices(SEPARATORS).find(|&(at, _)| scheme_length(&list[at + 1..]) > 0);
    end.map_or(list, |(at, _)| &list[..at])
}

/// The name of the parameter that some text starts with, and all that follows its `=`.
fn parameter(text: &str) -> Option<(&str, &str)> {
    let length = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"_-.[]%".contains(byte)).count();
    let (name, rest) = (length > 0).then(|| text.split_at(length))?;
    let value = rest.trim_start_matches(' ').strip_prefix('=')?;
    Some((name, value.trim_start_matches(' ')))
}

/// PHP's clients write `auth[]` and `ssl[passphrase]`, with the brackets escaped or not.
fn is_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.split(['[', ']', '%']).any(|part| SECRET_NAMES.iter().any(|secret| part.ends_with(secret)))
}

/// A password may hold a separator, so it ends only at one that starts another parameter or a server, and that is of
/// the same kind as what came `before` its name.
fn value_length(value: &str, before: Option<char>) -> usize {
    let quoted = value.strip_prefix(['"', '\'']).and_then(|inside| inside.find(&value[..1])).unwrap_or(0);
    // A run of spaces is one separator.
    let mut separators =
        value.match_indices(SEPARATORS).filter(|&(at, _)| at >= quoted && !value[..=at].ends_with("  "));
    let end = separators.find(|&(at, separator)| {
        let next = value[at + 1..].trim_start_matches(' ');
        let starts_server = || next.split(SEPARATORS).next().is_some_and(|server| split_port(server).is_some());
        match before {
            Some('?' | '&') => separator == "&" && parameter(next).is_some(),
            Some(kind @ (',' | ';')) if !separator.starts_with(kind) => false,
            _ => !["?", "&"].contains(&separator) && (parameter(next).is_some() || starts_server()),
        }
    });
    end.map_or(value.len(), |(at, _)| at)
}

/// The length of `redis://` or the like, and 0 if there is none.
fn scheme_length(addr: &str) -> usize {
    let name = addr.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-._".contains(byte)).count();
    if addr[name..].starts_with("://") { name + "://".len() } else { 0 }
}

/// Where the user and password before an `@` are.
fn user_info(addr: &str) -> Option<Range<usize>> {
    let start = scheme_length(addr);
    let rest = &addr[start..];
    // A leading `x=` is part of the login, as in Base64, unless a secret parameter comes before the `@`. In a URL, the
    // first name does not count as one.
    let head = rest.split('@').next().unwrap_or(rest);
    let names = if start == 0 { head } else { head.split_once(SEPARATORS).map_or("", |(_, more)| more) };
    if parameter(rest).is_some() && has_secret(names) {
        return None;
    }
    let (user, host) = rest[..parameters_start(rest)].rsplit_once('@')?;
    // `CLUSTER NODES` writes the bus port after an `@`, and a socket's path may hold one.
    let is_bus_port = start == 0 && host.split(',').next().is_some_and(is_digits);
    let path = user.strip_prefix("unix:").unwrap_or(user);
    let is_socket = path.is_empty() || (path.starts_with('/') && !path.contains(':'));
    (!is_bus_port && !is_socket).then(|| start..start + user.len())
}

/// Where the parameters start, after which an `@` is part of a value. What looks like a parameter but follows no
/// host is part of a password, as in `:x&auth=1@host`.
fn parameters_start(rest: &str) -> usize {
    // Where the latest host starts, unless this is inside a password.
    let mut server = Some(0);
    for (at, mark) in rest.match_indices(|mark| mark == '@' || SEPARATORS.contains(&mark)) {
        if mark == "@" {
            // It is inside a secret parameter, as in `host,password=x@y`, if a host and no login comes before that.
            let before = rest[..at].rsplit('@').next().and_then(|text| text.split_once(SEPARATORS));
            if before.is_some_and(|(host, more)| is_server(host) && has_secret(more)) {
                return at;
            }
        }
        let ends_server = |text| is_server(text) && (mark == "?" || split_port(without_path(text)).is_some());
        let follows_server = mark != "@" && server.is_some_and(|start| ends_server(&rest[start..at]));
        if follows_server && parameter(rest[at + 1..].trim_start_matches(' ')).is_some() {
            return at;
        }
        server = (mark == "@" || follows_server).then_some(at + 1);
    }
    rest.len()
}

fn has_secret(text: &str) -> bool {
    let mut starts = text.match_indices(SEPARATORS).map(|(at, _)| at + 1).chain([0]);
    starts.any(|at| parameter(&text[at..]).is_some_and(|(name, _)| is_secret(name)))
}

/// Whether this is a host or a socket, and not the start of a `user:password`.
fn is_server(text: &str) -> bool {
    let host = without_path(text);
    match split_port(host) {
        Some((name, _)) => !name.is_empty(),
        None => host.starts_with('[') || !host.contains(':'),
    }
}

fn without_path(text: &str) -> &str {
    text.split('/').next().unwrap_or(text)
}
