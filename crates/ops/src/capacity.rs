//! How many shards a deployment needs, and how large, by a rule of thumb.

use alloc::{format, string::String, vec, vec::Vec};

use serde::Serialize;

use crate::units::bytes;
use shardroute_core::{ErrorKind, Result, Slot};

const GB: u64 = 1_000_000_000;
const MAX_COPIES: u64 = 100;
/// The most nodes that Redis suggests for one cluster.
const LARGEST_CLUSTER: u64 = 1000;

/// Sizes a deployment for the data that it has to hold and the requests that it has to serve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CapacityRequest {
    /// Bytes of data, in one copy.
    pub data: u64,
    /// Requests a second.
    pub qps: u64,
    /// Copies of each shard: the master and its replicas.
    pub copies: u64,
    /// Bytes of room to grow, in one copy.
    pub buffer: u64,
    /// Bytes that a shard needs besides, for all its copies together.
    pub overhead: u64,
    /// The percentage of an instance's data that is copied while a fork writes a snapshot or feeds a new replica.
    pub fork_percent: u64,
    /// Today's shard count, if there is a deployment already.
    pub shards: Option<u64>,
}

/// Another name for [`CapacityRequest`].
pub type Demand = CapacityRequest;

impl CapacityRequest {
    /// With 2 copies, a buffer of 10 GB, an overhead of 2 GB and 25% for a fork.
    pub const fn new(data: u64, qps: u64) -> Self {
        Self { data, qps, copies: 2, buffer: 10 * GB, overhead: 2 * GB, fork_percent: 25, shards: None }
    }

    /// The same as [`capacity`].
    pub fn run(&self) -> Result<Capacity> {
        capacity(self)
    }

    fn spread(&self) -> u128 {
        (u128::from(self.data) + u128::from(self.buffer)) * u128::from(self.copies)
    }

    /// The bytes for a shard with all its copies, and for each instance, rounded up.
    fn memory(&self, shards: u64) -> (u64, u64) {
        let shard = self.spread().div_ceil(shards.into()) + u128::from(self.overhead);
        let shard = u64::try_from(shard).unwrap_or(u64::MAX);
        (shard, shard.div_ceil(self.copies))
    }

    /// The bytes that forks copy, in one copy of the data.
    fn copied(&self) -> u128 {
        (u128::from(self.data) * u128::from(self.fork_percent)).div_ceil(100)
    }

    /// The same request during a snapshot, which can use the buffer until the data has grown into it.
    fn at_peak(&self) -> Self {
        Self { buffer: self.buffer.max(self.copied() as u64), ..*self }
    }

    fn working(&self, shards: u64) -> String {
        let (shard, instance) = self.memory(shards);
        let copies = self.copies;
        let [data, buffer, overhead, shard, instance] =
            [self.data, self.buffer, self.overhead, shard, instance].map(bytes);
        format!("({data} + {buffer}) x {copies} / {shards} + {overhead} = {shard} a shard, or {instance} an instance")
    }
}

/// A size for a deployment.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Capacity {
    /// Given today's shard count, whether larger instances alone would do.
    pub today: Option<ScaleUp>,
    /// How many shards to have.
    pub shards: u64,
    /// The memory that a shard needs, all its copies together.
    pub shard_memory_bytes: u64,
    /// The memory that each copy needs.
    pub instance_memory_bytes: u64,
    /// The memory that each copy's fork takes during a snapshot. The instances have room for it.
    pub fork_memory_bytes: u64,
    /// How many instances there are: shards times copies.
    pub instances: u64,
    /// The larger of the tiers that the data and the requests call for.
    pub tier: CapacityTier,
    /// The cores of that tier's instances.
    pub instance_cores: u64,
    /// The memory of that tier's instances.
    pub instance_size_bytes: u64,
    /// The steps that lead to the answer.
    pub working: Vec<String>,
    /// How far to trust it.
    pub notes: Vec<String>,
}

