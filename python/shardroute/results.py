"""The shapes of shardroute's results.

Generated from the Rust types by `cargo run -p shardroute-typegen`.
"""

# fmt: off
# ruff: noqa: E501

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict


class Analysis(TypedDict):
    """How a workload falls on a topology."""

    advice: list[str]
    """What to make of it, in plain words."""
    big_keys: "list[BigKey]"
    """The keys with the most bytes, biggest first."""
    big_tags: "list[HeavyTag]"
    """The hash tags with the most bytes."""
    bytes: int
    """The sum of the rows' bytes."""
    findings: "list[LoadFinding]"
    """What is behind each skew, and who holds a large part of the load."""
    hot_keys: "list[HotKey]"
    """The keys with the most requests, hottest first."""
    hot_slots: "list[SlotLoad]"
    """In a slot scheme, the slots with the most requests, or else bytes, or else keys. These are exact."""
    hot_tags: "list[HeavyTag]"
    """The hash tags with the most requests or, where there are none, the most keys."""
    keys: int
    """How many different keys those name or, in a sample, stand for."""
    keys_margin: float
    """The share by which `keys` may be off for repeats, at 95% confidence. 0 up to 200,000 different keys."""
    local_cache: "list[LocalCache]"
    """What caching the hottest keys in the clients would do, if their requests are all reads."""
    measures: "Measures"
    """Which figures there are. A key list has requests if a key repeats: each line is then one."""
    namespaces: "list[PrefixLoad]"
    """The same, gathered by the first part in which keys differ, as in `acme:*`."""
    nodes: "list[NodeLoad]"
    """Each address's load, in the topology's order."""
    notes: list[str]
    """What was left out or estimated."""
    prefixes: "list[PrefixLoad]"
    """The keys with their IDs folded, as in `acme:cart:*`, heaviest first. Each key is under just one."""
    requests: int
    """The sum of the rows' requests."""
    rows: int
    """How many rows were read."""
    skew: "list[Skew]"
    """How uneven each figure is. Empty if the workload leaves nodes out."""
    top_errors: "TopErrors"
    """The error bound of each list of keys, tags or prefixes."""
    ttls: "list[TtlLoad]"
    """The keys by the time that they have left, shortest first. Empty unless they come from a dump or a scan."""
    types: "list[TypeLoad]"
    """The keys by type, biggest first. Empty unless they come from a dump or a scan."""
    uncovered: list[str]
    """The addresses that the workload leaves out. If there are any, the nodes are not ranked."""
    unowned: "UnownedLoad"
    """The load that no node owns. With `nodes`, it adds up to the totals."""


class Balance(TypedDict):
    """How even a workload is. Each figure is the busiest node's load over its fair share, so 1 is perfect."""

    after: float
    """The figure after. With a `sample`, the one to expect of traffic that the plan was not fitted to."""
    before: float
    """The figure before."""
    best: float
    """What no plan can beat: 1, or more where one slot outweighs a node's fair share."""
    by: "Measure"
    """The unit of load."""
    heavy_slots: "list[HeavySlot]"
    """The slots that outweigh any node's fair share, heaviest first."""
    memory: NotRequired["MemoryBalance"]
    """Where slots were balanced by something else, what becomes of their bytes."""
    sample: NotRequired["Sampling"]
    """Where requests were balanced, how far their counts can be trusted."""


class BigKey(TypedDict):
    """A key with many bytes."""

    addr: str | None
    """Its owner, or null for none."""
    bytes: int
    """The bytes that it has for certain."""
    error: int
    """How many more it may have, in other rows."""
    key: NotRequired[str]
    """The key, if it is text."""
    key_hex: NotRequired[str]
    """The key as hex, if it is not."""
    share: float
    """Their share of all bytes."""
    truncated: bool
    """Whether only its first 1,024 bytes are given."""


class Capacity(TypedDict):
    """A size for a deployment."""

    fork_memory_bytes: int
    """The memory that each copy's fork takes during a snapshot. The instances have room for it."""
    instance_cores: int
    """The cores of that tier's instances."""
    instance_memory_bytes: int
    """The memory that each copy needs."""
    instance_size_bytes: int
    """The memory of that tier's instances."""
    instances: int
    """How many instances there are: shards times copies."""
    notes: list[str]
    """How far to trust it."""
    shard_memory_bytes: int
    """The memory that a shard needs, all its copies together."""
    shards: int
    """How many shards to have."""
    tier: "CapacityTier"
    """The larger of the tiers that the data and the requests call for."""
    today: "ScaleUp | None"
    """Given today's shard count, whether larger instances alone would do."""
    working: list[str]
    """The steps that lead to the answer."""


