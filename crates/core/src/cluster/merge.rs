//! Several nodes' views, settled as Redis settles them: `clusterUpdateSlotsConfigWith` and
//! `clusterHandleConfigEpochCollision`.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    vec::Vec,
};
use core::cmp::Reverse;

use super::{Member, SlotSet, View};
use crate::{ErrorKind, Result, document::limits, text::quote};

/// What the views say about each member, by ID. The latest comes first: by epoch, and then its own word.
type Records<'a> = BTreeMap<&'a str, Vec<&'a Member>>;

impl View {
    /// The view that the cluster will come to agree on, with its members in order of ID.
    ///
    /// A slot goes to the claim with the highest config epoch, and on a tie to the lower ID. An owner that no longer
    /// claims a slot itself keeps it only if nobody else does. A member is as unwell as any view says at its latest
    /// epoch. Views with no epochs can be merged only if they agree.
    pub fn merge<'a>(views: impl IntoIterator<Item = &'a Self>) -> Result<Self> {
        let views: Vec<_> = views.into_iter().collect();
        let form = views.iter().map(|view| view.form).min();
        let form = form.ok_or_else(|| ErrorKind::InvalidArgument.error("got no views, expected at least one"))?;
        let mut records = Records::new();
        for member in views.iter().flat_map(|view| &view.members) {
            records.entry(&member.id).or_default().push(member);
        }
        limits::NODES.check(records.len())?;
        records.values_mut().for_each(|records| records.sort_by_key(|m| Reverse((m.epoch, m.is_myself, m.is_master))));
        if !form.shows_epochs() {
            require_agreement(&records, form.command())?;
        }
        let mut owned = settle_slots(&records);
        let members = records.iter().map(|(id, records)| Member {
            is_myself: views.len() == 1 && records[0].is_myself,
            ..settle_member(records, owned.remove(id).unwrap_or_default())
        });
        Ok(Self { form, members: members.collect() })
    }
}

fn require_agreement(records: &Records<'_>, command: &str) -> Result<()> {
    let mut taken = SlotSet::new();
    for records in records.values() {
        let claimed = SlotSet::covering(records.iter().flat_map(|member| &member.slots));
        if let Some(slot) = (&claimed & &taken).iter().next() {
            return Err(ErrorKind::InvalidTopology.error(format!(
                "the views disagree on whether {} owns slot {slot}, and {command} has no config epochs to settle it; \
                 use CLUSTER NODES",
                quote(&records[0].addr(None))
            )));
        }
        taken = &taken | &claimed;
    }
    Ok(())
}

fn settle_slots<'a>(records: &Records<'a>) -> BTreeMap<&'a str, Vec<[u16; 2]>> {
    // Of two masters with one epoch, the one with the lower ID takes a new epoch, and so wins.
    let claims = records.values().flatten().filter(|member| !member.slots.is_empty());
    let claims: BTreeSet<_> = claims.map(|m| (Reverse(m.epoch), m.id.as_str(), m.is_myself, &m.slots)).collect();
    let mut taken = SlotSet::new();
    let mut owned = BTreeMap::<_, Vec<_>>::new();
    for take_disowned in [false, true] {
        for &(Reverse(epoch), id, is_own, slots) in &claims {
            let mut won = &SlotSet::covering(slots) - &taken;
            if !(is_own || take_disowned || won.is_empty())
                && let Some(own) = records[id].iter().find(|own| own.is_myself && own.epoch >= epoch)
            {
                won = &won & &own.slot_set();
            }
            taken = &taken | &won;
            owned.entry(id).or_default().extend(won.ranges());
        }
    }
    owned
}

fn settle_member(records: &[&Member], slots: Vec<[u16; 2]>) -> Member {
    let mut member = records[0].clone();
    let latest = records.iter().filter(|record| record.epoch == records[0].epoch);
    member.health = latest.map(|record| record.health).max().unwrap_or_default();
    // A node may not know its own IP, and only it knows its open slots.
    if member.host.is_empty()
        && let Some(known) = records.iter().find(|record| !record.host.is_empty())
    {
        member.host = known.host.clone();
        member.ip = known.ip.clone();
        member.port = known.port;
        member.noaddr = false;
    }
    if let Some(own) = records.iter().find(|record| record.is_myself) {
        member.open_slots.clone_from(&own.open_slots);
    }
    member.slots = SlotSet::covering(&slots).ranges();
    if !slots.is_empty() {
        member.is_master = true;
        member.master = None;
    }
    member
}
