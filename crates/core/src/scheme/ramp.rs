//! Our own way from one topology to another in equal steps: reading `before`, `after`, `step` and `steps`.

use alloc::vec;

use super::{Scheme, Spec, nesting};
use crate::{
    Result, Topology,
    document::{Field, limits},
    lookup::Lookup,
    placement::Ramp,
};

pub(super) const SCHEME: Scheme = Scheme::new("ramp", build);

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let step = spec.require("step", "how many steps have been taken, from 0 to `steps`")?;
    let steps = spec.require("steps", "the number of steps")?.whole(1..=limits::RAMP_STEPS.max as u64)?;
    let step = step.whole(0..=steps)?;
    let before = spec.require("before", "the topology that the ramp starts from")?;
    let after = spec.require("after", "the topology that the ramp ends with")?;

    let read = |field: &Field<'_>| Topology::from_value(field.value).map_err(|error| field.locate(error));
    let sides = nesting::build(spec, vec![(read(&before)?, &before), (read(&after)?, &after)])?;
    let sides: [_; 2] = sides.try_into().expect("one for each topology");
    let [old, new] = sides.each_ref().map(|side| side.router.database());
    spec.database = old.filter(|_| old == new);
    let ramp = Ramp::new(sides, step, steps, spec.nodes.len() + spec.appended.len());
    limits::RAMP_DEPTH.check(ramp.depth())?;
    Ok(Lookup::Ramp(ramp))
}