CapacityTier: TypeAlias = Literal["small", "medium", "large"]
"""A class of deployment."""


class ClusterMember(TypedDict):
    """A server of a cluster: a master, a replica, or one that is still shaking hands."""

    bus_port: int | None
    """The port of its cluster bus."""
    disconnected: bool
    """Whether the answering node's bus link to it is down."""
    epoch: int
    """Its config epoch. A replica shows its master's."""
    handshake: bool
    """Whether it has yet to join (`handshake`). Until then it has no role, and a made-up ID."""
    health: "MemberHealth"
    """Whether it is thought to be alive."""
    host: str
    """The host for clients. Empty means the host that was asked, and `?` one that is not known."""
    hostname: str | None
    """The hostname that it announces."""
    id: str
    """Its node ID, or its address where the reply has no IDs."""
    ip: str | None
    """Its IP address, if the reply gives one."""
    is_master: bool
    """Whether it is a master."""
    is_myself: bool
    """Whether it is the node that answered."""
    master: str | None
    """The ID of the master that it replicates."""
    noaddr: bool
    """Whether its address has been lost (`noaddr`)."""
    nofailover: bool
    """Whether it is a replica that never promotes itself (`nofailover`)."""
    open_slots: "list[MemberOpenSlot]"
    """Its open migrations. A node shows only its own, and a Valkey replica repeats its master's."""
    port: int
    """The port for clients, or 0 if that is not known."""
    replication_offset: int | None
    """How far it has replicated, which only `CLUSTER SHARDS` shows."""
    slots: list[list[int]]
    """The slots that it owns, as `[first, last]` ranges in order."""
    tls_port: int | None
    """Its TLS port, if the reply lists one apart."""


class ClusterView(TypedDict):
    """One node's opinion of its cluster."""

    form: "ClusterViewForm"
    """The reply that it was read from, which decides what it can show."""
    members: "list[ClusterMember]"
    """Every server that it lists."""


ClusterViewForm: TypeAlias = Literal["slots", "shards", "nodes"]
"""Which reply a view was read from, from the one that shows least to the one that shows most."""


class CommandPart(TypedDict):
    """One of the commands that a split command becomes."""

    addr: str
    """That node's address."""
    args: list[str] | None
    """The whole command, name first, if it is all UTF-8."""
    args_hex: list[str] | None
    """Otherwise, each argument in hex."""
    node: int
    """The index of its node."""
    positions: list[int]
    """For each of its keys, which of the original's keys it is, from 0: its index in a reply merged in key order."""
    slot: int | None
    """Its slot, in a slot scheme."""


class CommandRoute(TypedDict):
    """Where a command goes."""

    addr: str | None
    """That node's address."""
    channels: list[int]
    """Which arguments are hashed without being keys, as the channels of sharded pub/sub are."""
    keys: list[int]
    """Which arguments are keys. The command's name is argument 0."""
    kind: "RouteKind"
    """Which nodes get it."""
    merge: "ReplyMerge"
    """How to make one reply of several."""
    node: int | None
    """The node's index, if it goes to one node."""
    parts: "list[CommandPart]"
    """The commands to send in its place, if it is split."""
    read_only: bool
    """Whether it only reads, so that a replica may answer it."""
    slot: int | None
    """The slot, if it goes to one node of a slot scheme."""


Culprit: TypeAlias = Literal["key", "tag", "prefix"]
"""What a finding is about."""


class DatabaseEffect(TypedDict):
    """The database's load just after a change in which no data is copied. Rates are reads a second."""

    cache_reads: float
    """The reads that the cache gets."""
    capacity: float | None
    """The most that the database can serve, if that was given."""
    extra_reads: float
    """The difference."""
    fits: bool | None
    """Whether `reads_after` is within the capacity."""
    hit_rate_after: float
    """The hit rate just after the change."""
    hit_rate_before: float
    """The hit rate today."""
    lasting_reads: float
    """The part of that for keys with no owner, which miss for as long as they have none."""
    native_steps: "list[NativeStep] | None"
    """If it does not fit at once, the best sequence of changes to the system's own settings that was found, for clients that cannot follow a ramp. Empty if none that was tried fits."""
    obstacle: str | None
    """Why it fits in no number of steps."""
    reads_after: float
    """The reads that it gets just after the change."""
    reads_before: float
    """The reads that the database gets today."""
    steps: int | None
    """In how many steps of a ramp the change fits, if the cache warms up after each. Null if in none, or with no capacity."""


