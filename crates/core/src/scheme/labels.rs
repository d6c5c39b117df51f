//! The labels that several schemes give their nodes.

use alloc::{
    format,
    string::{String, ToString},
};

use crate::{Node, Result, address};

/// For a scheme that knows a node only by its index in the list.
pub(super) fn by_index(index: usize, _: &Node) -> Result<String> {
    Ok(index.to_string())
}

/// Its address, exactly as written.
pub(super) fn by_addr(_: usize, node: &Node) -> Result<String> {
    Ok(node.addr.clone())
}

/// Its name, or without one its address.
pub(super) fn by_name(_: usize, node: &Node) -> Result<String> {
    match node.name_or_addr() {
        "" => Err(node.invalid("name", "got an empty name, expected some text, or no name")),
        label => Ok(label.into()),
    }
}

/// `host:port` with a default port and no brackets, or a socket's path.
pub(super) fn host_port(node: &Node, default_port: u16) -> Result<String> {
    if node.addr.starts_with('/') {
        return Ok(node.addr.clone());
    }
    let (host, port) = host_and_port(node)?;
    Ok(format!("{}:{}", host.trim_matches(['[', ']']), port.unwrap_or(default_port)))
}

/// The host as written, and the port if there is one.
pub(super) fn host_and_port(node: &Node) -> Result<(&str, Option<u16>)> {
    let Some((host, port)) = address::split_port(&node.addr) else { return Ok((&node.addr, None)) };
    // An IPv6 host has at least two colons, so this is a client's own `host:port:weight`.
    if host.matches(':').count() == 1 {
        return Err(node.invalid_addr("host:port, with the weight in a field of its own"));
    }
    Ok((host, Some(port.parse().map_err(|_| node.invalid_addr("a port up to 65535"))?)))
}
