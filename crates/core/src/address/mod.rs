//! The parts of an address. Nothing here resolves or normalises a host.

pub mod credentials;
pub(crate) mod redis_url;
pub mod variables;

use core::cmp::Ordering;

/// Splits `host:port` at its last colon, if digits follow it. An IPv6 host may come without brackets.
#[inline]
pub fn split_port(addr: &str) -> Option<(&str, &str)> {
    let (host, port) = addr.split_at(addr.len() - addr.bytes().rev().take_while(u8::is_ascii_digit).count());
    Some((host.strip_suffix(':')?, port)).filter(|_| !port.is_empty())
}

/// The host of `host:port`, or all of an address with no port.
pub fn host(addr: &str) -> &str {
    split_port(addr).map_or(addr, |(host, _)| host)
}

/// Whether a name is a Redis Cluster node's ID.
pub fn is_node_id(name: &str) -> bool {
    name.len() == 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The order that people expect: runs of digits compare as numbers, so `node9` comes before `node10`.
pub fn natural_order(a: &str, b: &str) -> Ordering {
    fn pieces(text: &str) -> impl Iterator<Item = (usize, &[u8])> {
        text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()).map(|piece| {
            let digits = &piece[piece.iter().take_while(|&&byte| byte == b'0').count()..];
            if piece[0].is_ascii_digit() { (digits.len(), digits) } else { (usize::MAX, piece) }
        })
    }
    pieces(a).cmp(pieces(b)).then_with(|| a.cmp(b))
}
