//! Deciding where one command goes.

use alloc::format;

use super::{
    CommandTable, Merge, Positions, Route, RouteKind,
    destination::{Destination, keys_apart},
    invalid, is, keys, name_of, pattern_slot, sort,
    spec::{CHANNELS, KeySpec, READ_ONLY, Request, Spec},
    split,
};
use crate::{ErrorKind, Result, Router, Slot, text::quote_bytes};

impl CommandTable {
    /// Like [`Router::route_command`], with this table's commands.
    #[inline]
    pub fn route<'a, A: AsRef<[u8]>>(&self, router: &Router, args: &'a [A]) -> Result<Route<'a>> {
        let spec = self.spec(args)?;
        // Most commands have one key, and need none of the rest.
        if let Some(at) = keys::only(spec, args)
            && let Destination { slot, node: node @ Some(_) } = Destination::of(router, args[at].as_ref())
        {
            return Ok(Route {
                node,
                slot,
                keys: Positions::one(at),
                ..Route::new(RouteKind::Node, spec.has(READ_ONLY))
            });
        }
        self.decide(router, args, true)
    }

    pub(super) fn decide<'a, A: AsRef<[u8]>>(
        &self,
        router: &Router,
        args: &'a [A],
        may_split: bool,
    ) -> Result<Route<'a>> {
        let spec = self.spec(args)?;
        let found = keys::find(spec, args)?;
        let mut route = Route::new(RouteKind::Node, spec.has(READ_ONLY));
        let mut destinations = destinations(router, args, &found);
        let Some((key, destination)) = destinations.next() else { return without_keys(router, spec, args, route) };
        if destinations.all(|(_, other)| other == destination) {
            route.node = Some(destination.owner(key)?);
            route.slot = destination.slot;
            if matches!(*spec.keys, [KeySpec::Sort]) {
                sort::check_patterns(router, args, destination)?;
            }
        } else if let Some(layout) = split::Layout::of(spec, args, &found).filter(|_| may_split) {
            route.kind = RouteKind::Split;
            route.merge = spec.merge;
            route.parts = layout.parts(router, args)?;
        } else {
            return Err(keys_apart(router, &name_of(args), self::destinations(router, args, &found)));
        }
        drop(destinations);
        *(if spec.has(CHANNELS) { &mut route.channels } else { &mut route.keys }) = found;
        Ok(route)
    }
}

#[inline]
fn destinations<'a, A: AsRef<[u8]>>(
    router: &Router,
    args: &'a [A],
    keys: &Positions,
) -> impl Iterator<Item = (&'a [u8], Destination)> {
    keys.iter().map(move |at| (args[at].as_ref(), Destination::of(router, args[at].as_ref())))
}

fn without_keys<'a, A: AsRef<[u8]>>(router: &Router, spec: &Spec, args: &[A], route: Route<'a>) -> Result<Route<'a>> {
    let (kind, pattern) = match spec.request {
        Request::Broadcast if !router.is_cluster() => {
            let problem = format!("the nodes of {} do not pass messages on to each other", router.scheme().name);
            let advice = "use SPUBLISH and SSUBSCRIBE, which are routed by channel";
            return Err(ErrorKind::Unsupported.error(format!("{} has no route: {problem}; {advice}", name_of(args))));
        }
        Request::AnyNode | Request::Broadcast | Request::Split => {
            return Ok(Route { kind: RouteKind::AnyNode, ..route });
        }
        Request::NamedSlot => {
            if !router.is_cluster() {
                return Err(invalid(args, format_args!("is for Redis Cluster, not {}", router.scheme().name)));
            }
            let written = args.get(2).map(A::as_ref).unwrap_or_default();
            let slot = keys::number(written).and_then(|number| Slot::new(number.try_into().ok()?));
            let wrong = || invalid(args, format_args!("got {}, expected a slot, 0 to 16383", quote_bytes(written)));
            return to_slot(router, slot.ok_or_else(wrong)?, written, route);
        }
        Request::Unknown => return Err(invalid(args, "cannot be routed: its server gives it a rule of its own")),
        Request::AllMasters => (RouteKind::AllMasters, None),
        Request::AllNodes => (RouteKind::AllNodes, None),
        Request::Keys => (RouteKind::AllMasters, args.get(1)),
        Request::Scan => {
            let last_match = keys::options(args, 2).filter(|&at| is(&args[at], "match")).last();
            (RouteKind::Cursor, last_match.and_then(|at| args.get(at + 1)))
        }
    };
    match pattern.filter(|_| router.is_cluster()).and_then(|pattern| Some((pattern_slot(pattern)?, pattern))) {
        Some((slot, pattern)) => to_slot(router, slot, pattern.as_ref(), route),
        None => Ok(Route { kind, merge: if kind == RouteKind::Cursor { Merge::Special } else { spec.merge }, ..route }),
    }
}

fn to_slot<'a>(router: &Router, slot: Slot, named_by: &[u8], route: Route<'a>) -> Result<Route<'a>> {
    let destination = Destination::of_slot(router, slot.get());
    Ok(Route { node: Some(destination.owner(named_by)?), slot: destination.slot, ..route })
}
