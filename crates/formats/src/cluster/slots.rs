//! `CLUSTER SLOTS`: a list of `[first, last, master, replica...]`.

use alloc::{string::String, vec::Vec};
use core::net::IpAddr;

use hashbrown::HashMap;
use shardroute::{
    Result,
    cluster::{Form, Member, SlotSet, View},
    limits,
};
use shardroute_core::document::Field;

use super::{
    tell_apart_twin,
    values::{self, Named},
};

pub(super) fn read(reply: &Field<'_>) -> Result<View> {
    let mut table = Table::default();
    for entry in reply.items()? {
        let wrong = || entry.unexpected("[first slot, last slot, master, replica...]; is the reply cut short?");
        match values::items(&entry).map_err(|_| wrong())?.as_slice() {
            [first, last, master, replicas @ ..] => table.add(values::range(first, last)?, master, replicas)?,
            _ => return Err(wrong()),
        }
    }
    table.finish()
}

/// Gathers the members, each of which is listed again for every range.
#[derive(Default)]
pub(super) struct Table {
    members: Vec<Member>,
    indexes: HashMap<String, usize>,
    /// How many fields the first node has. Servers have added some over the years, but give all nodes the same.
    fields: Option<usize>,
}

impl Table {
    pub fn add(&mut self, range: [u16; 2], master: &Field<'_>, replicas: &[Field<'_>]) -> Result<()> {
        let master = self.member(master, true)?;
        master.is_master = true;
        master.master = None;
        master.slots.push(range);
        let id = master.id.clone();
        for replica in replicas {
            let replica = self.member(replica, false)?;
            replica.master = (!replica.is_master).then(|| id.clone());
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<View> {
        for member in &mut self.members {
            member.slots = SlotSet::from_ranges(&member.slots)?.ranges();
        }
        Ok(View { form: Form::Slots, members: self.members })
    }

    fn member(&mut self, node: &Field<'_>, is_master: bool) -> Result<&mut Member> {
        let wrong = || node.unexpected("a node, [endpoint, port, ID, metadata]; is the reply cut short?");
        let fields = values::items(node).map_err(|_| wrong())?;
        if fields.len() < (*self.fields.get_or_insert(fields.len().min(3))).max(2) {
            return Err(wrong());
        }
        let mut member = Member { is_master, ..member(&fields)? };
        tell_apart_twin(&mut member, &self.indexes, &self.members);
        let index = self.indexes.get(&member.id).copied().unwrap_or(self.members.len());
        if index == self.members.len() {
            limits::NODES.check(index + 1)?;
            self.indexes.insert(member.id.clone(), index);
            self.members.push(member);
        }
        Ok(&mut self.members[index])
    }
}

/// Before Redis 7 there is no metadata, and before Redis 4 no ID.
fn member(fields: &[Field<'_>]) -> Result<Member> {
    let host = values::text(&fields[0])?;
    let mut member = Member { host: host.into(), port: values::port(&fields[1])?, ..Member::default() };
    member.id = match fields.get(2) {
        Some(id) => values::text(id)?.into(),
        None => member.addr(None),
    };
    if let Some(metadata) = fields.get(3).map(Named::new).transpose()? {
        member.ip = metadata.text("ip")?;
        member.hostname = metadata.text("hostname")?;
    }
    // The metadata leaves out whichever of the two is the endpoint.
    match host {
        "" | "?" => {}
        _ if host.parse::<IpAddr>().is_ok() => _ = member.ip.get_or_insert_with(|| host.into()),
        _ => _ = member.hostname.get_or_insert_with(|| host.into()),
    }
    Ok(member)
}
