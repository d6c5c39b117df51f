// The shapes of shardroute's results.
// Generated from the Rust types by `cargo run -p shardroute-typegen`.

/** How a workload falls on a topology. */
export interface Analysis {
  /** What to make of it, in plain words. */
  advice: string[];
  /** The keys with the most bytes, biggest first. */
  big_keys: BigKey[];
  /** The hash tags with the most bytes. */
  big_tags: HeavyTag[];
  /** The sum of the rows' bytes. */
  bytes: number;
  /** What is behind each skew, and who holds a large part of the load. */
  findings: LoadFinding[];
  /** The keys with the most requests, hottest first. */
  hot_keys: HotKey[];
  /** In a slot scheme, the slots with the most requests, or else bytes, or else keys. These are exact. */
  hot_slots: SlotLoad[];
  /** The hash tags with the most requests or, where there are none, the most keys. */
  hot_tags: HeavyTag[];
  /** How many different keys those name or, in a sample, stand for. */
  keys: number;
  /** The share by which `keys` may be off for repeats, at 95% confidence. 0 up to 200,000 different keys. */
  keys_margin: number;
  /** What caching the hottest keys in the clients would do, if their requests are all reads. */
  local_cache: LocalCache[];
  /** Which figures there are. A key list has requests if a key repeats: each line is then one. */
  measures: Measures;
  /** The same, gathered by the first part in which keys differ, as in `acme:*`. */
  namespaces: PrefixLoad[];
  /** Each address's load, in the topology's order. */
  nodes: NodeLoad[];
  /** What was left out or estimated. */
  notes: string[];
  /** The keys with their IDs folded, as in `acme:cart:*`, heaviest first. Each key is under just one. */
  prefixes: PrefixLoad[];
  /** The sum of the rows' requests. */
  requests: number;
  /** How many rows were read. */
  rows: number;
  /** How uneven each figure is. Empty if the workload leaves nodes out. */
  skew: Skew[];
  /** The error bound of each list of keys, tags or prefixes. */
  top_errors: TopErrors;
  /** The keys by the time that they have left, shortest first. Empty unless they come from a dump or a scan. */
  ttls: TtlLoad[];
  /** The keys by type, biggest first. Empty unless they come from a dump or a scan. */
  types: TypeLoad[];
  /** The addresses that the workload leaves out. If there are any, the nodes are not ranked. */
  uncovered: string[];
  /** The load that no node owns. With `nodes`, it adds up to the totals. */
  unowned: UnownedLoad;
}

/** How even a workload is. Each figure is the busiest node's load over its fair share, so 1 is perfect. */
export interface Balance {
  /** The figure after. With a `sample`, the one to expect of traffic that the plan was not fitted to. */
  after: number;
  /** The figure before. */
  before: number;
  /** What no plan can beat: 1, or more where one slot outweighs a node's fair share. */
  best: number;
  /** The unit of load. */
  by: Measure;
  /** The slots that outweigh any node's fair share, heaviest first. */
  heavy_slots: HeavySlot[];
  /** Where slots were balanced by something else, what becomes of their bytes. */
  memory?: MemoryBalance;
  /** Where requests were balanced, how far their counts can be trusted. */
  sample?: Sampling;
}

/** A key with many bytes. */
export interface BigKey {
  /** Its owner, or null for none. */
  addr: string | null;
  /** The bytes that it has for certain. */
  bytes: number;
  /** How many more it may have, in other rows. */
  error: number;
  /** The key, if it is text. */
  key?: string;
  /** The key as hex, if it is not. */
  key_hex?: string;
  /** Their share of all bytes. */
  share: number;
  /** Whether only its first 1,024 bytes are given. */
  truncated: boolean;
}

/** A size for a deployment. */
export interface Capacity {
  /** The memory that each copy's fork takes during a snapshot. The instances have room for it. */
  fork_memory_bytes: number;
  /** The cores of that tier's instances. */
  instance_cores: number;
  /** The memory that each copy needs. */
  instance_memory_bytes: number;
  /** The memory of that tier's instances. */
  instance_size_bytes: number;
  /** How many instances there are: shards times copies. */
  instances: number;
  /** How far to trust it. */
  notes: string[];
  /** The memory that a shard needs, all its copies together. */
  shard_memory_bytes: number;
  /** How many shards to have. */
  shards: number;
  /** The larger of the tiers that the data and the requests call for. */
  tier: CapacityTier;
  /** Given today's shard count, whether larger instances alone would do. */
  today: ScaleUp | null;
  /** The steps that lead to the answer. */
  working: string[];
}

