//! Looking for a sequence of changes to a system's own settings, each of which the database can bear.
//!
//! A path leads from one topology to the other by moving the nodes' weights, one node at a time or all together. Each
//! step goes as far along it as fits, and is measured, since many schemes move more than a weight suggests.

use alloc::{format, string::String, vec::Vec};

use hashbrown::{HashMap, HashSet};
use shardroute_core::{
    Method, NativeStep, Node, Router, Topology, Traffic, Weight,
    document::Value,
    text::{list, quote},
};

use super::Sample;

/// Nobody would deploy more by hand.
const MAX_STEPS: usize = 50;
/// How many points there are on one node's way from its old weight to its new one.
const LEVELS: usize = 100;
/// The search stops once the topologies that it has measured have this many nodes in all.
const BUDGET: usize = 20_000;

/// The sequence with the fewest steps, and of those the simplest. Empty if none was found.
pub(super) fn search(
    routers @ [before, after]: [&Router; 2],
    method: Method,
    workload: &Sample,
    traffic: Traffic,
    keep_data: bool,
) -> Vec<NativeStep> {
    if routers.iter().any(|router| router.slot_count().is_some() || router.refers_to_nodes()) {
        return Vec::new();
    }
    let generated = (method == Method::Sampled).then(Sample::generated);
    let mut gauge = Gauge { sample: generated.as_ref().unwrap_or(workload), traffic, keep_data, budget: BUDGET };
    let changes = pair_up(before, after);
    let changing = changes.iter().filter(|change| change.turn.is_some()).count();
    let mut best: Vec<NativeStep> = Vec::new();
    for grain in [Grain::Whole, Grain::Fractional, Grain::Hundredfold] {
        for together in [false, true].into_iter().filter(|&together| !together || changing > 1) {
            let length = if together { LEVELS } else { LEVELS * changing };
            let path = Path { after, changes: &changes, grain, together, length };
            let max_steps = best.len().checked_sub(1).unwrap_or(MAX_STEPS);
            best = path.walk(before, &mut gauge, max_steps).unwrap_or(best);
        }
    }
    best
}

struct Gauge<'a> {
    sample: &'a Sample,
    traffic: Traffic,
    keep_data: bool,
    budget: usize,
}

impl Gauge<'_> {
    /// The step from one router to another, if it fits.
    fn step(&mut self, from: &Router, to: &Router) -> Option<NativeStep> {
        self.budget = self.budget.checked_sub(to.nodes().len().max(if self.sample.is_empty() { 5 } else { 50 }))?;
        let mut diff = self.sample.diff(from, to);
        if self.keep_data {
            diff.keep_readdressed_data();
        }
        diff.estimate_database(self.traffic).ok()?;
        let reads =
            diff.database.filter(|database| database.fits == Some(true) && database.lasting_reads == 0.0)?.reads_after;
        Some(NativeStep { change: describe(from, to), cold: diff.cold, reads, topology: to.topology().clone() })
    }
}

/// One node on both sides, with its weight on each. It is absent from one if it is added or removed.
struct Change<'a> {
    sides: [Option<&'a Node>; 2],
    weights: [f64; 2],
    /// When it is made, if the node changes: additions come first, so that there is room, and removals last.
    turn: Option<usize>,
}

/// The nodes in `after`'s order, with those that are removed where they were.
fn pair_up<'a>(before: &'a Router, after: &'a Router) -> Vec<Change<'a>> {
    let configured = |router: &'a Router| router.nodes().iter().filter(|node| node.is_configured());
    let mut pairs: Vec<_> = configured(after).map(|new| [None, Some(new)]).collect();
    let mut paired = HashSet::new();
    // A node that is replaced keeps its name, and one that is renamed keeps its address. Either may be listed twice.
    for identity in [Node::name_or_addr, |node| &node.addr] as [fn(&Node) -> &str; 2] {
        let mut unpaired: HashMap<_, Vec<_>> = HashMap::new();
        for old in configured(before).rev().filter(|old| !paired.contains(&old.index)) {
            unpaired.entry(identity(old)).or_default().push(old);
        }
        for [old, new] in pairs.iter_mut().filter(|[old, _]| old.is_none()) {
            *old = new.and_then(|new| unpaired.get_mut(identity(new))?.pop());
            paired.extend(old.map(|old| old.index));
        }
    }
    for (index, old) in configured(before).enumerate().filter(|(_, old)| !paired.contains(&old.index)) {
        pairs.insert(index.min(pairs.len()), [Some(old), None]);
    }
    let change = |sides: [Option<&'a Node>; 2]| {
        let weight = |side: usize, router: &Router| sides[side].map_or(0.0, |node| router.effective_weight(node));
        Change { sides, weights: [weight(0, before), weight(1, after)], turn: None }
    };
    let mut changes: Vec<_> = pairs.into_iter().map(change).collect();
    let differs = |change: &Change<'_>| {
        let [old, new] = change.sides.map(|node| node.map(|node| (&node.addr, &node.name)));
        old != new || change.weights[0] != change.weights[1]
    };
    let stays = |index: &usize| changes[*index].sides[1].is_some();
    let changed = (0..changes.len()).filter(|&index| differs(&changes[index]));
    // From the end of the list, where a scheme that counts its nodes loses least.
    let order: Vec<_> = changed.clone().filter(stays).chain(changed.filter(|index| !stays(index)).rev()).collect();
    order.into_iter().enumerate().for_each(|(turn, index)| changes[index].turn = Some(turn));
    changes
}

