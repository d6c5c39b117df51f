//! Cluster replies, redirects and slot sets.

use alloc::string::String;

use serde::Serialize;
use shardroute::{
    Result, Slot, Topology,
    cluster::{self, SlotSet, View},
    document::Value,
};
use shardroute_core::document::Field;
use shardroute_formats::cluster::read_reply;

use crate::request::{Request, reply};

pub(crate) const CALLS: crate::Calls =
    &[("cluster_view", cluster_view), ("merge", merge), ("parse_redirect", parse_redirect), ("slot_set", slot_set)];

/// `reply`, as text or nested values. Gives all that it says.
fn cluster_view(request: &mut Request<'_>) -> Result<String> {
    let field = request.fields.require("reply", "a cluster reply, as text or nested values")?;
    request.finish()?;
    reply(&view(field)?)
}

/// `views`, a list of replies, and optionally `host`. Gives the settled view and its topology document.
fn merge(request: &mut Request<'_>) -> Result<String> {
    #[derive(Serialize)]
    struct Merged<'a> {
        topology: &'a Topology,
        view: &'a View,
    }
    let views = request.fields.require("views", "a list of cluster replies")?.list(view)?;
    let host = request.text("host")?;
    request.finish()?;
    let view = View::merge(&views)?;
    reply(&Merged { topology: shardroute_formats::cluster::router(&view, host)?.topology(), view: &view })
}

fn view(field: Field<'_>) -> Result<View> {
    read_reply(field.value).map_err(|error| field.locate(error))
}

/// `reply`, and optionally `host`. Gives the redirect, or null.
fn parse_redirect(request: &mut Request<'_>) -> Result<String> {
    let text = request.fields.require("reply", "an error reply")?.text()?;
    let host = request.text("host")?;
    request.finish()?;
    reply(&cluster::parse_redirect(text, host))
}

/// `op` and `sets`, each of which is text or a list of slots and ranges. Gives the result's `ranges` and `count`.
///
/// The sets are combined from left to right; `complement` is that of their union.
fn slot_set(request: &mut Request<'_>) -> Result<String> {
    #[derive(Serialize)]
    struct Slots {
        count: usize,
        ranges: SlotSet,
    }
    type Combine = fn(&SlotSet, &SlotSet) -> SlotSet;
    const OPERATIONS: &[(&str, (Combine, bool))] = &[
        ("union", (SlotSet::union, false)),
        ("intersection", (SlotSet::intersection, false)),
        ("difference", (SlotSet::difference, false)),
        ("symmetric_difference", (SlotSet::symmetric_difference, false)),
        ("complement", (SlotSet::union, true)),
    ];
    let (combine, invert) = request.fields.require("op", "a set operation, such as \"union\"")?.choice(OPERATIONS)?;
    let sets = request.fields.require("sets", "a list of slot sets")?;
    request.finish()?;
    let mut items = sets.items()?;
    let first = read_set(&items.next().ok_or_else(|| sets.unexpected("at least one slot set"))?)?;
    let set = items.try_fold(first, |set, next| read_set(&next).map(|next| combine(&set, &next)))?;
    let ranges = if invert { set.complement() } else { set };
    reply(&Slots { count: ranges.len(), ranges })
}

fn read_set(field: &Field<'_>) -> Result<SlotSet> {
    let slot = |field: Field<'_>| field.whole(0..=Slot::COUNT as u64 - 1).map(|slot| slot as u16);
    let range = |item: Field<'_>| match item.value {
        Value::Array(_) => item.list(slot)?.try_into().map_err(|_| item.unexpected("a range [first, last]")),
        _ => slot(item).map(|slot| [slot, slot]),
    };
    let set = match field.value {
        Value::String(text) => text.parse(),
        _ => SlotSet::from_ranges(&field.list(range)?),
    };
    set.map_err(|error| field.locate(error))
}

#[cfg(test)]
mod tests {
    use alloc::format;

    use crate::{Inputs, call};

    #[test]
    fn slot_sets_combine_from_left_to_right() {
        let run =
            |op| call("slot_set", &format!(r#"{{"op": "{op}", "sets": ["0-9", [[5, 20], 2]]}}"#), Inputs::default());
        assert_eq!(run("difference").unwrap(), r#"{"count":4,"ranges":[[0,1],[3,4]]}"#);
        assert_eq!(run("complement").unwrap(), r#"{"count":16363,"ranges":[[21,16383]]}"#);
        assert_eq!(run("onion").unwrap_err().location(), Some("op"));
    }

    #[test]
    fn views_merge_into_a_document() {
        let request = r#"{"views": [[[0, 9, ["", 1]]], "[[10, 19, [\"\", 1]]]"], "host": "db"}"#;
        let merged = call("merge", request, Inputs::default()).unwrap();
        assert!(merged.contains(r#"{"addr":"db:1","slots":[[0,19]]}"#), "{merged}");
    }
}
