//! What the evidence cannot show.

use alloc::{format, string::String, vec::Vec};

use super::{Check, Unchecked, roster::Roster};
use shardroute_core::{cluster::Form, text};

/// The form that shows most, and what to call the input.
pub fn best_form(roster: &Roster<'_>) -> (Form, &'static str) {
    let form = roster.evidence.views.iter().map(|(_, view)| view.form).max().unwrap_or_default();
    (form, if roster.evidence.document_weights.is_some() { "a topology document" } else { form.command() })
}

pub fn list(roster: &Roster<'_>) -> Vec<Unchecked> {
    let evidence = roster.evidence;
    let (form, input) = best_form(roster);
    let mut gaps = Vec::new();
    let mut gap = |check, reason: String| gaps.push(Unchecked { check, reason });
    if !form.shows_failures() {
        gap(Check::NoMajority, format!("{input} shows no failures"));
        gap(Check::Failed, format!("{input} shows no failures"));
    }
    if !form.shows_suspicions() {
        gap(Check::Suspected, format!("{input} shows no suspicions"));
    }
    if !evidence.is_live {
        gap(Check::Unreachable, "no server was asked; give a URL".into());
        gap(Check::Replication, "no server was asked; give a URL".into());
    } else {
        let replicas = roster.members().filter(|member| member.master.is_some() && !roster.is_down(member));
        let silent = roster.addrs(replicas.filter(|replica| !evidence.in_sync.contains_key(&replica.id)));
        if !silent.is_empty() {
            gap(Check::Replication, format!("INFO was refused by {}", text::list(silent, "and")));
        }
    }
    if evidence.views.len() == 1 && roster.members().count() > 1 {
        gap(Check::Disagreement, "there is only one view".into());
    }
    let unheard = roster.members().filter(|member| member.is_master && roster.own_line(&member.id).is_none());
    let unheard = roster.addrs(unheard);
    if !form.shows_open_slots() {
        gap(Check::OpenMigration, format!("{input} shows no migrations"));
    } else if !unheard.is_empty() {
        let masters = text::list(unheard, "or");
        gap(Check::OpenMigration, format!("a master shows only its own, and there is no CLUSTER NODES from {masters}"));
    }
    if !form.shows_every_member() && evidence.document_weights.is_none() {
        gap(Check::NoReplica, format!("{input} leaves out replicas that have replicated nothing yet"));
        gap(Check::Imbalance, format!("{input} leaves out masters with no slots"));
    }
    let paired =
        roster.members().filter(|member| member.master.is_some() || roster.replicas_of(member).next().is_some());
    let homeless = roster.addrs(paired.filter(|member| !member.noaddr && roster.hosts(member).next().is_none()));
    if !homeless.is_empty() {
        gap(Check::SameHost, format!("no host is given for {}", text::list(homeless, "or")));
    }
    gaps.sort_by_key(|gap| gap.check);
    gaps
}
