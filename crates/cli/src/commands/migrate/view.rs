//! What `migrate`, `verify` and `cleanup` print at their end.

use std::io::{self, Write};

use shardroute::units;
use shardroute_live::migrate::{KeyList, Report, Verification};

use crate::output::{Output, counted, escape, grouped};

const MAX_LISTED: usize = 20;
const STRAYS: &str = "on a server that does not own them";
const UNOWNED: &str = "with no owner in the new topology";

/// `verb` is what was done to a pool's keys.
pub fn report(out: &mut Output, report: &Report, verb: &str) -> io::Result<()> {
    let keys = format!("{} ({} in memory)", counted(report.keys, "key"), units::bytes(report.bytes));
    let done = match (&report.retired, report.slots) {
        (Some(retired), _) => format!("took {} out", counted(retired.len() as u64, "server")),
        (None, Some(0)) => "moved no slot".into(),
        (None, Some(slots)) => format!("moved {} and {keys}", counted(slots, "slot")),
        (None, None) if report.deleted > 0 => {
            format!("{verb} {keys}, and deleted {} that the old servers no longer have,", grouped(report.deleted))
        }
        (None, None) => format!("{verb} {keys}"),
    };
    let outcome = if report.finished { "Finished" } else { "Stopped part-way" };
    writeln!(out, "{outcome}: {done} in {}", units::duration(report.seconds))?;
    keys_that_are(out, &report.stragglers, "written on their old server after the switch")?;
    if !report.old_clients.is_empty() {
        writeln!(out, "\nClients that still use the old copies: {}", escape::prose(&report.old_clients.join(", ")))?;
    }
    keys_that_are(out, &report.conflicts, "in conflict, left as they are")?;
    keys_that_are(out, &report.unowned, &format!("{UNOWNED}, left in place"))?;
    keys_that_are(out, &report.strays, &format!("{STRAYS}, left in place"))
}

pub fn verification(out: &mut Output, found: &Verification) -> io::Result<()> {
    let looked_at = format!("Looked at {}", counted(found.keys, "key"));
    match (found.compared, found.ok) {
        (0, true) => writeln!(out, "{looked_at}, and each is on the server that owns it."),
        (0, false) => writeln!(out, "{looked_at}."),
        (compared, true) => {
            writeln!(out, "{looked_at}. Both copies agree, for all {} that the plan moves.", grouped(compared))
        }
        (compared, false) => writeln!(out, "{looked_at}, and compared the {} that the plan moves.", grouped(compared)),
    }?;
    if let Some(unfinished) = &found.unfinished {
        writeln!(out, "\nThe plan is not finished: {}.", escape::prose(unfinished))?;
    }
    keys_that_are(out, &found.missing, "missing from their new server")?;
    keys_that_are(out, &found.different, "different on their new server")?;
    keys_that_are(out, &found.extra, "on their new server, and not on their old one")?;
    keys_that_are(out, &found.strays, STRAYS)?;
    keys_that_are(out, &found.unowned, UNOWNED)
}

fn keys_that_are(out: &mut Output, list: &KeyList, what: &str) -> io::Result<()> {
    if list.count == 0 {
        return Ok(());
    }
    writeln!(out, "\nKeys {what}: {}", grouped(list.count))?;
    for listed in list.keys.iter().take(MAX_LISTED) {
        let key = escape::key(&listed.key, &listed.key_hex);
        let difference = listed.difference.map(|difference| format!("\t{difference}")).unwrap_or_default();
        writeln!(out, "{key}\t{}{difference}", escape::owner(Some(&listed.addr)))?;
    }
    match list.count - list.keys.len().min(MAX_LISTED) as u64 {
        0 => Ok(()),
        more if list.keys.len() > MAX_LISTED => writeln!(out, "and {} more; --json lists up to 10,000", grouped(more)),
        more => writeln!(out, "and {} that the server does not name", grouped(more)),
    }
}