/** A class of deployment. */
export type CapacityTier = "small" | "medium" | "large";

/** A server of a cluster: a master, a replica, or one that is still shaking hands. */
export interface ClusterMember {
  /** The port of its cluster bus. */
  bus_port: number | null;
  /** Whether the answering node's bus link to it is down. */
  disconnected: boolean;
  /** Its config epoch. A replica shows its master's. */
  epoch: number;
  /** Whether it has yet to join (`handshake`). Until then it has no role, and a made-up ID. */
  handshake: boolean;
  /** Whether it is thought to be alive. */
  health: MemberHealth;
  /** The host for clients. Empty means the host that was asked, and `?` one that is not known. */
  host: string;
  /** The hostname that it announces. */
  hostname: string | null;
  /** Its node ID, or its address where the reply has no IDs. */
  id: string;
  /** Its IP address, if the reply gives one. */
  ip: string | null;
  /** Whether it is a master. */
  is_master: boolean;
  /** Whether it is the node that answered. */
  is_myself: boolean;
  /** The ID of the master that it replicates. */
  master: string | null;
  /** Whether its address has been lost (`noaddr`). */
  noaddr: boolean;
  /** Whether it is a replica that never promotes itself (`nofailover`). */
  nofailover: boolean;
  /** Its open migrations. A node shows only its own, and a Valkey replica repeats its master's. */
  open_slots: MemberOpenSlot[];
  /** The port for clients, or 0 if that is not known. */
  port: number;
  /** How far it has replicated, which only `CLUSTER SHARDS` shows. */
  replication_offset: number | null;
  /** The slots that it owns, as `[first, last]` ranges in order. */
  slots: number[][];
  /** Its TLS port, if the reply lists one apart. */
  tls_port: number | null;
}

/** One node's opinion of its cluster. */
export interface ClusterView {
  /** The reply that it was read from, which decides what it can show. */
  form: ClusterViewForm;
  /** Every server that it lists. */
  members: ClusterMember[];
}

/** Which reply a view was read from, from the one that shows least to the one that shows most. */
export type ClusterViewForm = "slots" | "shards" | "nodes";

/** One of the commands that a split command becomes. */
export interface CommandPart {
  /** That node's address. */
  addr: string;
  /** The whole command, name first, if it is all UTF-8. */
  args: string[] | null;
  /** Otherwise, each argument in hex. */
  args_hex: string[] | null;
  /** The index of its node. */
  node: number;
  /** For each of its keys, which of the original's keys it is, from 0: its index in a reply merged in key order. */
  positions: number[];
  /** Its slot, in a slot scheme. */
  slot: number | null;
}

/** Where a command goes. */
export interface CommandRoute {
  /** That node's address. */
  addr: string | null;
  /** Which arguments are hashed without being keys, as the channels of sharded pub/sub are. */
  channels: number[];
  /** Which arguments are keys. The command's name is argument 0. */
  keys: number[];
  /** Which nodes get it. */
  kind: RouteKind;
  /** How to make one reply of several. */
  merge: ReplyMerge;
  /** The node's index, if it goes to one node. */
  node: number | null;
  /** The commands to send in its place, if it is split. */
  parts: CommandPart[];
  /** Whether it only reads, so that a replica may answer it. */
  read_only: boolean;
  /** The slot, if it goes to one node of a slot scheme. */
  slot: number | null;
}

/** What a finding is about. */
export type Culprit = "key" | "tag" | "prefix";

/** The database's load just after a change in which no data is copied. Rates are reads a second. */
export interface DatabaseEffect {
  /** The reads that the cache gets. */
  cache_reads: number;
  /** The most that the database can serve, if that was given. */
  capacity: number | null;
  /** The difference. */
  extra_reads: number;
  /** Whether `reads_after` is within the capacity. */
  fits: boolean | null;
  /** The hit rate just after the change. */
  hit_rate_after: number;
  /** The hit rate today. */
  hit_rate_before: number;
  /** The part of that for keys with no owner, which miss for as long as they have none. */
  lasting_reads: number;
  /** If it does not fit at once, the best sequence of changes to the system's own settings that was found, for clients that cannot follow a ramp. Empty if none that was tried fits. */
  native_steps: NativeStep[] | null;
  /** Why it fits in no number of steps. */
  obstacle: string | null;
  /** The reads that it gets just after the change. */
  reads_after: number;
  /** The reads that the database gets today. */
  reads_before: number;
  /** In how many steps of a ramp the change fits, if the cache warms up after each. Null if in none, or with no capacity. */
  steps: number | null;
}

