//! Moving one batch of keys from one server to another.
//!
//! The values pass through us, as `DUMP` and `RESTORE`, and not by `MIGRATE`. So the servers need not reach each other,
//! or mean the same thing by an address, and each key gets its own answer. A source's copy is deleted only once the
//! target has acknowledged it, and only if nothing has written to it since it was read.

use redis::{Pipeline, Value, cmd, pipe};
use shardroute::{ErrorKind, Result, text::quote_bytes};

use super::{
    PoolMode, PoolOptions,
    compare::{Dump, Pair},
    decide::{Settlement, settle},
    servers::Server,
};
use crate::Connection;

#[derive(Debug, Default)]
pub(super) struct Transferred<'a> {
    /// The keys that were written to the target, or deleted from the source.
    pub keys: u64,
    pub bytes: u64,
    pub conflicts: Vec<&'a [u8]>,
    /// Whether a key changed on the way, so that the batch has to be tried again.
    pub disturbed: bool,
}

pub(super) fn transfer<'a>(
    source: &mut Server,
    target: &mut Server,
    keys: &[&'a [u8]],
    options: &PoolOptions,
) -> Result<Transferred<'a>> {
    if options.mode == PoolMode::Move {
        source.connection.query::<()>(cmd("WATCH").arg(keys))?;
    }
    let mut pair = Pair { source: &mut source.connection, target: &mut target.connection };
    let dumps = keys.iter().copied().zip(dump(pair.source, keys)?).filter_map(|(key, dump)| Some((key, dump?)));
    let dumps: Vec<_> = dumps.collect();
    let mut done = Transferred {
        bytes: dumps.iter().map(|(key, dump)| (key.len() + dump.payload.len()) as u64).sum(),
        ..<_>::default()
    };

    let (mut created, mut busy) = (Vec::new(), Vec::new());
    for (entry, was_created) in dumps.iter().zip(restore(pair.target, &dumps, false)?) {
        if was_created { created.push(entry.0) } else { busy.push(entry) }
    }
    let (mut arrived, mut overwritten) = (created.clone(), 0);
    // These are the source's keys over again, unless they conflict, and then their size is anyone's guess.
    let theirs = dump(pair.target, &busy.iter().map(|(key, _)| *key).collect::<Vec<_>>())?;
    for (entry @ (key, ours), theirs) in busy.into_iter().zip(theirs) {
        let Some(theirs) = theirs else {
            done.disturbed = true;
            continue;
        };
        let same = || Ok(ours.expires_like(&theirs) && (ours.encodes_like(&theirs) || pair.same_value(key)?));
        match settle::<shardroute::Error>(options.mode, options.on_conflict, same)? {
            Settlement::KeepBoth => done.conflicts.push(key),
            Settlement::KeepTarget => arrived.push(key),
            Settlement::Overwrite => {
                restore(pair.target, std::slice::from_ref(entry), true)?;
                arrived.push(key);
                overwritten += 1;
            }
        }
    }

    if options.mode == PoolMode::Copy {
        done.keys = created.len() as u64 + overwritten;
    } else if source.unlink(&arrived, true)? {
        done.keys = arrived.len() as u64;
    } else {
        // The source has the newer value, and ours would stand in its way.
        created.iter().try_for_each(|key| target.unlink(&[key], false).map(drop))?;
        done.disturbed = true;
    }
    Ok(done)
}

/// `None` for a key that has gone.
fn dump(server: &mut Connection, keys: &[&[u8]]) -> Result<Vec<Option<Dump>>> {
    let mut commands = pipe();
    keys.iter().for_each(|key| _ = commands.cmd("DUMP").arg(key).cmd("PTTL").arg(key));
    let mut replies = server.pipeline(&commands)?.into_iter();
    let pairs = std::iter::from_fn(|| replies.next().zip(replies.next()));
    let read = |(payload, ttl)| {
        let (payload, ttl): (Option<Vec<u8>>, i64) =
            (server.convert(&cmd("DUMP"), payload)?, server.convert(&cmd("PTTL"), ttl)?);
        // To RESTORE, 0 means for ever; to PTTL, that is -1, and -2 means gone.
        Ok(payload
            .filter(|_| ttl != -2)
            .map(|payload| Dump { payload, ttl: if ttl == -1 { 0 } else { ttl.max(1) as u64 } }))
    };
    pairs.map(read).collect()
}

/// Whether each key was written; it is not if the target has it already.
fn restore(target: &mut Connection, dumps: &[(&[u8], Dump)], replace: bool) -> Result<Vec<bool>> {
    let mut commands = Pipeline::new();
    for (key, Dump { payload, ttl }) in dumps {
        commands.cmd("RESTORE").arg(key).arg(ttl).arg(payload).arg(replace.then_some("REPLACE"));
    }
    let replies = target.pipeline(&commands)?;
    let written = |(reply, (key, _)): (Value, &(&[u8], Dump))| match reply {
        Value::Okay => Ok(true),
        Value::ServerError(error) if error.code() == "BUSYKEY" => Ok(false),
        Value::ServerError(error) => Err(target.refusal(&format!("RESTORE of {}", quote_bytes(key)), &error)),
        _ => Err(ErrorKind::Io.error("got an unexpected reply to RESTORE").at(target.addr())),
    };
    replies.into_iter().zip(dumps).map(written).collect()
}