class Diff(TypedDict):
    """What a change of topology moves. Every share is from 0 to 1, of all keys."""

    arcs: "list[MovedArc]"
    """Between two rings with the same positions, the arcs that move, in order. The list stops at 10,000."""
    arcs_left_out: int
    """How many more arcs move than are listed."""
    between_unchanged: float
    """The part of `moved` that goes between nodes that did not change."""
    bytes: int | None
    """The size of a workload that has sizes."""
    classes: "list[KeyClass]"
    """Where the answer depends on what keys look like, a figure for each class. `moved` is then for the first."""
    cold: float
    """The share of reads that meet an empty server or none, if no data is copied. By requests, where they are known."""
    cold_if_emptied: float
    """The part of `cold` that is spared if readdressed servers keep their data."""
    database: "DatabaseEffect | None"
    """Given the traffic, what the change does to the database behind the cache."""
    failed_over: float
    """The share that a replica takes over, with the data already there."""
    failovers: "list[Flow]"
    """The nodes behind `failed_over`."""
    flows: "list[Flow]"
    """What moves from node to node, largest first. These add up to `moved`."""
    ideal: float | None
    """What a perfectly even scheme would move for the same nodes and weights. Null where weights place nothing."""
    keys: int | None
    """How many keys were counted or sampled."""
    least: float
    """The least that any scheme could move to take the nodes from their shares before to their shares after."""
    list: NotRequired["list[MovedKey]"]
    """The keys that move, if they were asked for."""
    margin: float | None
    """For a sampled diff, how far `moved` may be from the truth, at 95% confidence."""
    measure: "Measure"
    """What the shares are of: keys, unless a workload has only requests."""
    method: "Method"
    """How the figures were found."""
    moved: float
    """The share whose owner changes."""
    moved_bytes: int | None
    """How much of that moves."""
    moved_keys: int | None
    """How many of those move."""
    moved_requests: int | None
    """How many of those are for keys that move."""
    needs_keys: bool
    """Whether what moves depends on what keys look like, so that only your own keys give the real figure."""
    nodes: "list[NodeShare]"
    """Each address's share before and after."""
    notes: list[str]
    """What else is worth knowing about this change."""
    orphaned: float
    """The part of `moved` that is left with no owner."""
    outage: "OutageEffect | None"
    """If the change takes nodes down, what becomes of their keys."""
    readdressed: float
    """The share that stays with its named node while the node's address changes. The new host may be empty."""
    readdresses: "list[Flow]"
    """The nodes behind `readdressed`."""
    requests: int | None
    """The requests of a workload that counts them."""
    slots: "list[MovedSlots]"
    """Between two slot tables, the slots that move, in order."""
    spans: "list[MovedSpan]"
    """Between two `range` topologies, the spans that move."""
    stays_cold: float
    """The part of `cold` that has no owner, and so does not warm up."""
    uncovered: list[str]
    """The addresses that a counted workload leaves out. If there are any, the shares are not of all keys."""
    untagged_keys: int | None
    """Where the tag rule changes, how many of your keys have a tag that stops keeping them together."""
    within_limit: bool | None
    """Given a limit, whether both `moved` and `cold` are within it."""


class Explanation(TypedDict):
    """Each step from a key to its node. Positions are decimal text, since JavaScript would round 64-bit numbers."""

    hash: str | None
    """The hash function, by the scheme's own name for it."""
    key: NotRequired[str]
    """The key, if it is text."""
    key_hex: NotRequired[str]
    """The key as hex, if it is not text."""
    node: "NodeInfo | None"
    """The owner, if there is one."""
    point: str | None
    """The point that owns the position, on a ring."""
    position: str | None
    """The hash's value."""
    scheme: str
    """The topology's scheme."""
    slot: int | None
    """The slot, in a slot scheme."""
    steps: "list[Step]"
    """The same in words."""
    tag: str | None
    """The part of the key that is hashed, if that is not all of it."""
    tag_hex: NotRequired[str]
    """The tag as hex, if it is not text."""


Flow = TypedDict("Flow", {
    "bytes": NotRequired[int],  # Their size, from a workload that has sizes.
    "from": str | None,  # The address before, or null for no owner.
    "keys": NotRequired[int],  # How many they are, in a counted diff.
    "requests": NotRequired[int],  # Their requests, from a workload that counts them.
    "share": float,  # Their share of all keys.
    "to": str | None,  # The address after, or null for no owner.
})
"""Keys that go from one address to another."""