/** What a change of topology moves. Every share is from 0 to 1, of all keys. */
export interface Diff {
  /** Between two rings with the same positions, the arcs that move, in order. The list stops at 10,000. */
  arcs: MovedArc[];
  /** How many more arcs move than are listed. */
  arcs_left_out: number;
  /** The part of `moved` that goes between nodes that did not change. */
  between_unchanged: number;
  /** The size of a workload that has sizes. */
  bytes: number | null;
  /** Where the answer depends on what keys look like, a figure for each class. `moved` is then for the first. */
  classes: KeyClass[];
  /** The share of reads that meet an empty server or none, if no data is copied. By requests, where they are known. */
  cold: number;
  /** The part of `cold` that is spared if readdressed servers keep their data. */
  cold_if_emptied: number;
  /** Given the traffic, what the change does to the database behind the cache. */
  database: DatabaseEffect | null;
  /** The share that a replica takes over, with the data already there. */
  failed_over: number;
  /** The nodes behind `failed_over`. */
  failovers: Flow[];
  /** What moves from node to node, largest first. These add up to `moved`. */
  flows: Flow[];
  /** What a perfectly even scheme would move for the same nodes and weights. Null where weights place nothing. */
  ideal: number | null;
  /** How many keys were counted or sampled. */
  keys: number | null;
  /** The least that any scheme could move to take the nodes from their shares before to their shares after. */
  least: number;
  /** The keys that move, if they were asked for. */
  list?: MovedKey[];
  /** For a sampled diff, how far `moved` may be from the truth, at 95% confidence. */
  margin: number | null;
  /** What the shares are of: keys, unless a workload has only requests. */
  measure: Measure;
  /** How the figures were found. */
  method: Method;
  /** The share whose owner changes. */
  moved: number;
  /** How much of that moves. */
  moved_bytes: number | null;
  /** How many of those move. */
  moved_keys: number | null;
  /** How many of those are for keys that move. */
  moved_requests: number | null;
  /** Whether what moves depends on what keys look like, so that only your own keys give the real figure. */
  needs_keys: boolean;
  /** Each address's share before and after. */
  nodes: NodeShare[];
  /** What else is worth knowing about this change. */
  notes: string[];
  /** The part of `moved` that is left with no owner. */
  orphaned: number;
  /** If the change takes nodes down, what becomes of their keys. */
  outage: OutageEffect | null;
  /** The share that stays with its named node while the node's address changes. The new host may be empty. */
  readdressed: number;
  /** The nodes behind `readdressed`. */
  readdresses: Flow[];
  /** The requests of a workload that counts them. */
  requests: number | null;
  /** Between two slot tables, the slots that move, in order. */
  slots: MovedSlots[];
  /** Between two `range` topologies, the spans that move. */
  spans: MovedSpan[];
  /** The part of `cold` that has no owner, and so does not warm up. */
  stays_cold: number;
  /** The addresses that a counted workload leaves out. If there are any, the shares are not of all keys. */
  uncovered: string[];
  /** Where the tag rule changes, how many of your keys have a tag that stops keeping them together. */
  untagged_keys: number | null;
  /** Given a limit, whether both `moved` and `cold` are within it. */
  within_limit: boolean | null;
}

/** Each step from a key to its node. Positions are decimal text, since JavaScript would round 64-bit numbers. */
export interface Explanation {
  /** The hash function, by the scheme's own name for it. */
  hash: string | null;
  /** The key, if it is text. */
  key?: string;
  /** The key as hex, if it is not text. */
  key_hex?: string;
  /** The owner, if there is one. */
  node: NodeInfo | null;
  /** The point that owns the position, on a ring. */
  point: string | null;
  /** The hash's value. */
  position: string | null;
  /** The topology's scheme. */
  scheme: string;
  /** The slot, in a slot scheme. */
  slot: number | null;
  /** The same in words. */
  steps: Step[];
  /** The part of the key that is hashed, if that is not all of it. */
  tag: string | null;
  /** The tag as hex, if it is not text. */
  tag_hex?: string;
}

/** Keys that go from one address to another. */
export interface Flow {
  /** Their size, from a workload that has sizes. */
  bytes?: number;
  /** The address before, or null for no owner. */
  from: string | null;
  /** How many they are, in a counted diff. */
  keys?: number;
  /** Their requests, from a workload that counts them. */
  requests?: number;
  /** Their share of all keys. */
  share: number;
  /** The address after, or null for no owner. */
  to: string | null;
}

