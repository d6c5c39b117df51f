//! The report of `redis-cli --cluster check`, which `--cluster create` also ends with.

use alloc::{format, string::String, vec::Vec};

use hashbrown::HashSet;
use shardroute::{
    Error, ErrorKind, Result,
    cluster::{Form, Member, SlotSet, View},
    limits,
};
use shardroute_core::{address, text::quote};

use super::is_custom_id;
use crate::text::lines;

const TITLE: &str = ">>> Performing Cluster Check";
/// redis-cli ends a coloured line after its line end, so the next line starts with this.
const END_OF_COLOUR: &str = "\x1b[0m";
/// What `add-node`, `reshard`, `rebalance` and `fix` print when they go on to change what they have checked.
const CHANGES: &[&str] = &["CLUSTER MEET", "Moving ", ">>> Rebalancing", ">>> Fixing", ">>> Covering"];

pub(super) fn is_report(text: &str) -> bool {
    lines(text).any(|(_, line)| heading(line.trim_start_matches(END_OF_COLOUR)).is_some())
}

/// The node of `M: ID HOST:PORT` or `S: ID HOST:PORT`.
fn heading(line: &str) -> Option<Member> {
    let [role @ ("M:" | "S:"), id, addr] = line.split_whitespace().take(4).collect::<Vec<_>>()[..] else { return None };
    let (host, port) = address::split_port(addr.split('@').next()?).filter(|_| is_custom_id(id))?;
    Some(Member {
        id: id.into(),
        host: host.into(),
        port: port.parse().ok()?,
        is_master: role == "M:",
        ..Member::default()
    })
}

/// The report has no failures or epochs, so it shows what `CLUSTER SLOTS` does.
pub(super) fn read(text: &str) -> Result<View> {
    let title = lines(text).find(|(_, line)| line.contains(TITLE)).map_or(0, |(number, _)| number);
    let mut report = Report::default();
    for (number, line) in lines(text).skip(title) {
        report.take(line.trim_start_matches(END_OF_COLOUR).trim_start()).map_err(|error| error.at_line(number))?;
    }
    report.finish()
}

#[derive(Default)]
struct Report {
    members: Vec<Member>,
    ids: HashSet<String>,
    /// Whether the latest node's `slots:` line is still to come.
    awaits_slots: bool,
}

impl Report {
    fn take(&mut self, line: &str) -> Result<()> {
        if line.contains(TITLE) {
            return Err(syntax("a second check starts here; expected one"));
        }
        if CHANGES.iter().any(|change| line.contains(change)) {
            return Err(syntax("the cluster is changed after the check above; run `redis-cli --cluster check` again"));
        }
        if line.starts_with("M:") || line.starts_with("S:") {
            return self.add(heading(line).ok_or_else(|| syntax("expected `M:` or `S:`, a node ID and HOST:PORT"))?);
        }
        let Some(member) = self.members.last_mut() else { return Ok(()) };
        if let Some(slots) = line.strip_prefix("slots:") {
            member.slots = ranges(slots)?;
            self.awaits_slots = false;
        } else if let Some(id) = line.strip_prefix("replicates ") {
            member.master = Some(id.trim().into());
        }
        Ok(())
    }

    fn add(&mut self, member: Member) -> Result<()> {
        self.check_latest()?;
        limits::NODES.check(self.members.len() + 1)?;
        if !self.ids.insert(member.id.clone()) {
            return Err(syntax(&format!("got the node {} again, expected one check, which lists it once", member.id)));
        }
        self.awaits_slots = member.is_master;
        self.members.push(member);
        Ok(())
    }

    fn check_latest(&self) -> Result<()> {
        let lacking = match self.members.last() {
            Some(master) if self.awaits_slots => (master, "slots:"),
            Some(replica) if !replica.is_master && replica.master.is_none() => (replica, "replicates"),
            _ => return Ok(()),
        };
        let (member, line) = lacking;
        Err(syntax(&format!("{} has no `{line}` line; is the report cut short?", quote(&member.addr(None)))))
    }

    fn finish(self) -> Result<View> {
        self.check_latest()?;
        let view = View { form: Form::Slots, members: self.members };
        let mut masters = view.members.iter().filter_map(|member| member.master.as_ref());
        match masters.find(|id| !self.ids.contains(*id)) {
            Some(id) if !view.unowned().is_empty() => Err(syntax(&format!(
                "the report has a replica of {}, but not that node; either redis-cli could not reach it, \
                 or the report is cut short. Use CLUSTER NODES",
                quote(id)
            ))),
            _ => Ok(view),
        }
    }
}

/// From `[0-99],[200] (101 slots) master`. redis-trib.rb wrote no brackets.
fn ranges(text: &str) -> Result<Vec<[u16; 2]>> {
    let (list, rest) = text.split_once('(').unwrap_or((text, ""));
    let items = list.split(',').map(|item| item.trim_matches([' ', '[', ']'])).filter(|item| !item.is_empty());
    let slots = SlotSet::from_ranges(&items.map(SlotSet::parse_range).collect::<Result<Vec<_>>>()?)?;
    let count = slots.len();
    if !rest.starts_with(&format!("{count} slots)")) {
        return Err(syntax(&format!(
            "got {count} slots, expected `({count} slots)` after them; is the line cut short?"
        )));
    }
    Ok(slots.ranges())
}

fn syntax(message: &str) -> Error {
    ErrorKind::Syntax.error(message)
}
