//! The diffs of every pool in a file.

use alloc::{format, string::String};

use shardroute::{PoolDiff, PoolsDiff};
use shardroute_core::text::quote;

use crate::{
    Style::{Accent, Plain},
    View,
};

impl View<'_> {
    /// The summary of each pool's diff.
    pub fn pools(diffs: &PoolsDiff) -> Self {
        let mut view = Self::new();
        for (index, pool) in diffs.pools.iter().enumerate() {
            if index > 0 {
                view.blank_line();
            }
            view.sentence([Accent.of(heading(pool, diffs))]);
            if let Some(diff) = &pool.diff {
                super::diff::add_summary(&mut view, diff);
                view.notes(Plain, &diff.notes);
            }
        }
        view
    }
}

fn heading(pool: &PoolDiff, diffs: &PoolsDiff) -> String {
    let is_renamed = |old: &String, new: &String| {
        diffs.pools.iter().all(|other| other.before.as_ref() != Some(new) && other.after.as_ref() != Some(old))
    };
    let change = match (&pool.before, &pool.after) {
        (None, _) => " is new".into(),
        (_, None) => " is removed, and all its keys go cold".into(),
        (Some(old), Some(new)) if is_renamed(old, new) => format!(" is renamed {}", quote(new)),
        (Some(old), Some(new)) if old != new => format!(": its `listen` passes to pool {}", quote(new)),
        _ => String::new(),
    };
    format!("Pool {}{change}", quote(pool.name()))
}
