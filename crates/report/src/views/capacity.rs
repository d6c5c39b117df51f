//! Advice on sizing.

use alloc::format;

use shardroute::{capacity::Capacity, units};

use crate::{
    Style::{Plain, Strong},
    View,
    view::Block,
    words::counted,
};

impl<'a> View<'a> {
    /// A shard count and an instance size, and the steps that lead to them.
    pub fn capacity(size: &'a Capacity) -> Self {
        let mut view = Self::new();
        if let Some(today) = &size.today {
            view.sentence([Strong.of(&today.verdict)]).blank_line();
        }
        let memory = units::bytes(size.shard_memory_bytes);
        let instances = counted(size.instances, "instance");
        let gigabytes = size.instance_size_bytes / 1_000_000_000;
        view.sentence([
            Plain.of(if size.today.is_some() { "By the tiers: " } else { "" }),
            Strong.of(counted(size.shards, "shard")),
            Plain.of(format!(" of {memory} each, on {instances} of {} cores and {gigabytes} GB", size.instance_cores)),
        ]);
        view.blank_line().add(Block::Steps { indent: 0, steps: &size.working });
        view.blank_line().notes(Plain, &size.notes);
        view
    }
}