/** A hash tag, and where keys that carry it go. */
export interface FoundTag {
  /** The tag between its delimiters, as it goes in a key. */
  delimited: string;
  /** Its owner, if it has one. */
  node: NodeInfo | null;
  /** Its slot, in a slot scheme. */
  slot: number | null;
  /** The tag itself. */
  tag: string;
}

/** Something that is looked for. */
export type HealthCheck = "no_majority" | "unowned_slots" | "failed" | "suspected" | "unreachable" | "disagreement" | "open_migration" | "replication" | "address" | "no_replica" | "same_host" | "imbalance";

/** One thing that is wrong with a cluster. */
export interface HealthFinding {
  /** The check that found it. */
  check: HealthCheck;
  /** A sentence about it. */
  message: string;
  /** The addresses of the nodes concerned, the main one first. */
  nodes: string[];
  /** Whether it is a fault or a risk. */
  severity: HealthSeverity;
  /** The slots concerned, as `[first, last]` ranges. */
  slots: number[][];
}

/** A cluster's health. */
export interface HealthReport {
  /** What is wrong, errors first. */
  findings: HealthFinding[];
  /** How many masters there are, failed and empty ones included. */
  masters: number;
  /** Whether there is no finding, and no slot would go dark in the outage that was asked about. */
  ok: boolean;
  /** What would follow the failures that were asked about. */
  outage: Outage | null;
  /** How many of the 16,384 slots have an owner. */
  owned_slots: number;
  /** How many replicas there are, failed ones included. */
  replicas: number;
  /** The checks that the input supports only in part, or not at all. */
  unchecked: HealthUnchecked[];
  /** How many views were read. */
  views: number;
}

/** How bad a finding is. */
export type HealthSeverity = "error" | "warning";

/** A check that could have missed something. */
export interface HealthUnchecked {
  /** Which check. */
  check: HealthCheck;
  /** What the input lacks. */
  reason: string;
}

/** A slot too heavy to balance. */
export interface HeavySlot {
  /** Its load. */
  load: number;
  /** Its share of the whole load. */
  share: number;
  /** The slot. */
  slot: number;
}

/** A hash tag with much load. */
export interface HeavyTag {
  /** Its owner, or null for none. */
  addr: string | null;
  /** How much of that it has for certain. */
  amount: number;
  /** How much more it may have. */
  error: number;
  /** What it is weighed by. */
  measure: Measure;
  /** Its share of the whole. */
  share: number;
  /** The tag, if it is text. */
  tag?: string;
  /** The tag as hex, if it is not. */
  tag_hex?: string;
  /** Whether only its first 1,024 bytes are given. */
  truncated: boolean;
}

/** What an address holds of a workload. A figure that the workload lacks is left out. */
export interface Holding {
  /** The memory that they take. */
  bytes?: number;
  /** How many keys. */
  keys?: number;
  /** The requests that they get. */
  requests?: number;
}

/** A key with many requests. */
export interface HotKey {
  /** Its owner, or null for none. */
  addr: string | null;
  /** How many more it may have. */
  error: number;
  /** The key, if it is text. */
  key?: string;
  /** The key as hex, if it is not. */
  key_hex?: string;
  /** The requests that it has for certain. */
  requests: number;
  /** Their share of all requests. */
  share: number;
  /** Whether only its first 1,024 bytes are given. */
  truncated: boolean;
}

/** The topologies that explain some observations best. */
export interface Identification {
  /** Best first: all that tie for first, and a few more. */
  matches: SchemeMatch[];
  /** How many observations were used. */
  observations: number;
  /** The same in words, with what to try next. */
  summary: string;
  /** Whether one topology fits, or several, or none. */
  verdict: Verdict;
}

/** The figure for keys of one shape. */
export interface KeyClass {
  /** How far that may be from the truth, at 95% confidence. */
  margin: number;
  /** The share of them that moves. */
  moved: number;
  /** Which keys these are. */
  name: string;
}

/** A key, tag or prefix that stands out. */
export interface LoadFinding {
  /** What it is. */
  kind: Culprit;
  /** The figure in which it does. */
  measure: Measure;
  /** Its name, with U+FFFD for bytes that are not text. */
  name: string;
  /** The busiest node, if it accounts for at least half of that node's excess. */
  overloads: string | null;
  /** In that case, the busiest node's load over its fair share if it were gone. */
  ratio_without: number | null;
  /** Its share of that figure. */
  share: number;
}

