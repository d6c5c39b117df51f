//! The table of a scheme whose nodes list the slots that they own.

use alloc::format;

use super::{OnFailure, Rules, Spec, Weights, labels::by_addr};
use crate::{
    ErrorKind, Result,
    placement::{NO_OWNER, Owner, Placement, Table},
    text::quote,
};

pub(super) fn table(spec: &mut Spec<'_>, on_failure: OnFailure) -> Result<Placement> {
    // Here a weight only guides rebalancing.
    let members =
        spec.listed_members(Rules { weights: Weights::Real { zero: 0.0 }, on_failure, hashes_names: false }, &by_addr)?;
    let (scheme, count) = (spec.scheme.name, spec.scheme.slots.expect("a slot scheme"));
    if members.iter().all(|member| member.node.slots.is_none()) {
        let message = format!(
            "no node has `slots`, and owners cannot be guessed from a list of nodes; \
             give each its \"slots\": [[first, last]], or run `shardroute new {scheme} NODE...`"
        );
        return Err(ErrorKind::InvalidTopology.error(message).at("nodes"));
    }
    let mut table = Table::unowned(count);
    for (index, member) in members.iter().enumerate() {
        for (i, &[first, last]) in member.node.slots.iter().flatten().enumerate() {
            let refuse =
                |problem| member.node.invalid(&format!("slots[{i}]"), format!("got [{first}, {last}], {problem}"));
            if first > last || usize::from(last) >= count {
                return Err(refuse(format!("expected [first, last] with first <= last <= {}", count - 1)));
            }
            for (slot, owner) in (first..).zip(&mut table.slots_mut()[first.into()..=last.into()]) {
                if let Some(rival) = members.get(core::mem::replace(owner, index as Owner) as usize) {
                    let index = rival.node.index;
                    let addr = quote(&rival.node.addr);
                    let problem =
                        format!("which overlaps nodes[{index}] ({addr}) at slot {slot}; a slot has one owner");
                    return Err(refuse(problem));
                }
            }
        }
    }
    for owner in table.slots_mut() {
        *owner = members.get(*owner as usize).map_or(NO_OWNER, |member| member.owner);
    }
    Ok(Placement::Slots(table))
}