class FoundTag(TypedDict):
    """A hash tag, and where keys that carry it go."""

    delimited: str
    """The tag between its delimiters, as it goes in a key."""
    node: "NodeInfo | None"
    """Its owner, if it has one."""
    slot: int | None
    """Its slot, in a slot scheme."""
    tag: str
    """The tag itself."""


HealthCheck: TypeAlias = Literal["no_majority", "unowned_slots", "failed", "suspected", "unreachable", "disagreement", "open_migration", "replication", "address", "no_replica", "same_host", "imbalance"]
"""Something that is looked for."""


class HealthFinding(TypedDict):
    """One thing that is wrong with a cluster."""

    check: "HealthCheck"
    """The check that found it."""
    message: str
    """A sentence about it."""
    nodes: list[str]
    """The addresses of the nodes concerned, the main one first."""
    severity: "HealthSeverity"
    """Whether it is a fault or a risk."""
    slots: list[list[int]]
    """The slots concerned, as `[first, last]` ranges."""


class HealthReport(TypedDict):
    """A cluster's health."""

    findings: "list[HealthFinding]"
    """What is wrong, errors first."""
    masters: int
    """How many masters there are, failed and empty ones included."""
    ok: bool
    """Whether there is no finding, and no slot would go dark in the outage that was asked about."""
    outage: "Outage | None"
    """What would follow the failures that were asked about."""
    owned_slots: int
    """How many of the 16,384 slots have an owner."""
    replicas: int
    """How many replicas there are, failed ones included."""
    unchecked: "list[HealthUnchecked]"
    """The checks that the input supports only in part, or not at all."""
    views: int
    """How many views were read."""


HealthSeverity: TypeAlias = Literal["error", "warning"]
"""How bad a finding is."""


class HealthUnchecked(TypedDict):
    """A check that could have missed something."""

    check: "HealthCheck"
    """Which check."""
    reason: str
    """What the input lacks."""


class HeavySlot(TypedDict):
    """A slot too heavy to balance."""

    load: int
    """Its load."""
    share: float
    """Its share of the whole load."""
    slot: int
    """The slot."""


class HeavyTag(TypedDict):
    """A hash tag with much load."""

    addr: str | None
    """Its owner, or null for none."""
    amount: int
    """How much of that it has for certain."""
    error: int
    """How much more it may have."""
    measure: "Measure"
    """What it is weighed by."""
    share: float
    """Its share of the whole."""
    tag: NotRequired[str]
    """The tag, if it is text."""
    tag_hex: NotRequired[str]
    """The tag as hex, if it is not."""
    truncated: bool
    """Whether only its first 1,024 bytes are given."""


class Holding(TypedDict):
    """What an address holds of a workload. A figure that the workload lacks is left out."""

    bytes: NotRequired[int]
    """The memory that they take."""
    keys: NotRequired[int]
    """How many keys."""
    requests: NotRequired[int]
    """The requests that they get."""


class HotKey(TypedDict):
    """A key with many requests."""

    addr: str | None
    """Its owner, or null for none."""
    error: int
    """How many more it may have."""
    key: NotRequired[str]
    """The key, if it is text."""
    key_hex: NotRequired[str]
    """The key as hex, if it is not."""
    requests: int
    """The requests that it has for certain."""
    share: float
    """Their share of all requests."""
    truncated: bool
    """Whether only its first 1,024 bytes are given."""


class Identification(TypedDict):
    """The topologies that explain some observations best."""

    matches: "list[SchemeMatch]"
    """Best first: all that tie for first, and a few more."""
    observations: int
    """How many observations were used."""
    summary: str
    """The same in words, with what to try next."""
    verdict: "Verdict"
    """Whether one topology fits, or several, or none."""


class KeyClass(TypedDict):
    """The figure for keys of one shape."""

    margin: float
    """How far that may be from the truth, at 95% confidence."""
    moved: float
    """The share of them that moves."""
    name: str
    """Which keys these are."""


class LoadFinding(TypedDict):
    """A key, tag or prefix that stands out."""

    kind: "Culprit"
    """What it is."""
    measure: "Measure"
    """The figure in which it does."""
    name: str
    """Its name, with U+FFFD for bytes that are not text."""
    overloads: str | None
    """The busiest node, if it accounts for at least half of that node's excess."""
    ratio_without: float | None
    """In that case, the busiest node's load over its fair share if it were gone."""
    share: float
    """Its share of that figure."""