/// Whether today's shards would do on instances of some tier, which moves no key.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ScaleUp {
    /// Today's shard count.
    pub shards: u64,
    /// Whether they would do.
    pub enough: bool,
    /// The memory that each of them needs, all its copies together.
    pub shard_memory_bytes: u64,
    /// The memory that each copy needs.
    pub instance_memory_bytes: u64,
    /// The smallest tier whose instances would do.
    pub tier: Option<CapacityTier>,
    /// The answer, in a sentence.
    pub verdict: String,
}

/// A class of deployment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CapacityTier {
    /// Under 10 GB and 50,000 QPS: 3 shards of 4 cores and 8 GB.
    Small,
    /// Up to 50 GB and 150,000 QPS: 6 to 8 shards of 8 cores and 16 GB.
    Medium,
    /// Above that: 10 or more shards of 16 cores and 32 GB, or several clusters.
    Large,
}

struct Tier {
    name: &'static str,
    fewest_shards: u64,
    shards: &'static str,
    cores: u64,
    memory: u64,
}

impl CapacityTier {
    fn of(amount: u64, small_below: u64, medium_up_to: u64) -> Self {
        match amount {
            _ if amount < small_below => Self::Small,
            _ if amount <= medium_up_to => Self::Medium,
            _ => Self::Large,
        }
    }

    fn figures(self) -> Tier {
        match self {
            Self::Small => Tier { name: "small", fewest_shards: 3, shards: "3", cores: 4, memory: 8 * GB },
            Self::Medium => Tier { name: "medium", fewest_shards: 6, shards: "6 to 8", cores: 8, memory: 16 * GB },
            Self::Large => Tier { name: "large", fewest_shards: 10, shards: "10 or more", cores: 16, memory: 32 * GB },
        }
    }
}

impl Tier {
    fn instance(&self) -> String {
        format!("{} cores and {} GB", self.cores, self.memory / GB)
    }
}

/// Picks the tier, then raises its shard count until each instance fits.
///
/// ```
/// use shardroute::capacity::{CapacityRequest, capacity};
///
/// let size = capacity(&CapacityRequest::new(40_000_000_000, 120_000))?;
/// assert_eq!((size.shards, size.shard_memory_bytes), (6, 18_666_666_667));
/// # Ok::<(), shardroute::Error>(())
/// ```
pub fn capacity(request: &CapacityRequest) -> Result<Capacity> {
    check(request)?;
    let by_data = CapacityTier::of(request.data, 10 * GB, 50 * GB);
    let by_qps = CapacityTier::of(request.qps, 50_000, 150_000);
    let tier = by_data.max(by_qps);
    let figures = tier.figures();
    let peak = request.at_peak();
    let shards = shards_to_fit(&peak, &figures)?;
    let (shard_memory_bytes, instance_memory_bytes) = request.memory(shards);

    let data = bytes(request.data);
    let size = figures.memory / GB;
    let by_data_name = by_data.figures().name;
    let by_qps_name = by_qps.figures().name;
    let mut working = vec![
        format!("{data} of data is the {by_data_name} tier, and {} QPS is the {by_qps_name} tier.", request.qps),
        format!("The larger wins: {} shards of {}.", figures.shards, figures.instance()),
        "Memory for a shard, all its copies together, is (data + buffer) x copies / shards + overhead.".into(),
    ];
    if request.fork_percent > 0 {
        let copied = format!("{}% of the data, or {}", request.fork_percent, bytes(request.copied() as u64));
        let effect =
            if peak == *request { "which the buffer has room for" } else { "so that takes the buffer's place" };
        working.push(format!("During a snapshot, writes make the forks copy {copied}, {effect}."));
    }
    if shards > figures.fewest_shards {
        working.push(format!("{}: over {size} GB.", peak.working(figures.fewest_shards)));
    }
    working.push(format!("{}: fits in {size} GB.", peak.working(shards)));
    if peak != *request {
        working.push(format!("Between snapshots, {}.", request.working(shards)));
    }

    let mut notes = vec!["The tiers are a rule of thumb. Measure with your own commands and value sizes.".into()];
    let instances = shards * request.copies;
    if instances > LARGEST_CLUSTER {
        notes.push(format!("Redis suggests at most about {LARGEST_CLUSTER} nodes in a cluster: use several clusters."));
    } else if tier == CapacityTier::Large {
        notes.push("At this size, several clusters are an alternative to one.".into());
    }
    let today = request.shards.map(|today| scale_up(request, today, by_qps));
    if today.as_ref().is_some_and(|today| today.enough && today.shards < shards) {
        notes.push("Redis runs commands on one thread: more cores do not help a master whose thread is full.".into());
    }
    Ok(Capacity {
        today,
        shards,
        shard_memory_bytes,
        instance_memory_bytes,
        fork_memory_bytes: request.copied().div_ceil(shards.into()) as u64,
        instances,
        tier,
        instance_cores: figures.cores,
        instance_size_bytes: figures.memory,
        working,
        notes,
    })
}