/// The weights that a path may use on the way. A scheme that refuses them ends the path at once.
#[derive(Clone, Copy, PartialEq)]
enum Grain {
    Whole,
    /// Whole numbers, once every weight has been multiplied by 100.
    Hundredfold,
    Fractional,
}

struct Path<'a> {
    after: &'a Router,
    changes: &'a [Change<'a>],
    grain: Grain,
    together: bool,
    /// The point at which it reaches `after`. At 0 only the options have changed.
    length: usize,
}

impl Path<'_> {
    fn walk(&self, before: &Router, gauge: &mut Gauge<'_>, max_steps: usize) -> Option<Vec<NativeStep>> {
        let mut steps = Vec::new();
        let mut current = before.clone();
        let mut first_point = 0;
        while first_point <= self.length {
            if steps.len() == max_steps {
                return None;
            }
            let (point, router, step) = self.farthest(&current, first_point, gauge)?;
            if step.cold > 0.0 || point == self.length {
                steps.push(step);
                current = router;
            }
            first_point = point + 1;
        }
        Some(steps)
    }

    /// The farthest point that fits in one step, by bisection. The end is tried first.
    fn farthest(&self, from: &Router, mut first: usize, gauge: &mut Gauge<'_>) -> Option<(usize, Router, NativeStep)> {
        let mut found = None;
        let mut end = self.length + 1;
        let mut point = self.length;
        while first < end {
            match self.router(point).and_then(|router| Some((gauge.step(from, &router)?, router))) {
                Some((step, router)) => {
                    found = Some((point, router, step));
                    first = point + 1;
                }
                None => end = point,
            }
            point = first.midpoint(end);
        }
        found
    }

    fn router(&self, point: usize) -> Option<Router> {
        if point == self.length {
            return Some(self.after.clone());
        }
        let level = |turn: usize| if self.together { point } else { point.saturating_sub(turn * LEVELS).min(LEVELS) };
        let nodes = self.changes.iter().filter_map(|change| self.node(change, change.turn.map_or(LEVELS, level)));
        let Topology { scheme, options, .. } = self.after.topology();
        Router::new(Topology { scheme: scheme.clone(), options: options.clone(), nodes: nodes.collect() }).ok()
    }

    /// A node that is this far along its way, unless it is absent then.
    fn node(&self, Change { sides, weights: [old, new], .. }: &Change<'_>, level: usize) -> Option<Node> {
        let [scale, units] = match self.grain {
            Grain::Whole => [1.0, 1.0],
            Grain::Hundredfold => [100.0, 1.0],
            Grain::Fractional => [1.0, 1000.0],
        };
        let shift = libm::trunc((new - old) * scale * units * level as f64 / LEVELS as f64);
        let weight = if level == LEVELS { new * scale } else { (old * scale * units + shift) / units };
        let node = match level {
            LEVELS => sides[1],
            _ if shift == 0.0 => sides[0],
            _ => sides[0].filter(|node| node.is_up()).or(sides[1]),
        }?;
        let is_as_written = weight == 0.0 || (scale == 1.0 && (level == LEVELS || shift == 0.0));
        let weight = if is_as_written { node.weight.clone() } else { format!("{weight}").parse::<Weight>().ok() };
        Some(Node { weight, ..node.clone() })
    }
}

/// What to change, in words.
fn describe(from: &Router, to: &Router) -> String {
    let mut added = Vec::new();
    let mut parts = Vec::new();
    let mut reweighted: Vec<(f64, Vec<&str>)> = Vec::new();
    let mut removed = Vec::new();
    let changes = pair_up(from, to);
    for &Change { sides, weights: [old, new], .. } in &changes {
        match sides.map(|node| node.filter(|node| node.is_up())) {
            [None, Some(node)] => added.push(match &node.weight {
                Some(weight) => format!("{} with weight {weight}", node.addr),
                None => node.addr.clone(),
            }),
            [Some(node), None] => removed.push(&node.addr),
            [Some(was), Some(node)] => {
                parts.extend((was.addr != node.addr).then(|| format!("replace {} with {}", was.addr, node.addr)));
                parts.extend((was.name != node.name).then(|| match &node.name {
                    Some(name) => format!("name {} {}", node.addr, quote(name)),
                    None => format!("drop the name of {}", node.addr),
                }));
                match reweighted.iter_mut().find(|(weight, _)| *weight == new) {
                    _ if old == new => {}
                    Some((_, addrs)) => addrs.push(&node.addr),
                    None => reweighted.push((new, [&*node.addr].into())),
                }
            }
            [None, None] => {}
        }
    }
    let [old, new] = [from, to].map(Router::topology);
    if old.scheme != new.scheme {
        parts.push(format!("change to {}", new.scheme));
    } else {
        let changed = new.options.iter().filter(|(name, value)| old.option(name).unwrap_or(&Value::Null) != value);
        parts.extend(changed.map(|(name, value)| format!("set {name} to {value}")));
    }
    parts.extend(reweighted.iter().map(|(weight, addrs)| format!("give {} weight {weight}", list(addrs, "and"))));
    parts.extend((!added.is_empty()).then(|| format!("add {}", list(added, "and"))));
    parts.extend((!removed.is_empty()).then(|| format!("remove {}", list(removed, "and"))));
    let listed = changes.iter().filter(|change| change.sides[1].is_some());
    // Unless it says otherwise, nodes keep their order and new ones go at the end.
    if !listed.map(|change| change.sides[0].map_or(usize::MAX, |node| node.index)).is_sorted() {
        parts.push("list the nodes in the new topology's order".into());
    }
    if parts.is_empty() { "deploy the new topology".into() } else { parts.join("; ") }
}
