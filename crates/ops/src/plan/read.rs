//! Reading a stored plan, and proving that its moves lead from `before` to `after`.

use alloc::{format, string::String, vec, vec::Vec};

use serde::de::DeserializeOwned;

use super::{
    Batch, Move, Plan, PlanNode, PlanSummary, Replacement,
    assemble::{replaced, share_slots, slot_addrs},
    refuse,
};
use shardroute_core::{
    ErrorKind, Result, Router, Topology, check_format,
    document::{self, Field, Value},
    text::quote,
};

impl Plan {
    /// Reads a plan file. Only `before`, `after` and, where slots move, `batches` are needed.
    ///
    /// Shares, flows and slot counts are worked out again. Warnings, steps and a workload's figures are kept as written.
    ///
    /// ```
    /// let plan = shardroute::plan::Plan::from_json(
    ///     r#"{"before": {"scheme": "redis-cluster", "nodes": [{"addr": "a:1", "slots": [[0, 16383]]}]},
    ///         "after": {"scheme": "redis-cluster", "nodes": [
    ///             {"addr": "a:1", "slots": [[500, 16383]]}, {"addr": "b:1", "slots": [[0, 499]]}]},
    ///         "batches": [{"moves": [{"first": 0, "last": 499, "from": "a:1", "to": "b:1"}]}]}"#,
    /// )?;
    /// assert_eq!(plan.summary.slots, Some(500));
    /// # Ok::<(), shardroute::Error>(())
    /// ```
    pub fn from_json(text: &str) -> Result<Self> {
        Self::from_value(&document::from_json(text.trim_start_matches('\u{feff}'))?)
    }

    /// Reads a plan that has been parsed already.
    pub fn from_value(value: &Value) -> Result<Self> {
        let root = Field::root(value, ErrorKind::InvalidPlan);
        if !value.is_object() || value.get("scheme").is_some() {
            return Err(root.unexpected("a plan with `before` and `after`, as in the JSON that `plan` gives"));
        }
        let mut fields = root.fields()?;
        fields.optional("format", |format| check_format(&format))?;
        let before = router(&fields.require("before", "the topology that the plan starts from")?)?;
        let after = router(&fields.require("after", "the topology that the plan ends with")?)?;
        let batches = fields.optional("batches", |list| list.list(batch))?.unwrap_or_default();
        let replacements = fields.optional("replacements", |list| list.list(replacement))?.unwrap_or_default();
        let summary: PlanSummary = fields.optional("summary", typed)?.unwrap_or_default();
        let nodes: Vec<PlanNode> = fields.optional("nodes", typed)?.unwrap_or_default();
        let warnings = fields.optional("warnings", typed)?.unwrap_or_default();
        let balance = fields.optional("balance", typed)?;
        let ramp = fields.optional("ramp", typed)?;
        let steps = fields.optional("steps", |list| list.list(|step| topology(&step)))?.unwrap_or_default();
        fields.get("flows");
        fields.finish("a plan")?;

        let start = replaced(&before, &replacements).map_err(|error| error.within("replacements"))?;
        if share_slots(&before, &after) {
            check_moves(&start, &after, &batches)?;
        } else if !replacements.is_empty() || batches.iter().any(|batch| batch.slots > 0) {
            let old = &before.topology().scheme;
            let new = &after.topology().scheme;
            let message = format!("{old} to {new} has no slots to hand over; expected no batches or replacements");
            return Err(refuse(message));
        }
        let mut plan =
            Self { warnings, balance, ramp, steps, ..Self::assemble([&before, &start, &after], replacements, batches) };
        let PlanSummary { keys, bytes, bandwidth, seconds, .. } = summary;
        plan.summary = PlanSummary { keys, bytes, bandwidth, seconds, ..plan.summary };
        for (node, stored) in plan.nodes.iter_mut().zip(nodes).filter(|(node, stored)| node.addr == stored.addr) {
            node.load_before = stored.load_before;
            node.load_after = stored.load_after;
        }
        Ok(plan)
    }
}

fn router(field: &Field<'_>) -> Result<Router> {
    Router::new(topology(field)?).map_err(|error| field.locate(error))
}

fn topology(field: &Field<'_>) -> Result<Topology> {
    Topology::from_value(field.value).map_err(|error| field.locate(error))
}

fn typed<T: DeserializeOwned>(field: Field<'_>) -> Result<T> {
    field.deserialize()
}

fn batch(field: Field<'_>) -> Result<Batch> {
    let mut fields = field.fields()?;
    fields.get("slots");
    let batch = Batch {
        keys: fields.optional("keys", typed)?,
        bytes: fields.optional("bytes", typed)?,
        seconds: fields.optional("seconds", typed)?,
        ..Batch::of(fields.require("moves", "a list of moves")?.list(slot_move)?)
    };
    fields.finish("a batch").and(Ok(batch))
}

fn slot_move(field: Field<'_>) -> Result<Move> {
    let mut fields = field.fields()?;
    let highest = shardroute_core::Slot::COUNT as u64 - 1;
    let first = fields.require("first", "the first slot")?.whole(0..=highest)?;
    let step = Move {
        first: first as u16,
        last: fields.require("last", "the last slot")?.whole(first..=highest)? as u16,
        from: fields.require("from", "the address that has the slots")?.text()?.into(),
        to: fields.require("to", "the address that gets them")?.text()?.into(),
    };
    fields.finish("a move").and(Ok(step))
}

fn replacement(field: Field<'_>) -> Result<Replacement> {
    let mut fields = field.fields()?;
    let replacement = Replacement {
        from: fields.require("from", "the master's address")?.text()?.into(),
        to: fields.require("to", "the address that takes over")?.text()?.into(),
        steps: fields.optional("steps", typed)?.unwrap_or_default(),
    };
    fields.finish("a replacement").and(Ok(replacement))
}

/// Each slot that changes hands has to move once, straight from its old owner to its new one.
fn check_moves(start: &Router, after: &Router, batches: &[Batch]) -> Result<()> {
    let old = slot_addrs(start);
    let new = slot_addrs(after);
    let owner = |addr: Option<&str>| addr.map_or_else(|| String::from("no serving node"), quote);
    let mut moved = vec![false; old.len()];
    for (b, batch) in batches.iter().enumerate() {
        for (m, step) in batch.moves.iter().enumerate() {
            for slot in step.slots().map(usize::from) {
                let problem = if slot >= old.len() {
                    format!("got slot {slot}, expected 0 to {}", old.len() - 1)
                } else if step.from == step.to {
                    format!("moves slots from {} to itself", quote(&step.from))
                } else if core::mem::replace(&mut moved[slot], true) {
                    format!("moves slot {slot} a second time; expected one move for each slot")
                } else if old[slot] != Some(&step.from) {
                    format!("takes slot {slot} from {}, but `before` has it on {}", quote(&step.from), owner(old[slot]))
                } else if new[slot] != Some(&step.to) {
                    format!("gives slot {slot} to {}, but `after` has it on {}", quote(&step.to), owner(new[slot]))
                } else {
                    continue;
                };
                return Err(refuse(problem).at(format!("batches[{b}].moves[{m}]")));
            }
        }
    }
    let Some(slot) = (0..old.len()).find(|&slot| old[slot] != new[slot] && !moved[slot]) else { return Ok(()) };
    let from = owner(old[slot]);
    let to = owner(new[slot]);
    Err(refuse(format!("no move takes slot {slot} from {from} to {to}, where `after` has it")).at("batches"))
}
