//! Redis Cluster 7 and 8, and Valkey 9: `keyHashSlot`.

use super::{OnFailure, Protocol, Scheme, Spec, slots};
use crate::{Result, Slot, key::locator::Locator, lookup::Lookup};

pub(super) const SCHEME: Scheme =
    Scheme { protocol: Some(Protocol::Redis), slots: Some(Slot::COUNT), ..Scheme::new("redis-cluster", build) };

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    Ok(Lookup::hashed(Locator::REDIS_CLUSTER, slots::table(spec, OnFailure::Promote)?))
}
