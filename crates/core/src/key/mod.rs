//! From a key to its position: how the client spells it, which part of it counts, and which hash is taken of that.

pub(crate) mod locator;
pub(crate) mod slot;
pub(crate) mod spelling;
pub(crate) mod tag;