class LocalCache(TypedDict):
    """The effect of caching some of the hottest keys in the clients."""

    busiest: str
    """The busiest node afterwards."""
    keys: int
    """How many of the hottest keys are cached."""
    ratio: float
    """Its load over its fair share, afterwards."""
    requests: int
    """The requests that this takes off the busiest node."""
    share: float
    """Their share of that node's requests."""


Measure: TypeAlias = Literal["keys", "bytes", "requests"]
"""One of the three ways to weigh a workload."""


class Measures(TypedDict):
    """Which figures a workload has. The others are 0 in every row."""

    bytes: bool
    """Whether it has sizes."""
    keys: bool
    """Whether it stands for stored keys, as a log of requests does not."""
    requests: bool
    """Whether it has request counts."""


MemberHealth: TypeAlias = Literal["online", "loading", "suspected", "failed"]
"""Whether a server is thought to be alive, from best to worst."""


class MemberOpenSlot(TypedDict):
    """One end of a slot's migration. It does not change who owns the slot."""

    direction: "OpenSlotDirection"
    """Whether it is leaving or arriving."""
    peer: str
    """The ID of the node at the other end."""
    slot: int
    """The slot."""


class MemoryBalance(TypedDict):
    """The data on the fullest master."""

    after: int
    """Its bytes after."""
    before: int
    """Its bytes before."""


Method: TypeAlias = Literal["exact", "sampled", "counted"]
"""How a diff's figures were found."""


MovedArc = TypedDict("MovedArc", {
    "first": str,  # The first position.
    "from": str | None,  # The address before, or null for no owner.
    "last": str,  # The last position, inclusive. An arc that passes the top of the ring is listed as two.
    "to": str | None,  # The address after, or null for no owner.
})
"""Part of a ring that goes from one address to another. Positions are decimal text, since they reach 64 bits."""


MovedKey = TypedDict("MovedKey", {
    "from": str | None,  # The address before, or null for no owner.
    "key": NotRequired[str],  # The key, if it is text.
    "key_hex": NotRequired[str],  # The key as hex, if it is not.
    "to": str | None,  # The address after, or null for no owner.
})
"""A key that goes from one address to another."""


MovedSlots = TypedDict("MovedSlots", {
    "first": int,  # The first slot.
    "from": str | None,  # The address before, or null for no owner.
    "last": int,  # The last slot, inclusive.
    "to": str | None,  # The address after, or null for no owner.
})
"""Slots that go from one address to another."""


MovedSpan = TypedDict("MovedSpan", {
    "end": NotRequired[str],  # What it stops before, in a table by bytes, unless it runs to the end.
    "end_hex": NotRequired[str],  # `end` as hex, if it is not text.
    "first": NotRequired[str],  # The first id, in a table by number.
    "from": str | None,  # The address before, or null for no owner.
    "last": NotRequired[str],  # The last id, in a table by number.
    "prefix": str,  # The table's prefix.
    "start": NotRequired[str],  # Where it starts, in a table by bytes.
    "start_hex": NotRequired[str],  # `start` as hex, if it is not text.
    "to": str | None,  # The address after, or null for no owner.
})
"""Part of a range table that goes from one address to another."""


class NativeStep(TypedDict):
    """One of a sequence of changes to a system's own settings."""

    change: str
    """What to change, in words."""
    cold: float
    """The share of reads that it makes cold."""
    reads: float
    """The reads a second that the database gets just after it."""
    topology: "Topology"
    """The topology after it."""


class NodeInfo(TypedDict):
    """A server that can own keys."""

    addr: str
    """Its address, as written."""
    index: int
    """Its index in the topology's list, which every derived router keeps."""
    name: str | None
    """Its name, which some schemes hash. In a cluster, the node ID."""
    replicas: list[str]
    """The addresses of its replicas."""
    slots: list[list[int]] | None
    """In a slot scheme, its slots as `[first, last]` ranges, ends inclusive."""
    state: "State"
    """Whether it is serving."""
    weight: float | None
    """Its weight as written. The scheme says what none means."""


class NodeLoad(TypedDict):
    """The load on one address."""

    addr: str
    """The address."""
    bytes: int
    """Their bytes."""
    due: float
    """Its fair share of any load, which follows from its weight."""
    keys: int
    """Its different keys."""
    requests: int
    """Their requests."""


class NodeShare(TypedDict):
    """An address's share of all keys, on each side."""

    addr: str
    """The address."""
    after: float
    """Its share after."""
    before: float
    """Its share before."""
    load_after: NotRequired["Holding"]
    """What it holds after, in a counted diff."""
    load_before: NotRequired["Holding"]
    """What it holds before, in a counted diff."""


