//! Slots that are on their way from one master to another.

use alloc::{collections::BTreeMap, format, vec::Vec};

use super::{
    Check, Finding,
    roster::{Roster, describe},
};
use shardroute_core::{
    Slot,
    cluster::{Direction, SlotSet},
};

/// The slots that each end has marked.
#[derive(Default)]
struct Marks {
    at_source: Vec<Slot>,
    at_target: Vec<Slot>,
}

pub fn find(roster: &Roster<'_>) -> Vec<Finding> {
    let mut routes: BTreeMap<(&str, &str), Marks> = BTreeMap::new();
    for member in roster.evidence.views.iter().flat_map(|(_, view)| &view.members) {
        // A Valkey replica repeats its master's marks, and the master's own word is better.
        let own = match member.master.as_deref() {
            Some(master) if roster.own_line(master).is_some() => continue,
            master => master.unwrap_or(&member.id),
        };
        for open in &member.open_slots {
            let marked = match open.direction {
                Direction::Migrating => &mut routes.entry((own, &open.peer)).or_default().at_source,
                Direction::Importing => &mut routes.entry((&open.peer, own)).or_default().at_target,
            };
            marked.extend(Slot::new(open.slot));
        }
    }
    let atomic = roster.evidence.atomic_migrations.iter().map(|((source, target), slots)| {
        let from = roster.addr_of(source);
        let to = roster.addr_of(target);
        let message = format!("atomic migration of {} from {from} to {to} is running", describe(slots));
        Finding::new(Check::OpenMigration, message, [from, to]).about(slots)
    });
    routes.into_iter().map(|((source, target), marks)| finding(roster, source, target, marks)).chain(atomic).collect()
}

fn finding(roster: &Roster<'_>, source: &str, target: &str, marks: Marks) -> Finding {
    let migrating = SlotSet::from_iter(marks.at_source);
    let importing = SlotSet::from_iter(marks.at_target);
    let open = &migrating | &importing;
    let from = roster.addr_of(source);
    let to = roster.addr_of(target);
    let mut message = format!("open migration of {} from {from} to {to}", describe(&open));
    for (id, marked, end, state) in
        [(source, migrating, "source", "migrating"), (target, importing, "target", "importing")]
    {
        let unmarked = &open - &marked;
        if !unmarked.is_empty() && roster.own_line(id).is_some() {
            message += &format!("; the {end} is not {state} {}", describe(&unmarked));
        }
    }
    Finding::new(Check::OpenMigration, message, [from, to]).about(&open)
}
