//! Redis Cluster 7 and 8, and Valkey 9: `keyHashSlot`.

use super::{OnFailure, Protocol, ReplacementCommands, Scheme, Spec, slots};
use crate::{Result, Slot, key::locator::Locator, lookup::Lookup};

pub(super) const SCHEME: Scheme = Scheme {
    protocol: Some(Protocol::Redis),
    slots: Some(Slot::COUNT),
    is_cluster: true,
    replacement: Some(ReplacementCommands {
        replicate: "CLUSTER MEET, CLUSTER REPLICATE",
        fail_over: "CLUSTER FAILOVER",
        retire: "CLUSTER FORGET",
    }),
    ..Scheme::new("redis-cluster", build)
};

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    Ok(Lookup::hashed(Locator::REDIS_CLUSTER, slots::table(spec, OnFailure::Promote)?))
}