/** The effect of caching some of the hottest keys in the clients. */
export interface LocalCache {
  /** The busiest node afterwards. */
  busiest: string;
  /** How many of the hottest keys are cached. */
  keys: number;
  /** Its load over its fair share, afterwards. */
  ratio: number;
  /** The requests that this takes off the busiest node. */
  requests: number;
  /** Their share of that node's requests. */
  share: number;
}

/** One of the three ways to weigh a workload. */
export type Measure = "keys" | "bytes" | "requests";

/** Which figures a workload has. The others are 0 in every row. */
export interface Measures {
  /** Whether it has sizes. */
  bytes: boolean;
  /** Whether it stands for stored keys, as a log of requests does not. */
  keys: boolean;
  /** Whether it has request counts. */
  requests: boolean;
}

/** Whether a server is thought to be alive, from best to worst. */
export type MemberHealth = "online" | "loading" | "suspected" | "failed";

/** One end of a slot's migration. It does not change who owns the slot. */
export interface MemberOpenSlot {
  /** Whether it is leaving or arriving. */
  direction: OpenSlotDirection;
  /** The ID of the node at the other end. */
  peer: string;
  /** The slot. */
  slot: number;
}

/** The data on the fullest master. */
export interface MemoryBalance {
  /** Its bytes after. */
  after: number;
  /** Its bytes before. */
  before: number;
}

/** How a diff's figures were found. */
export type Method = "exact" | "sampled" | "counted";

/** Part of a ring that goes from one address to another. Positions are decimal text, since they reach 64 bits. */
export interface MovedArc {
  /** The first position. */
  first: string;
  /** The address before, or null for no owner. */
  from: string | null;
  /** The last position, inclusive. An arc that passes the top of the ring is listed as two. */
  last: string;
  /** The address after, or null for no owner. */
  to: string | null;
}

/** A key that goes from one address to another. */
export interface MovedKey {
  /** The address before, or null for no owner. */
  from: string | null;
  /** The key, if it is text. */
  key?: string;
  /** The key as hex, if it is not. */
  key_hex?: string;
  /** The address after, or null for no owner. */
  to: string | null;
}

/** Slots that go from one address to another. */
export interface MovedSlots {
  /** The first slot. */
  first: number;
  /** The address before, or null for no owner. */
  from: string | null;
  /** The last slot, inclusive. */
  last: number;
  /** The address after, or null for no owner. */
  to: string | null;
}

/** Part of a range table that goes from one address to another. */
export interface MovedSpan {
  /** What it stops before, in a table by bytes, unless it runs to the end. */
  end?: string;
  /** `end` as hex, if it is not text. */
  end_hex?: string;
  /** The first id, in a table by number. */
  first?: string;
  /** The address before, or null for no owner. */
  from: string | null;
  /** The last id, in a table by number. */
  last?: string;
  /** The table's prefix. */
  prefix: string;
  /** Where it starts, in a table by bytes. */
  start?: string;
  /** `start` as hex, if it is not text. */
  start_hex?: string;
  /** The address after, or null for no owner. */
  to: string | null;
}

/** One of a sequence of changes to a system's own settings. */
export interface NativeStep {
  /** What to change, in words. */
  change: string;
  /** The share of reads that it makes cold. */
  cold: number;
  /** The reads a second that the database gets just after it. */
  reads: number;
  /** The topology after it. */
  topology: Topology;
}

/** A server that can own keys. */
export interface NodeInfo {
  /** Its address, as written. */
  addr: string;
  /** Its index in the topology's list, which every derived router keeps. */
  index: number;
  /** Its name, which some schemes hash. In a cluster, the node ID. */
  name: string | null;
  /** The addresses of its replicas. */
  replicas: string[];
  /** In a slot scheme, its slots as `[first, last]` ranges, ends inclusive. */
  slots: number[][] | null;
  /** Whether it is serving. */
  state: State;
  /** Its weight as written. The scheme says what none means. */
  weight: number | null;
}

/** The load on one address. */
export interface NodeLoad {
  /** The address. */
  addr: string;
  /** Their bytes. */
  bytes: number;
  /** Its fair share of any load, which follows from its weight. */
  due: number;
  /** Its different keys. */
  keys: number;
  /** Their requests. */
  requests: number;
}

/** An address's share of all keys, on each side. */
export interface NodeShare {
  /** The address. */
  addr: string;
  /** Its share after. */
  after: number;
  /** Its share before. */
  before: number;
  /** What it holds after, in a counted diff. */
  load_after?: Holding;
  /** What it holds before, in a counted diff. */
  load_before?: Holding;
}

