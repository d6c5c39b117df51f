//! Finding out, before anything is changed, whether a server lets us run the commands that we need.

use redis::{Cmd, Value, cmd};
use shardroute::{ErrorKind, Result};
use shardroute_core::text;

use crate::{Connection, connection::says};

/// A command's name, and arguments of the right number. It is never run.
pub type Need = (&'static str, &'static str);

/// What hosted services are documented to block.
const HOSTED: &[(&str, &str)] = &[
    ("CLIENT", "Google's Memorystore blocks CLIENT"),
    (
        "CLUSTER",
        "Amazon's ElastiCache and Azure's Cache for Redis block changes to a cluster, and reshard it themselves",
    ),
    ("MIGRATE", "Amazon's ElastiCache and Azure's Cache for Redis block MIGRATE"),
];

/// A server checks that a command exists, and is allowed, as it queues it in a transaction. That is then discarded.
pub fn require_allowed(server: &mut Connection, needs: &[Need]) -> Result<()> {
    let mut blocked = Vec::new();
    if server.call(&cmd("MULTI"))? == Value::Okay {
        for (name, arguments) in needs.iter().filter(|(name, _)| *name != "MULTI") {
            let words: Vec<_> = name.split(' ').chain(arguments.split_whitespace()).collect();
            if let Value::ServerError(error) = server.call(Cmd::new().arg(words))?
                && (error.code() == "NOPERM" || says(&error, "unknown command") || says(&error, "unknown subcommand"))
            {
                blocked.push(*name);
            }
        }
        server.query::<()>(&cmd("DISCARD"))?;
    } else {
        blocked.extend(needs.iter().map(|(name, _)| *name).filter(|&name| name == "MULTI"));
    }
    if blocked.is_empty() {
        return Ok(());
    }
    let hosted = HOSTED.iter().filter(|(command, _)| blocked.iter().any(|name| name.starts_with(command)));
    let hosted: String = hosted.map(|(_, services)| format!(". {services}")).collect();
    let message = format!(
        "it does not let us run {}; check our user's ACL, and any rename-command{hosted}",
        text::list(blocked, "or")
    );
    Err(ErrorKind::Unsafe.error(message).at(server.addr()))
}
