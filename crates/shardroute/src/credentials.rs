//! Passwords inside addresses, as in `redis://:secret@host:6379` or `tcp://host:6379?auth=secret`.

use alloc::{borrow::Cow, format};

/// What is shown in place of credentials.
pub const MASK: &str = "***";

const PARAMETERS: [&str; 5] = ["password=", "pass=", "pwd=", "auth=", "auth["];

/// An address with [`MASK`] for its user and password, if it has any.
///
/// ```
/// use shardroute::credentials::hide;
///
/// assert_eq!(hide("redis://:secret@host:6379/0"), "redis://***@host:6379/0");
/// assert_eq!(hide("10.0.0.1:6379@16379"), "10.0.0.1:6379@16379");
/// ```
pub fn hide(addr: &str) -> Cow<'_, str> {
    let (head, tail) = addr.split_at(parameter_value(addr).unwrap_or(addr.len()));
    match (user_info(head), tail) {
        (None, "") => addr.into(),
        (None, _) => format!("{head}{MASK}").into(),
        (Some((scheme, host)), "") => format!("{scheme}{MASK}@{host}").into(),
        (Some((scheme, host)), _) => format!("{scheme}{MASK}@{host}{MASK}").into(),
    }
}

/// Where the value of the first password parameter starts. All that follows is hidden, as a password can hold `&`.
fn parameter_value(addr: &str) -> Option<usize> {
    let bytes = addr.as_bytes();
    let mut starts = (1..bytes.len()).filter(|&at| b"?&,; ".contains(&bytes[at - 1]));
    starts.find_map(|at| {
        let is_here = |name: &&&str| {
            bytes[at..].get(..name.len()).is_some_and(|found| found.eq_ignore_ascii_case(name.as_bytes()))
        };
        PARAMETERS.iter().find(is_here).map(|name| at + name.len())
    })
}

/// What comes before the credentials, and what after their `@`.
fn user_info(addr: &str) -> Option<(&str, &str)> {
    let (head, host) = addr.rsplit_once('@')?;
    let scheme = head.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || b"+-._".contains(&byte)).count();
    if head[scheme..].starts_with("://") {
        return Some((&head[..scheme + "://".len()], host));
    }
    // `CLUSTER NODES` writes the bus port after an `@`.
    let is_bus_port = host.split(',').next().is_some_and(|port| port.bytes().all(|byte| byte.is_ascii_digit()));
    (head.contains(':') && !is_bus_port).then_some(("", host))
}
