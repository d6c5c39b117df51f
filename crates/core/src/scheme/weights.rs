//! Which weights a scheme takes, and what none or zero means to it.

use alloc::{format, string::String};

use crate::{Node, Result};

/// Far enough from the ends of a float that no sum or quotient of weights overflows.
const REAL: core::ops::RangeInclusive<f64> = 1e-100..=1e100;
const REAL_IN_WORDS: &str = "0, or a number from 1e-100 to 1e100";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Weights {
    /// The scheme has none. A weight of 1 is let through, since it says the same.
    #[default]
    None,
    /// None, unless the option that this names is set.
    Need(&'static str),
    /// The original takes any up to this, and then pays them no attention.
    Ignored(u64),
    /// Whole numbers from 1 to this.
    Positive(u64),
    /// Whole numbers up to this. A node of weight 0 owns nothing.
    ZeroIsIdle(u64),
    /// Whole numbers up to `max`. The original reads 0, like no weight, as `default`.
    ZeroIsDefault { default: u64, max: u64 },
    /// Any number that is not negative, fractions included. 0 is read as `zero`. Use [`effective`](Self::effective) to get it.
    Real { zero: f64 },
    /// A chance from 0 to 1, which every node must have. Use [`effective`](Self::effective) to get it.
    Chance,
}

impl Weights {
    /// The weight that the scheme works with.
    pub fn of(self, node: &Node, scheme: &str) -> Result<u64> {
        let Some(written) = &node.weight else {
            if self == Self::Chance {
                return Err(node.invalid("weight", "missing; expected a number from 0 to 1 for every node"));
            }
            return Ok(if let Self::ZeroIsDefault { default, .. } = self { default } else { 1 });
        };
        let refuse = |expected: String| node.invalid("weight", format!("got {written}, expected {expected}"));
        let whole = |min: u64, max: u64| {
            let weight = written.as_u64().filter(|weight| (min..=max).contains(weight));
            weight.ok_or_else(|| refuse(format!("a whole number from {min} to {max}")))
        };
        match self {
            Self::None => whole(1, 1).map_err(|_| refuse(format!("none, since {scheme} has no weights"))),
            Self::Need(option) => whole(1, 1).map_err(|_| refuse(format!("none, since weights need {option}"))),
            Self::Ignored(max) => whole(0, max).and(Ok(1)),
            Self::Positive(max) => whole(1, max),
            Self::ZeroIsIdle(max) => whole(0, max),
            Self::ZeroIsDefault { default, max } => {
                whole(0, max).map(|weight| if weight == 0 { default } else { weight })
            }
            Self::Chance if (0.0..=1.0).contains(&written.as_f64()) => Ok(1),
            Self::Chance => Err(refuse("a number from 0 to 1".into())),
            Self::Real { .. } if written.as_f64() == 0.0 || REAL.contains(&written.as_f64()) => Ok(1),
            Self::Real { .. } => Err(refuse(REAL_IN_WORDS.into())),
        }
    }

    /// The weight that decides the node's fair share. Its written weight has been checked already.
    pub fn effective(self, node: &Node) -> f64 {
        match (self, &node.weight) {
            (Self::Real { zero }, Some(written)) if written.as_f64() == 0.0 => zero,
            (Self::Real { .. } | Self::Chance, Some(written)) => written.as_f64(),
            _ => self.of(node, "").unwrap_or(0) as f64,
        }
    }
}
