// The types of `shardroute`. tsc checks the source against them.

import { Router as CoreRouter } from "./core-types.js";
import type { HostOption, Key, Keys, Node, NodeList, NodeSpec, SavedTopology, Topology } from "./core-types.js";
import type * as Results from "./results.js";

export * from "./core-types.js";
export type { Topology } from "./core-types.js";
export type * from "./results.js";

/** A router, a topology document, or text in any format that `Router.parse` reads. */
export type TopologySource = Router | Topology | string;

export interface ParseOptions extends HostOption {
  /** Which pool to read, where the text holds several. */
  pool?: string;
}

export interface Edits {
  add?: readonly (NodeSpec | string)[];
  remove?: NodeList;
  /** New addresses, by name or old address. A node keeps its name, weight and place. */
  replace?: Record<string, string> | ReadonlyMap<string, string>;
  /** New weights, by name or address. */
  weights?: Record<string, number> | ReadonlyMap<string, number>;
  /** New values for the scheme's options. */
  options?: Record<string, unknown>;
}

/** An id in a range table. Above 2^53, use a bigint or a string. */
export type Id = number | bigint | string;

/** A span of a table by bytes, from `start` up to, and not including, `end`. A bound that is left out is open. */
export interface ByteSpan {
  start?: Key;
  end?: Key;
}

/** The part of a span that one node holds. */
export type SpanPart = Omit<Results.OwnedSpan, "node"> & { node: Node };

export type TagTarget = { slot: number } | { node: Node | string };

/** A hash tag, and where keys that carry it go. */
export type Tag = Omit<Results.FoundTag, "node"> & { node: Node | null };

/** A number is sent as `String` writes it, as ioredis does. */
export type Argument = Key | number | bigint;

export interface CommandOptions {
  /** For commands beyond those of Redis and Valkey. */
  table?: CommandTable;
}

/** Where a command goes. */
export interface Route extends Omit<Results.CommandRoute, "node" | "parts"> {
  /** The node, if it goes to one. */
  node: Node | null;
  /** The commands to send in its place, if it is split. */
  parts: RoutePart[];
}

/** One of the commands that a split command becomes. */
export interface RoutePart extends Omit<Results.CommandPart, "node" | "args" | "args_hex"> {
  node: Node;
  /** The whole command, name first, made of the values that were given. */
  args: Argument[];
}

/** Says which node owns a key, where a command goes, and why. It never changes: a change gives a new router. */
export class Router extends CoreRouter {
  /** Reads text in any known format, such as a topology document, nutcracker.yml or `CLUSTER NODES`. */
  static parse(text: string | Uint8Array, options?: ParseOptions): Router;

  /** The names that `pool` can pick from in such text. There are none in a format that holds one topology. */
  static pools(text: string | Uint8Array): string[];

  /** Reads a file in any of those formats, given its path or `file:` URL. It needs Node's file system. */
  static load(path: string | { href: string }, options?: ParseOptions): Router;

  /** Reads what a client hands back for `CLUSTER SLOTS`, `CLUSTER SHARDS` or `CLUSTER NODES`. */
  static fromReply(reply: unknown, options?: HostOption): Router;

  /** The same from several nodes' replies, merged by config epoch as Redis settles them. */
  static fromReplies(replies: Iterable<unknown> & object, options?: HostOption): Router;

  /** Traps in the topology, such as a hash that sends every key to one node. */
  readonly warnings: string[];

  /** Equal for routers that send every key to the same address in the same way. */
  readonly fingerprint: string;

  /** The URL that a Redis client connects to for each node, or null for a node that is not up. */
  redisUrls(options?: { db?: number }): (string | null)[];

  /** Each step from a key to its node. */
  explain(key: Key): Results.Explanation;

  /** The router after a change of configuration. */
  edit(edits: Edits): this;

  /**
   * The same placement, with `***` for the credentials in its addresses and in those of routers derived from it.
   * To compare two routers, pass the first one's result as `before`, so that both show a node in the same way.
   */
  hideCredentials(before?: Router): Router;

  /**
   * Where a command goes, given its name and arguments.
   *
   * @example
   * router.routeCommand(["SET", "foo", 1]).slot; // 12182
   */
  routeCommand(args: readonly Argument[], options?: CommandOptions): Route;

  /** Where a transaction goes as a whole. `WATCH`, `MULTI` and `EXEC` may be among its commands. */
  routeTransaction(commands: Iterable<readonly Argument[]>, options?: CommandOptions): Route;

  /** In a `range` topology, the nodes that hold the ids from `first` to `last`, in order. A missing bound is open. */
  routeSpan(prefix: string, first?: Id | null, last?: Id | null): SpanPart[];
  /** The same for a table by bytes. */
  routeSpan(prefix: string, span: ByteSpan): SpanPart[];