/** Which way an open slot is going. */
export type OpenSlotDirection = "migrating" | "importing";

/** What would follow if some nodes failed at the same moment. */
export interface Outage {
  /** Other nodes that count as down, being failed, suspected or unreachable already. */
  already_down: string[];
  /** What the prediction had to assume. */
  assumptions: string[];
  /** Whether every key would be refused with `CLUSTERDOWN`, and not just those of the dark slots. */
  cluster_down: boolean;
  /** The slots that no node could serve once failovers are over, as `[first, last]` ranges. Without a majority, all. */
  dark_slots: number[][];
  /** The addresses of the nodes that were asked about. */
  failed: string[];
  /** Whether that many would remain. */
  majority: boolean;
  /** How many it takes to agree on a failure and elect a replica. */
  quorum: number;
  /** Each master that owns slots and would be down. */
  shards: ShardOutage[];
  /** Masters that would go on serving, having lost their last replica that could take over. */
  unprotected: string[];
  /** How many masters own slots, and so have a vote. */
  voters: number;
  /** How many of those would remain. */
  voters_left: number;
}

/** What the loss of some nodes does. Every share is from 0 to 1, of all keys. */
export interface OutageEffect {
  /** In a pool whose failed nodes list replicas, the result once one takes each node's place, as under Sentinel. */
  after_promotion: Promotion | null;
  /** Whether a Redis Cluster with its default settings refuses every key. */
  cluster_down: boolean;
  /** The addresses that serve before, and are down after. */
  failed: string[];
  /** The share that a replica takes over, with the data already there. */
  failed_over: number;
  /** The share that goes to another node, which does not have the data. */
  remapped: number;
  /** The share that no server answers for. */
  unreachable: number;
}

/** The part of a span that one node holds. */
export interface OwnedSpan {
  /** What it stops before, in a table by bytes, unless it runs to the end. */
  end?: string;
  /** `end` as hex, if it is not text. */
  end_hex?: string;
  /** The first id, in a table by number. */
  first?: string;
  /** The last id, in a table by number. */
  last?: string;
  /** The node to ask. It may be down, which a scan has to know. */
  node: NodeInfo;
  /** The table's prefix. */
  prefix: string;
  /** Where it starts, in a table by bytes. */
  start?: string;
  /** `start` as hex, if it is not text. */
  start_hex?: string;
}

/** What one worker has counted, to be merged with the others' parts. */
export interface PartialAnalysis {
  /** Shows whether `state` has come through unchanged. */
  checksum: string;
  /** The fingerprint of the topology that it was counted against. */
  fingerprint: string;
  /** The version of `state`'s layout. */
  format: number;
  /** The counts, in a form that is not for reading. */
  state: string;
}

/** The way from one topology to another: first the `replacements`, then the `batches` in order. */
export interface Plan {
  /** The topology that it ends with. */
  after: Topology;
  /** How even the workload ends, if one was balanced. */
  balance?: Balance;
  /** The slots to move. Empty unless both sides have the same slot scheme. */
  batches: PlanBatch[];
  /** The topology that it starts from. */
  before: Topology;
  /** What moves from node to node, largest first. */
  flows: Flow[];
  /** The version of the file. */
  format: number;
  /** What each address holds, before and after. */
  nodes: PlanNode[];
  /** In a plan in steps, what each costs. */
  ramp?: RampCost;
  /** Masters that hand all their slots to a replica. Moves name the new address. */
  replacements: Replacement[];
  /** In a plan in steps, the `ramp` topologies to deploy, in order. The last places keys as `after` does. */
  steps?: Topology[];
  /** The totals. */
  summary: PlanSummary;
  /** What to look at before carrying it out. */
  warnings: string[];
}

/** Moves to finish before the next are begun. */
export interface PlanBatch {
  /** How many of its bytes they hold. */
  bytes?: number;
  /** How many of the workload's keys they hold. */
  keys?: number;
  /** The moves. */
  moves: PlanMove[];
  /** How long those bytes take to send. */
  seconds?: number;
  /** How many slots it moves. */
  slots: number;
}

/** A run of slots that changes hands. No slot is in two moves of a plan. */
export interface PlanMove {
  /** The first slot. */
  first: number;
  /** The address of the master that has them. */
  from: string;
  /** The last slot, inclusive. */
  last: number;
  /** The address of the master that gets them. */
  to: string;
}