OpenSlotDirection: TypeAlias = Literal["migrating", "importing"]
"""Which way an open slot is going."""


class Outage(TypedDict):
    """What would follow if some nodes failed at the same moment."""

    already_down: list[str]
    """Other nodes that count as down, being failed, suspected or unreachable already."""
    assumptions: list[str]
    """What the prediction had to assume."""
    cluster_down: bool
    """Whether every key would be refused with `CLUSTERDOWN`, and not just those of the dark slots."""
    dark_slots: list[list[int]]
    """The slots that no node could serve once failovers are over, as `[first, last]` ranges. Without a majority, all."""
    failed: list[str]
    """The addresses of the nodes that were asked about."""
    majority: bool
    """Whether that many would remain."""
    quorum: int
    """How many it takes to agree on a failure and elect a replica."""
    shards: "list[ShardOutage]"
    """Each master that owns slots and would be down."""
    unprotected: list[str]
    """Masters that would go on serving, having lost their last replica that could take over."""
    voters: int
    """How many masters own slots, and so have a vote."""
    voters_left: int
    """How many of those would remain."""


class OutageEffect(TypedDict):
    """What the loss of some nodes does. Every share is from 0 to 1, of all keys."""

    after_promotion: "Promotion | None"
    """In a pool whose failed nodes list replicas, the result once one takes each node's place, as under Sentinel."""
    cluster_down: bool
    """Whether a Redis Cluster with its default settings refuses every key."""
    failed: list[str]
    """The addresses that serve before, and are down after."""
    failed_over: float
    """The share that a replica takes over, with the data already there."""
    remapped: float
    """The share that goes to another node, which does not have the data."""
    unreachable: float
    """The share that no server answers for."""


class OwnedSpan(TypedDict):
    """The part of a span that one node holds."""

    end: NotRequired[str]
    """What it stops before, in a table by bytes, unless it runs to the end."""
    end_hex: NotRequired[str]
    """`end` as hex, if it is not text."""
    first: NotRequired[str]
    """The first id, in a table by number."""
    last: NotRequired[str]
    """The last id, in a table by number."""
    node: "NodeInfo"
    """The node to ask. It may be down, which a scan has to know."""
    prefix: str
    """The table's prefix."""
    start: NotRequired[str]
    """Where it starts, in a table by bytes."""
    start_hex: NotRequired[str]
    """`start` as hex, if it is not text."""


class PartialAnalysis(TypedDict):
    """What one worker has counted, to be merged with the others' parts."""

    checksum: str
    """Shows whether `state` has come through unchanged."""
    fingerprint: str
    """The fingerprint of the topology that it was counted against."""
    format: int
    """The version of `state`'s layout."""
    state: str
    """The counts, in a form that is not for reading."""


class Plan(TypedDict):
    """The way from one topology to another: first the `replacements`, then the `batches` in order."""

    after: "Topology"
    """The topology that it ends with."""
    balance: NotRequired["Balance"]
    """How even the workload ends, if one was balanced."""
    batches: "list[PlanBatch]"
    """The slots to move. Empty unless both sides have the same slot scheme."""
    before: "Topology"
    """The topology that it starts from."""
    flows: "list[Flow]"
    """What moves from node to node, largest first."""
    format: int
    """The version of the file."""
    nodes: "list[PlanNode]"
    """What each address holds, before and after."""
    ramp: NotRequired["RampCost"]
    """In a plan in steps, what each costs."""
    replacements: "list[Replacement]"
    """Masters that hand all their slots to a replica. Moves name the new address."""
    steps: NotRequired["list[Topology]"]
    """In a plan in steps, the `ramp` topologies to deploy, in order. The last places keys as `after` does."""
    summary: "PlanSummary"
    """The totals."""
    warnings: list[str]
    """What to look at before carrying it out."""


class PlanBatch(TypedDict):
    """Moves to finish before the next are begun."""

    bytes: NotRequired[int]
    """How many of its bytes they hold."""
    keys: NotRequired[int]
    """How many of the workload's keys they hold."""
    moves: "list[PlanMove]"
    """The moves."""
    seconds: NotRequired[float]
    """How long those bytes take to send."""
    slots: int
    """How many slots it moves."""


PlanMove = TypedDict("PlanMove", {
    "first": int,  # The first slot.
    "from": str,  # The address of the master that has them.
    "last": int,  # The last slot, inclusive.
    "to": str,  # The address of the master that gets them.
})
"""A run of slots that changes hands. No slot is in two moves of a plan."""