  /** The shortest hash tag that lands on a slot or a node. */
  tag(target: TagTarget): Tag;
}

/** The commands of Redis and Valkey, and those that a server says it has. */
export class CommandTable {
  /** The built-in commands, extended by `reply` if it is given. */
  constructor(reply?: unknown);
  /** Learns the commands in a server's raw reply to `COMMAND` or `COMMAND INFO`, and says how many were new. */
  extend(reply: unknown): number;
  /** Which of a command's arguments are keys. Its name is argument 0. */
  keys(args: readonly Argument[]): number[];
  /** Gives its memory back now, without waiting for the collector. */
  free(): void;
  /** The same as `free`, for `using`. */
  [Symbol.dispose](): void;
}

/** A set, text such as `"0-99 512"`, or slots and `[first, last]` ranges. */
export type Slots = SlotSet | string | Iterable<number | readonly number[]>;

/** A set of Redis Cluster slots. It never changes. */
export class SlotSet {
  constructor(slots?: Slots);
  readonly size: number;
  /** Ascending `[first, last]` ranges, ends inclusive. */
  readonly ranges: readonly (readonly [number, number])[];
  has(slot: number): boolean;
  union(other: Slots): SlotSet;
  intersection(other: Slots): SlotSet;
  difference(other: Slots): SlotSet;
  symmetricDifference(other: Slots): SlotSet;
  complement(): SlotSet;
  isSubsetOf(other: Slots): boolean;
  isSupersetOf(other: Slots): boolean;
  isDisjointFrom(other: Slots): boolean;
  equals(other: Slots): boolean;
  [Symbol.iterator](): Iterator<number>;
  /** As `CLUSTER NODES` lists slots. */
  toString(): string;
  /** Its ranges. */
  toJSON(): readonly (readonly [number, number])[];
}

/** Lines of `KEY<TAB>ADDR`, or pairs such as those of a `Map`. */
export type Observations = string | Iterable<readonly [Key, string | Node]>;

export interface IdentifyOptions extends ParseOptions {
  /** The nodes with their order, names and weights: a list of them, or a topology. */
  hint?: TopologySource | readonly (NodeSpec | string)[];
  /** Whether the keys in the lines are hex. */
  hex?: boolean;
}

/** Which schemes and options explain where keys were seen, best first. */
export function identify(observed: Observations, options?: IdentifyOptions): Results.Identification;

/** All that one reply to `CLUSTER NODES`, `SLOTS` or `SHARDS` says, in any form that `Router.fromReply` takes. */
export function clusterView(reply: unknown): Results.ClusterView;

/** Settles several nodes' replies by config epoch, as Redis does. `new Router` takes the `topology`. */
export function mergeViews(
  views: Iterable<unknown> & object,
  options?: HostOption,
): { topology: SavedTopology; view: Results.ClusterView };

export interface CheckOptions extends HostOption {
  /** Nodes or whole hosts: also say what would follow if they failed. */
  fail?: NodeList;
  /** Checks to leave out. */
  skip?: readonly Results.HealthCheck[];
}

/** A cluster's health, from a list of its nodes' replies, or from one topology. */
export function check(cluster: readonly unknown[] | TopologySource, options?: CheckOptions): Results.HealthReport;

/** A key of a workload, with its size and how often it is asked for. */
export interface WorkloadRow {
  key: Key;
  bytes?: number | bigint;
  requests?: number | bigint;
}

/** Keys or rows; or a whole file's content: anything that `--load` takes, such as an RDB file; or several files. */
export type Workload = Iterable<Key | WorkloadRow> | string | Uint8Array | { files: Iterable<string | Uint8Array> };

export interface WorkloadOptions {
  /** How to read a file that could be read in two ways, as the command line's `--load-format`. */
  loadFormat?: string;
  /** Whether a file's keys are hex. */
  hex?: boolean;
}

/** A number, or text as the command line takes it, such as `"40GB"`, `"1Gbit"` or `"25%"`. */
export type Amount = number | bigint | string;

/** The edits apply to `after`, or with none to `before`. `pool` and `host` apply to each side whose text needs them. */
export interface ChangeOptions extends Edits, WorkloadOptions, ParseOptions {
  load?: Workload;
  /** The workload is all the load there is, even if some nodes have none of it. */
  wholeLoad?: boolean;
  /** The pool of `after`, where it is not `pool`. */
  afterPool?: string;
}

export interface TrafficOptions {
  /** Requests a second. With `hitRate`, the result estimates the effect on the database. */
  qps?: Amount;
  readsPerRequest?: Amount;
  hitRate?: Amount;
  /** The reads a second that the database can take. */
  dbCapacity?: Amount;
}

