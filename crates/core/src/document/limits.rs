//! The limits on input. They sit above real use, and are checked before memory is reserved.

use alloc::format;

use crate::{Error, ErrorKind, Result};

/// The most of something that we accept.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// The largest amount that is accepted.
    pub max: usize,
    unit: &'static str,
}

/// Bytes of topology text.
pub const TEXT: Limit = Limit { max: 64 << 20, unit: "bytes of topology text" };
/// Levels of nesting in a document or reply.
pub const DEPTH: Limit = Limit { max: 32, unit: "levels of nesting" };
/// Values in a document or reply, once YAML aliases are expanded.
pub const VALUES: Limit = Limit { max: 1 << 21, unit: "values in a document" };
/// Punctuation in a YAML flow collection that has to be read whole before its first value.
pub const FLOW: Limit = Limit { max: 1 << 19, unit: "marks in one YAML flow collection; use block style or JSON" };
/// Nodes in a topology.
pub const NODES: Limit = Limit { max: 1 << 16, unit: "nodes" };
/// Points on a ring.
pub const POINTS: Limit = Limit { max: 1 << 24, unit: "ring points" };
/// Bytes hashed to make a ring's points, which long labels multiply.
pub const LABEL_BYTES: Limit = Limit { max: 1 << 31, unit: "bytes of point labels" };
/// Turns that hosts take to fill a Maglev table. The heaviest host fills one cell in each round.
pub const MAGLEV_TURNS: Limit =
    Limit { max: 1 << 28, unit: "turns to fill a Maglev table; make the weights more even" };
/// Routes by prefix in one topology.
pub const PREFIX_ROUTES: Limit = Limit { max: 1 << 12, unit: "prefix routes" };
/// Steps in a ramp.
pub const RAMP_STEPS: Limit = Limit { max: 1000, unit: "steps in a ramp" };
/// Ramps within ramps. A node that is down has each level built twice.
pub const RAMP_DEPTH: Limit = Limit { max: 4, unit: "levels of ramps" };
/// Bytes in a key or RESP value, where we have to hold a copy.
pub const KEY: Limit = Limit { max: 512 << 20, unit: "bytes in a key or value" };

impl Limit {
    /// Passes an amount that is within the limit.
    pub fn check<N: TryInto<usize>>(self, amount: N) -> Result<usize> {
        match amount.try_into() {
            Ok(amount) if amount <= self.max => Ok(amount),
            _ => Err(self.exceeded()),
        }
    }

    /// The error for an amount that is past the limit.
    #[cold]
    pub fn exceeded(self) -> Error {
        ErrorKind::Limit.error(format!("more than the limit of {} {}", self.max, self.unit))
    }
}
