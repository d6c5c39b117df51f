//! Picking one pool from a file that holds several.

use alloc::format;

use shardroute::{ErrorKind, Result};
use shardroute_core::text::{self, quote};

/// The index of the pool that the user named, or of the only one.
pub(crate) fn choose(names: &[&str], wanted: Option<&str>) -> Result<usize> {
    let all = |conjunction| text::list(names.iter().map(|name| quote(name)), conjunction);
    let message = match (wanted, names) {
        (None, [_]) => return Ok(0),
        (None, _) => format!("there are {} pools, {}; pick one with `pool`", names.len(), all("and")),
        (Some(wanted), _) => match names.iter().position(|name| *name == wanted) {
            Some(index) => return Ok(index),
            None => format!("there is no pool {}; expected {}", quote(wanted), all("or")),
        },
    };
    Err(ErrorKind::InvalidArgument.error(message).mentioning(&["pool"]))
}

/// Refuses a pool's name for a format that has no pools, as the user may have the wrong file.
pub(crate) fn refuse_choice(wanted: Option<&str>) -> Result<()> {
    let Some(wanted) = wanted else { return Ok(()) };
    let message = format!("got the pool {}, but this is a single topology; leave `pool` out", quote(wanted));
    Err(ErrorKind::InvalidArgument.error(message).mentioning(&["pool"]))
}
