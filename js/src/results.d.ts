// The shapes of shardroute's results.
// Generated from the Rust types by `cargo run -p shardroute-typegen`.

/** What a change of topology moves. Every share is from 0 to 1, of all keys. */
export interface Diff {
  /** Where the answer depends on what keys look like, a figure for each class. `moved` is then for the first. */
  classes: KeyClass[];
  /** The share that a replica takes over, with the data already there. */
  failed_over: number;
  /** The nodes behind `failed_over`. */
  failovers: Flow[];
  /** What moves from node to node, largest first. These add up to `moved`. */
  flows: Flow[];
  /** How many keys were counted or sampled. */
  keys: number | null;
  /** For a sampled diff, how far `moved` may be from the truth, at 95% confidence. */
  margin: number | null;
  /** How the figures were found. */
  method: Method;
  /** The share whose owner changes. */
  moved: number;
  /** How many of those move. */
  moved_keys: number | null;
  /** Each address's share before and after. */
  nodes: NodeShare[];
  /** What else is worth knowing about this change. */
  notes: string[];
  /** The share that stays with its named node while the node's address changes. The new host may be empty. */
  readdressed: number;
  /** The nodes behind `readdressed`. */
  readdresses: Flow[];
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
  /** The address before, or null for no owner. */
  from: string | null;
  /** How many they are, in a counted diff. */
  keys?: number;
  /** Their share of all keys. */
  share: number;
  /** The address after, or null for no owner. */
  to: string | null;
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

/** How a diff's figures were found. */
export type Method = "exact" | "sampled" | "counted";

/** A server that can own keys. */
export interface NodeInfo {
  /** Its address, as written. */
  addr: string;
  /** Its place in the topology's list, which every derived router keeps. */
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

/** An address's share of all keys, on each side. */
export interface NodeShare {
  /** The address. */
  addr: string;
  /** Its share after. */
  after: number;
  /** Its share before. */
  before: number;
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

/** A topology document. */
export type Topology = Record<string, unknown>;
