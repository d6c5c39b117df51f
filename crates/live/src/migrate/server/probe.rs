//! Whether one server can read another's `DUMP` payloads, found out without changing either.

use redis::{Value, cmd};
use shardroute::{Error, ErrorKind, Result};

use crate::{Connection, connection::says};

/// The payload of a small key of this server, unless it has none.
pub fn payload(source: &mut Connection) -> Result<Option<Vec<u8>>> {
    let mut sized = Vec::new();
    for _ in 0..16 {
        let Some(key) = source.query::<Option<Vec<u8>>>(&cmd("RANDOMKEY"))? else { break };
        // In a cluster, a key of an open slot may be redirected.
        if let Value::Int(size) = source.call(cmd("MEMORY").arg("USAGE").arg(&key))? {
            sized.push((size, key));
        }
    }
    sized.sort();
    for (_, key) in sized {
        if let Value::BulkString(payload) = source.call(cmd("DUMP").arg(key))? {
            return Ok(Some(payload));
        }
    }
    Ok(None)
}

/// Refuses a target that cannot read the payload. In a cluster, `tag` must land on a slot that the target owns.
///
/// The key is restored with a deadline long past, which makes the server decode it and store nothing.
pub fn require_readable(target: &mut Connection, tag: &str, payload: &[u8], source: &str) -> Result<()> {
    let key = format!("{tag}shardroute-probe-{}", std::process::id());
    match target.call(cmd("RESTORE").arg(key).arg(1).arg(payload).arg("ABSTTL"))? {
        Value::ServerError(error) if says(&error, "payload") || says(&error, "data format") => {
            Err(unreadable(source, target.addr()))
        }
        Value::ServerError(error) => Err(target.refusal("RESTORE", &error)),
        _ => Ok(()),
    }
}

pub fn unreadable(source: &str, target: &str) -> Error {
    let message =
        format!("it cannot read the payloads of {source}, which runs another or a newer server; match their versions");
    ErrorKind::Unsafe.error(message).at(target)
}
