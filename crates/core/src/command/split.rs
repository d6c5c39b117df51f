//! Cutting a command into one part for each slot, or each node.

use alloc::{borrow::Cow, string::ToString, vec::Vec};

use hashbrown::HashMap;

use super::{
    Part, Positions,
    destination::Destination,
    is,
    spec::{KeySpec, Request, Spec},
};
use crate::{Result, Router};

/// A command as a head, `count` groups that each start with a key, and a tail. Every part repeats head and tail.
pub(super) struct Layout {
    first: usize,
    count: usize,
    step: usize,
    /// The argument in the head that says how many keys there are.
    count_at: Option<usize>,
}

impl Layout {
    /// `None` for a command that must stay whole.
    pub fn of<A: AsRef<[u8]>>(spec: &Spec, args: &[A], keys: &Positions) -> Option<Self> {
        let (first, step, count_at) = match (spec.request, &*spec.keys) {
            (Request::Split, &[KeySpec::Range { first, last: ..0, step, limit: 0 | 1 }]) => (first, step, None),
            (Request::Split, &[KeySpec::Counted { at, first, step }]) if at < first => (first, step, Some(at.into())),
            _ => return None,
        };
        let layout = Self { first: first.into(), count: keys.len(), step: step.into(), count_at };
        // A condition holds for all of the keys or for none, which parts cannot promise.
        let is_conditional = args.get(layout.end()..)?.iter().any(|option| is(option, "nx") || is(option, "xx"));
        (!is_conditional).then_some(layout)
    }

    fn end(&self) -> usize {
        self.first + self.count * self.step
    }

    /// In the order of their first keys.
    pub fn parts<'a, A: AsRef<[u8]>>(&self, router: &Router, args: &'a [A]) -> Result<Vec<Part<'a>>> {
        let borrowed = |args: &'a [A]| args.iter().map(|arg| Cow::Borrowed(arg.as_ref()));
        let mut parts = Vec::new();
        let mut part_at = HashMap::new();
        for (position, group) in args[self.first..self.end()].chunks(self.step).enumerate() {
            let destination = Destination::of(router, group[0].as_ref());
            let node = destination.owner(group[0].as_ref())?;
            let at = *part_at.entry(destination).or_insert(parts.len());
            if at == parts.len() {
                let mut head = Vec::with_capacity(args.len() - (self.count - 1) * self.step);
                head.extend(borrowed(&args[..self.first]));
                parts.push(Part { node, slot: destination.slot, args: head, positions: Vec::new() });
            }
            parts[at].args.extend(borrowed(group));
            parts[at].positions.push(position);
        }
        for part in &mut parts {
            part.args.extend(borrowed(&args[self.end()..]));
            if let Some(at) = self.count_at {
                part.args[at] = part.positions.len().to_string().into_bytes().into();
            }
        }
        Ok(parts)
    }
}
