//! How to get from one topology to another, moving as little as will do.

mod assemble;
mod count;
mod file;
mod handover;
mod read;

pub use count::rebalanced;
pub use file::{Balance, BalanceBy, Batch, HeavySlot, Move, Plan, PlanNode, PlanSummary, Replacement};

use crate::{Error, ErrorKind};

fn refuse(message: impl Into<alloc::string::String>) -> Error {
    ErrorKind::InvalidPlan.error(message)
}