/** What one address holds. */
export interface PlanNode {
  /** The address. */
  addr: string;
  /** Its share after. */
  after: number;
  /** Its share of the key space before. */
  before: number;
  /** Its load after. */
  load_after?: number;
  /** Its load before, in the unit that was balanced. */
  load_before?: number;
  /** Its slots after. */
  slots_after?: number;
  /** Its slots before, in a slot scheme. */
  slots_before?: number;
}

/** A plan's totals. */
export interface PlanSummary {
  /** The bytes a second that `seconds` assumes. */
  bandwidth?: number;
  /** How many of its bytes move. */
  bytes?: number;
  /** How many of the workload's keys move. */
  keys?: number;
  /** The share of the key space that moves, from 0 to 1. */
  moved: number;
  /** How many there are after. */
  ranges_after?: number;
  /** How many runs of slots there are before, in a slot scheme. */
  ranges_before?: number;
  /** How long those bytes take to send. */
  seconds?: number;
  /** How many slots move, in a slot scheme. */
  slots?: number;
}

/** What a change does to one pool. */
export interface PoolDiff {
  /** Its name after, or null for a pool that is removed. */
  after: string | null;
  /** Its name before, or null for a new pool. */
  before: string | null;
  /** Its diff, if it is on both sides. */
  diff: Diff | null;
  /** Given a limit, whether the pool is within it. A removed pool loses all its keys, and a new one none. */
  within_limit: boolean | null;
}

/** What a change does to each pool of a file. */
export interface PoolsDiff {
  /** The pools of the first file, in its order, and then the new ones. */
  pools: PoolDiff[];
  /** Given a limit, whether every pool is within it. */
  within_limit: boolean | null;
}

/** The load of the keys that match a prefix. */
export interface PrefixLoad {
  /** Its part of the same figure as `share` on each node, in the order of `nodes`. */
  by_node: number[];
  /** Their bytes. */
  bytes: number;
  /** The bytes of its keys that never expire, if that is known. */
  bytes_without_ttl: number | null;
  /** Its keys, or null if the workload is a log or repeats keys. */
  keys: number | null;
  /** The prefix. `*` stands for an ID or a name, and `**` for keys that are too rare for a prefix of their own. */
  prefix: string;
  /** The busiest node's load over its fair share, if these keys moved to servers of their own. */
  ratio_without: number | null;
  /** Their requests. */
  requests: number;
  /** Its share of the requests, or else the bytes, or else the keys. */
  share: number;
}

/** What is left of an outage once replicas have been promoted, and clients have been given their addresses. */
export interface Promotion {
  /** The share that those replicas take over, with the data already there. */
  failed_over: number;
  /** The share that goes to another node. It is above 0 where a scheme places a node by its address. */
  remapped: number;
  /** The replicas that take over: the first that each failed node lists. */
  replicas: string[];
  /** The share that no server answers for. */
  unreachable: number;
}

/** What the steps of a plan cost, if no data is copied and the cache warms up after each. */
export interface RampCost {
  /** The most that the database can serve, if that was given. */
  capacity: number | null;
  /** The share of reads that go cold at each step. */
  cold: number[];
  /** Whether every step is within the capacity. */
  fits: boolean | null;
  /** Given the traffic, the reads a second that the database gets just after each step. */
  reads: number[] | null;
}

/** A cluster's reason for not running a command, and what to do next. */
export interface Redirect {
  /** Where to resend, as `host:port`. With none, resend to wherever the router then says. */
  addr: string | null;
  /** Whether to send `ASKING` first, on the same connection. */
  asking: boolean;
  /** The host of `addr`. Empty means the host that replied, where that was not given. */
  host: string | null;
  /** Which error it is. */
  kind: RedirectKind;
  /** The port that the reply names. */
  port: number | null;
  /** Whether to read the topology again soon. */
  refresh: boolean;
  /** Whether resending can help. Cap the tries: a half-open slot redirects in a circle. */
  retry: boolean;
  /** The slot, for `MOVED` and `ASK`. */
  slot: number | null;
  /** Whether to wait a little before resending. */
  wait: boolean;
}

/** The errors that a cluster adds to Redis. */
export type RedirectKind = "moved" | "ask" | "tryagain" | "crossslot" | "clusterdown";

/** A master whose place another server takes, by replicating it and then failing over. No slot is migrated. */
export interface Replacement {
  /** The master's address. */
  from: string;
  /** What to do, in order. */
  steps: string[];
  /** The address that takes over. */
  to: string;
}