class PlanNode(TypedDict):
    """What one address holds."""

    addr: str
    """The address."""
    after: float
    """Its share after."""
    before: float
    """Its share of the key space before."""
    load_after: NotRequired[int]
    """Its load after."""
    load_before: NotRequired[int]
    """Its load before, in the unit that was balanced."""
    slots_after: NotRequired[int]
    """Its slots after."""
    slots_before: NotRequired[int]
    """Its slots before, in a slot scheme."""


class PlanSummary(TypedDict):
    """A plan's totals."""

    bandwidth: NotRequired[int]
    """The bytes a second that `seconds` assumes."""
    bytes: NotRequired[int]
    """How many of its bytes move."""
    keys: NotRequired[int]
    """How many of the workload's keys move."""
    moved: float
    """The share of the key space that moves, from 0 to 1."""
    ranges_after: NotRequired[int]
    """How many there are after."""
    ranges_before: NotRequired[int]
    """How many runs of slots there are before, in a slot scheme."""
    seconds: NotRequired[float]
    """How long those bytes take to send."""
    slots: NotRequired[int]
    """How many slots move, in a slot scheme."""


class PoolDiff(TypedDict):
    """What a change does to one pool."""

    after: str | None
    """Its name after, or null for a pool that is removed."""
    before: str | None
    """Its name before, or null for a new pool."""
    diff: "Diff | None"
    """Its diff, if it is on both sides."""
    within_limit: bool | None
    """Given a limit, whether the pool is within it. A removed pool loses all its keys, and a new one none."""


class PoolsDiff(TypedDict):
    """What a change does to each pool of a file."""

    pools: "list[PoolDiff]"
    """The pools of the first file, in its order, and then the new ones."""
    within_limit: bool | None
    """Given a limit, whether every pool is within it."""


class PrefixLoad(TypedDict):
    """The load of the keys that match a prefix."""

    by_node: list[int]
    """Its part of the same figure as `share` on each node, in the order of `nodes`."""
    bytes: int
    """Their bytes."""
    bytes_without_ttl: int | None
    """The bytes of its keys that never expire, if that is known."""
    keys: int | None
    """Its keys, or null if the workload is a log or repeats keys."""
    prefix: str
    """The prefix. `*` stands for an ID or a name, and `**` for keys that are too rare for a prefix of their own."""
    ratio_without: float | None
    """The busiest node's load over its fair share, if these keys moved to servers of their own."""
    requests: int
    """Their requests."""
    share: float
    """Its share of the requests, or else the bytes, or else the keys."""


class Promotion(TypedDict):
    """What is left of an outage once replicas have been promoted, and clients have been given their addresses."""

    failed_over: float
    """The share that those replicas take over, with the data already there."""
    remapped: float
    """The share that goes to another node. It is above 0 where a scheme places a node by its address."""
    replicas: list[str]
    """The replicas that take over: the first that each failed node lists."""
    unreachable: float
    """The share that no server answers for."""


class RampCost(TypedDict):
    """What the steps of a plan cost, if no data is copied and the cache warms up after each."""

    capacity: float | None
    """The most that the database can serve, if that was given."""
    cold: list[float]
    """The share of reads that go cold at each step."""
    fits: bool | None
    """Whether every step is within the capacity."""
    reads: list[float] | None
    """Given the traffic, the reads a second that the database gets just after each step."""


class Redirect(TypedDict):
    """A cluster's reason for not running a command, and what to do next."""

    addr: str | None
    """Where to resend, as `host:port`. With none, resend to wherever the router then says."""
    asking: bool
    """Whether to send `ASKING` first, on the same connection."""
    host: str | None
    """The host of `addr`. Empty means the host that replied, where that was not given."""
    kind: "RedirectKind"
    """Which error it is."""
    port: int | None
    """The port that the reply names."""
    refresh: bool
    """Whether to read the topology again soon."""
    retry: bool
    """Whether resending can help. Cap the tries: a half-open slot redirects in a circle."""
    slot: int | None
    """The slot, for `MOVED` and `ASK`."""
    wait: bool
    """Whether to wait a little before resending."""


RedirectKind: TypeAlias = Literal["moved", "ask", "tryagain", "crossslot", "clusterdown"]
"""The errors that a cluster adds to Redis."""


Replacement = TypedDict("Replacement", {
    "from": str,  # The master's address.
    "steps": list[str],  # What to do, in order.
    "to": str,  # The address that takes over.
})
"""A master whose place another server takes, by replicating it and then failing over. No slot is migrated."""