fn check(request: &CapacityRequest) -> Result<()> {
    let counts = [("copies", request.copies, MAX_COPIES), ("shards", request.shards.unwrap_or(1), Slot::COUNT as u64)];
    for (name, count, max) in counts {
        if !(1..=max).contains(&count) {
            return Err(ErrorKind::InvalidArgument.error(format!("got {count}, expected 1 to {max}")).at_option(name));
        }
    }
    if request.fork_percent > 100 {
        let message = format!("got {}%, expected 0% to 100%", request.fork_percent);
        return Err(ErrorKind::InvalidArgument.error(message).at_option("fork"));
    }
    Ok(())
}

fn shards_to_fit(request: &CapacityRequest, tier: &Tier) -> Result<u64> {
    let Some(room) = (tier.memory * request.copies).checked_sub(request.overhead).filter(|&room| room > 0) else {
        let [overhead, size, all] = [request.overhead, tier.memory, tier.memory * request.copies].map(bytes);
        let message = format!(
            "got {overhead}, which alone fills a shard's instances ({} of {size}), so no shard count fits; \
             expected less than {all}",
            request.copies
        );
        return Err(ErrorKind::InvalidArgument.error(message).at_option("overhead"));
    };
    let shards = u32::try_from(request.spread().div_ceil(room.into())).map_err(|_| {
        ErrorKind::InvalidArgument.error("this would take billions of shards; check the units of the sizes")
    })?;
    Ok(tier.fewest_shards.max(shards.into()))
}

/// Today's shards will do on instances that hold their data, and that together have the cores of the requests' tier.
fn scale_up(request: &CapacityRequest, shards: u64, by_qps: CapacityTier) -> ScaleUp {
    let (shard_memory_bytes, instance_memory_bytes) = request.memory(shards);
    let cores = (by_qps.figures().fewest_shards * by_qps.figures().cores).div_ceil(shards);
    let tiers = [CapacityTier::Small, CapacityTier::Medium, CapacityTier::Large];
    let (_, peak) = request.at_peak().memory(shards);
    let tier = tiers.into_iter().find(|tier| tier.figures().memory >= peak && tier.figures().cores >= cores);
    let need = format!("at today's shard count of {shards}, each needs {} and {cores} cores", bytes(peak));
    let verdict = match tier {
        Some(tier) => {
            let instance = tier.figures().instance();
            format!("Larger instances alone would do, and move nothing: {need}, so {instance} is enough.")
        }
        None => {
            let largest = CapacityTier::Large.figures().instance();
            format!("Larger instances alone would not do: {need}, and the largest tier has {largest}.")
        }
    };
    ScaleUp { shards, enough: tier.is_some(), shard_memory_bytes, instance_memory_bytes, tier, verdict }
}
