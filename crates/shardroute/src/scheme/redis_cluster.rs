//! Redis Cluster 7 and 8, and Valkey 9: `keyHashSlot`.

use super::{OnFailure, Spec, slots};
use crate::{Result, locator::Locator, lookup::Lookup};

pub(super) fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    Ok(Lookup::hashed(Locator::REDIS_CLUSTER, slots::table(spec, OnFailure::Promote)?))
}