ReplyMerge: TypeAlias = Literal["none", "key_order", "concatenate", "all_succeeded", "one_succeeded", "sum", "min", "max", "logical_and", "logical_or", "special"]
"""How the replies of several nodes become one. Unless it says otherwise, an error from any is the reply."""


RouteKind: TypeAlias = Literal["node", "any_node", "all_masters", "all_nodes", "split", "cursor"]
"""Which nodes get a command."""


class Sampling(TypedDict):
    """What a sample of requests can say about a plan."""

    fitted: float
    """The busiest node's load over its fair share afterwards, in the sample itself."""
    margin: float
    """The share of `after` by which the real figure may differ from it: three standard errors."""
    needed: int | None
    """If that is over 10%, the sample is too thin, and this many requests are needed."""
    requests: int
    """How many requests it has."""


class ScaleUp(TypedDict):
    """Whether today's shards would do on instances of some tier, which moves no key."""

    enough: bool
    """Whether they would do."""
    instance_memory_bytes: int
    """The memory that each copy needs."""
    shard_memory_bytes: int
    """The memory that each of them needs, all its copies together."""
    shards: int
    """Today's shard count."""
    tier: "CapacityTier | None"
    """The smallest tier whose instances would do."""
    verdict: str
    """The answer, in a sentence."""


class SchemeMatch(TypedDict):
    """A topology, and how much it explains."""

    name: str
    """Its scheme and the options that are not at their defaults, in a few words."""
    share: float
    """The share of the observations that it explains."""
    topology: "Topology"
    """Its document."""


class ShardOutage(TypedDict):
    """What would become of one master's slots."""

    master: str
    """The master's address."""
    promotable: list[str]
    """The replicas of which one would be promoted. With none, the slots go dark."""
    slots: list[list[int]]
    """Its slots, as `[first, last]` ranges."""
    stranded: list[str]
    """Replicas that would be up but not promoted, so that it takes a `CLUSTER FAILOVER` by hand."""


class Skew(TypedDict):
    """How uneven one figure is."""

    beyond_chance: bool
    """Whether that is under 1%."""
    busiest: str
    """The address that has the most for its weight."""
    measure: "Measure"
    """The figure."""
    p_value: float
    """A bound on the probability that a perfect hash would leave any node as far from its fair share as one is."""
    ratio: float
    """Its load over its fair share: 1 is even."""


class SlotLoad(TypedDict):
    """The load on one slot."""

    addr: str | None
    """Its owner, or null for none."""
    bytes: int
    """Their bytes."""
    keys: int | None
    """Its keys, or null if the workload repeats keys."""
    requests: int
    """Their requests."""
    share: float
    """Its share of the figure that the slots are ranked by."""
    slot: int
    """The slot."""


State: TypeAlias = Literal["up", "down", "removed"]
"""Whether a node is serving. One that is not stays listed, and owns nothing."""


class Step(TypedDict):
    """One step of an explanation."""

    name: str
    """What is found: `key`, `tag`, `hash`, `slot`, `point`, `node` and so on."""
    text: str
    """What it turns out to be."""


class TopErrors(TypedDict):
    """For each list, the most by which any figure is too low, or anything left out is above the last entry."""

    big_keys: int
    """In bytes."""
    big_tags: int
    """In bytes."""
    hot_keys: int
    """In requests. Like the next three, it is at most 1/8192 of the total."""
    hot_tags: int
    """In requests, or else keys."""
    prefixes: int
    """For prefixes and namespaces, in the figure that they are ranked by. It has no fixed bound."""


Topology: TypeAlias = dict[str, Any]
"""A topology document."""


Ttl: TypeAlias = Literal["minute", "hour", "day", "week", "longer", "never"]
"""How long a key has left."""


class TtlLoad(TypedDict):
    """The keys that have about the same time left."""

    bytes: int
    """Their bytes."""
    keys: int
    """How many keys have it."""
    ttl: "Ttl"
    """That time."""


class TypeLoad(TypedDict):
    """The keys of one type."""

    bytes: int
    """Their bytes."""
    keys: int
    """How many keys have it."""
    type: "ValueType"
    """The type."""


class UnownedLoad(TypedDict):
    """The load on keys that no node owns."""

    bytes: int
    """Their bytes."""
    keys: int
    """The different keys."""
    requests: int
    """Their requests."""


ValueType: TypeAlias = Literal["string", "list", "set", "zset", "hash", "stream", "array", "module"]
"""What kind of value a key has."""


Verdict: TypeAlias = Literal["one", "several", "nothing"]
"""How an identification came out."""
