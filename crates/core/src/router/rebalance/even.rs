//! The even split of slots that `redis-cli --cluster create` makes.

use alloc::vec;

use crate::{Node, Result, Topology, scheme};

/// Gives each configured node one run of slots, by weight.
pub fn split_slots(Topology { scheme, nodes: masters, .. }: &mut Topology) -> Result<()> {
    let slots = scheme::find(scheme)?.slots.unwrap_or(0);
    let weight = |node: &Node| match &node.weight {
        _ if !node.is_configured() => 0.0,
        Some(weight) => weight.as_f64().max(0.0),
        None => 1.0,
    };
    let total: f64 = masters.iter().map(weight).sum();
    let last_owner = masters.iter().rposition(|master| weight(master) > 0.0);
    // Single precision on purpose: redis-cli keeps its running sum so, which shows from 78 masters up.
    let mut first = 0;
    let mut cursor = 0.0f32;
    for (index, master) in masters.iter_mut().enumerate() {
        master.slots = Some(vec![]);
        if weight(master) > 0.0 && first < slots {
            cursor += (slots as f64 * weight(master) / total) as f32;
            let last = if Some(index) == last_owner { slots } else { libm::roundf(cursor - 1.0) as usize };
            let last = last.clamp(first, slots - 1);
            master.slots = Some(vec![[first as u16, last as u16]]);
            first = last + 1;
        }
    }
    Ok(())
}