export interface DiffOptions extends ChangeOptions, TrafficOptions {
  /** Count what moves among these keys, not among all possible ones. */
  keys?: Keys;
  /** Also list the keys that move. */
  list?: boolean;
  /** Nodes that go down. */
  fail?: NodeList;
  /** The result says whether more than this share moves or goes cold. */
  maxMoved?: Amount;
  /** Named servers that get a new address keep their data, so their keys do not go cold. */
  readdressedKeepData?: boolean;
}

/** What moves when `before` becomes `after`, from where to where, and what that costs. */
export function diff(before: TopologySource, after: TopologySource | null, options?: DiffOptions): Results.Diff;
/** The same for an edit or an outage. */
export function diff(before: TopologySource, options: DiffOptions): Results.Diff;

export interface PlanOptions extends ChangeOptions, TrafficOptions {
  /** What to balance, given `load`. */
  by?: "keys" | "bytes" | "requests";
  /** The most data that a master may end with: a size, or a multiple of its fair share such as "120%". */
  maxMemory?: Amount;
  /** The most slots in a batch. */
  batch?: number;
  /** For the estimates of time: a rate as text, or bytes a second. */
  bandwidth?: Amount;
  /** Into how many steps of a ramp to cut the change. With `dbCapacity`, the default is the fewest that fit. */
  steps?: number;
}

/** The moves, in batches, that make `before` into `after`. With no change given, it rebalances. */
export function plan(before: TopologySource, after?: TopologySource | null, options?: PlanOptions): Results.Plan;
/** The same for an edit. */
export function plan(before: TopologySource, options: PlanOptions): Results.Plan;

/** Checks a plan, or the text of its file. */
export function readPlan(plan: Results.Plan | string): Results.Plan;

/** The shell script of `codis-admin` commands that carries a Codis plan out. */
export function planScript(plan: Results.Plan | string): string;

export interface PartOptions extends WorkloadOptions, ParseOptions {
  /** Results of `analyzePart` for the same topology, to count as well. */
  parts?: Iterable<Results.PartialAnalysis>;
}

export interface AnalyzeOptions extends PartOptions {
  /** How many of the hottest and biggest to list. */
  top?: number;
  /** The workload is all the load there is, even if some nodes have none of it. */
  wholeLoad?: boolean;
}

/** The load on each node, its skew, and the hottest and biggest keys. An iterable is read a piece at a time. */
export function analyze(router: TopologySource, load: Workload | null, options?: AnalyzeOptions): Results.Analysis;

/** One worker's share of an analysis, as plain data for the `parts` of a later call. */
export function analyzePart(
  router: TopologySource,
  load: Workload | null,
  options?: PartOptions,
): Results.PartialAnalysis;

export interface Demand {
  /** The size of the data, in bytes or with a unit. */
  data: Amount;
  /** Requests a second. */
  qps: Amount;
  /** How many servers hold each shard. */
  copies?: Amount;
  buffer?: Amount;
  overhead?: Amount;
  /** The share of an instance's data that its fork copies during a snapshot: "25%" by default. */
  fork?: Amount;
  /** Today's shard count. */
  shards?: Amount;
}

/** How many shards a load needs and how much memory each takes, with the working. */
export function capacity(demand: Demand): Results.Capacity;

export interface ReportOptions {
  /** Give a whole page, not a fragment for a page of your own. */
  page?: boolean;
  /** Where the topology came from, such as the name of its file. The report says so. */
  source?: string;
  /** Up to 100 keys to pin on the map. */
  mark?: Keys;
  /** Draw only these sections. */
  sections?: readonly ("summary" | "notes" | "database" | "map" | "flows" | "nodes" | "batches" | "keys" | "prefixes")[];
}

/** Self-contained HTML that draws a topology: its ring or slot map, and each node's share. */
export function report(of: "show", router: TopologySource, options?: ParseOptions & ReportOptions): string;
/** The same for a diff, given the arguments of `diff`. */
export function report(
  of: "diff",
  before: TopologySource,
  after: TopologySource | (DiffOptions & ReportOptions) | null,
  options?: DiffOptions & ReportOptions,
): string;
/** The same for a plan, given the arguments of `plan`. */
export function report(
  of: "plan",
  before: TopologySource,
  after?: TopologySource | (PlanOptions & ReportOptions) | null,
  options?: PlanOptions & ReportOptions,
): string;
/** The same for a plan that is already made. */
export function report(of: "plan", plan: Results.Plan, options?: ReportOptions): string;
/** The same for a workload, given the arguments of `analyze`. */
export function report(
  of: "analyze",
  router: TopologySource,
  load: Workload | null,
  options?: AnalyzeOptions & ReportOptions,
): string;
