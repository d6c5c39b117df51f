//! How to get from one topology to another, moving as little as will do.

mod amounts;
mod assemble;
mod batches;
mod estimate;
mod figures;
mod file;
mod load;
mod memory;
mod packing;
mod planner;
mod ramp;
mod read;
mod request;
mod sample;
mod script;
mod slot_load;
mod slots;
mod splits;
mod stretches;

pub use file::{Balance, Batch, HeavySlot, MemoryBalance, Move, Plan, PlanNode, PlanSummary, Replacement, Sampling};
pub use memory::MaxMemory;
pub use planner::{Options, Planner, plan};
pub use ramp::RampCost;
pub use request::PlanRequest;

use shardroute_core::{Error, ErrorKind};

fn refuse(message: impl Into<alloc::string::String>) -> Error {
    ErrorKind::InvalidPlan.error(message)
}