/** How the replies of several nodes become one. Unless it says otherwise, an error from any is the reply. */
export type ReplyMerge = "none" | "key_order" | "concatenate" | "all_succeeded" | "one_succeeded" | "sum" | "min" | "max" | "logical_and" | "logical_or" | "special";

/** Which nodes get a command. */
export type RouteKind = "node" | "any_node" | "all_masters" | "all_nodes" | "split" | "cursor";

/** What a sample of requests can say about a plan. */
export interface Sampling {
  /** The busiest node's load over its fair share afterwards, in the sample itself. */
  fitted: number;
  /** The share of `after` by which the real figure may differ from it: three standard errors. */
  margin: number;
  /** If that is over 10%, the sample is too thin, and this many requests are needed. */
  needed: number | null;
  /** How many requests it has. */
  requests: number;
}

/** Whether today's shards would do on instances of some tier, which moves no key. */
export interface ScaleUp {
  /** Whether they would do. */
  enough: boolean;
  /** The memory that each copy needs. */
  instance_memory_bytes: number;
  /** The memory that each of them needs, all its copies together. */
  shard_memory_bytes: number;
  /** Today's shard count. */
  shards: number;
  /** The smallest tier whose instances would do. */
  tier: CapacityTier | null;
  /** The answer, in a sentence. */
  verdict: string;
}

/** A topology, and how much it explains. */
export interface SchemeMatch {
  /** Its scheme and the options that are not at their defaults, in a few words. */
  name: string;
  /** The share of the observations that it explains. */
  share: number;
  /** Its document. */
  topology: Topology;
}

/** What would become of one master's slots. */
export interface ShardOutage {
  /** The master's address. */
  master: string;
  /** The replicas of which one would be promoted. With none, the slots go dark. */
  promotable: string[];
  /** Its slots, as `[first, last]` ranges. */
  slots: number[][];
  /** Replicas that would be up but not promoted, so that it takes a `CLUSTER FAILOVER` by hand. */
  stranded: string[];
}

/** How uneven one figure is. */
export interface Skew {
  /** Whether that is under 1%. */
  beyond_chance: boolean;
  /** The address that has the most for its weight. */
  busiest: string;
  /** The figure. */
  measure: Measure;
  /** A bound on the probability that a perfect hash would leave any node as far from its fair share as one is. */
  p_value: number;
  /** Its load over its fair share: 1 is even. */
  ratio: number;
}

/** The load on one slot. */
export interface SlotLoad {
  /** Its owner, or null for none. */
  addr: string | null;
  /** Their bytes. */
  bytes: number;
  /** Its keys, or null if the workload repeats keys. */
  keys: number | null;
  /** Their requests. */
  requests: number;
  /** Its share of the figure that the slots are ranked by. */
  share: number;
  /** The slot. */
  slot: number;
}

/** Whether a node is serving. One that is not stays listed, and owns nothing. */
export type State = "up" | "down" | "removed";

/** One step of an explanation. */
export interface Step {
  /** What is found: `key`, `tag`, `hash`, `slot`, `point`, `node` and so on. */
  name: string;
  /** What it turns out to be. */
  text: string;
}

/** For each list, the most by which any figure is too low, or anything left out is above the last entry. */
export interface TopErrors {
  /** In bytes. */
  big_keys: number;
  /** In bytes. */
  big_tags: number;
  /** In requests. Like the next three, it is at most 1/8192 of the total. */
  hot_keys: number;
  /** In requests, or else keys. */
  hot_tags: number;
  /** For prefixes and namespaces, in the figure that they are ranked by. It has no fixed bound. */
  prefixes: number;
}

/** A topology document. */
export type Topology = Record<string, unknown>;

/** How long a key has left. */
export type Ttl = "minute" | "hour" | "day" | "week" | "longer" | "never";

/** The keys that have about the same time left. */
export interface TtlLoad {
  /** Their bytes. */
  bytes: number;
  /** How many keys have it. */
  keys: number;
  /** That time. */
  ttl: Ttl;
}

/** The keys of one type. */
export interface TypeLoad {
  /** Their bytes. */
  bytes: number;
  /** How many keys have it. */
  keys: number;
  /** The type. */
  type: ValueType;
}

/** The load on keys that no node owns. */
export interface UnownedLoad {
  /** Their bytes. */
  bytes: number;
  /** The different keys. */
  keys: number;
  /** Their requests. */
  requests: number;
}

/** What kind of value a key has. */
export type ValueType = "string" | "list" | "set" | "zset" | "hash" | "stream" | "array" | "module";

/** How an identification came out. */
export type Verdict = "one" | "several" | "nothing";
