// The package's public types. tsc checks the source against them.

/// <reference lib="esnext.disposable" preserve="true" />

import type { Diff, Explanation, State } from "./results.js";

export type * from "./results.js";

/** A string is hashed as UTF-8, with U+FFFD for a lone surrogate. A `Buffer` is a `Uint8Array`. */
export type Key = string | Uint8Array;

/** An array or other iterable of keys, but not a single string. */
export type Keys = Iterable<Key> & object;

/** Nodes of a router, or their names or addresses. */
export type NodeList = Iterable<Node | string> & object;

/** A node of a topology document. A string in its place is its `addr`. */
export interface NodeSpec {
  addr: string;
  name?: string;
  weight?: number;
  replicas?: readonly string[];
  /** In a slot scheme, its slots as `[first, last]` ranges, ends inclusive. */
  slots?: readonly (readonly number[])[];
  state?: State;
}

/** A topology document: a scheme, its options in the original's spelling, and its nodes. */
export interface Topology {
  scheme: string;
  nodes: readonly (NodeSpec | string)[];
  [option: string]: unknown;
}

/** A topology document with every option spelt out. */
export interface SavedTopology extends Topology {
  format: number;
  nodes: NodeSpec[];
}

/** A router, a topology document, or text in any format that `Router.parse` reads. */
export type TopologySource = Router | Topology | string;

export interface ParseOptions {
  /** Which pool to read, where the text holds several. */
  pool?: string;
  /** The host that gave a cluster reply, for a node that does not know its own address. */
  host?: string;
}

export interface RouteIndexesOptions {
  /** The index to give a key with no owner, usually -1. Without it, such a key is an error. */
  unowned?: number;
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

/** `pool` and `host` apply to each side that is given as text. */
export interface DiffOptions extends ParseOptions {
  /** Count what moves among these keys, not among all possible ones. */
  keys?: Keys;
}

/**
 * The Redis Cluster slot of a key, as `CLUSTER KEYSLOT` gives it.
 *
 * @example
 * slot("foo"); // 12182
 */
export function slot(key: Key): number;

/** The slot of each key, in order. */
export function slotMany(keys: Keys): number[];

/** What moves when `before` becomes `after`, and from where to where. */
export function diff(before: TopologySource, after: TopologySource, options?: DiffOptions): Diff;

/** A server that can own keys. A router makes each of its nodes once, so they can be compared and used as map keys. */
export class Node {
  private constructor();
  /** Its place in `router.nodes`, which every derived router keeps. */
  readonly index: number;
  readonly addr: string;
  /** In a cluster, the node ID. */
  readonly name: string | null;
  /** As written. The scheme says what none means. */
  readonly weight: number | null;
  /** The addresses of its replicas. */
  readonly replicas: readonly string[];
  /** A node that is not up stays listed, and owns nothing. */
  readonly state: State;
  /** In a slot scheme, its slots as `[first, last]` ranges, ends inclusive. */
  readonly slots: readonly (readonly [number, number])[] | null;
  /** Its address. */
  toString(): string;
}

/**
 * Says which node owns a key. It never changes: `without` and `edit` give new routers.
 *
 * @example
 * const router = new Router({ scheme: "modulo", hash: "crc16", nodes: ["a:6379", "b:6379", "c:6379"] });
 * router.route("foo")?.addr; // "b:6379"
 */
export class Router {
  constructor(document: Topology);

  /** Reads text in any known format, such as a topology document, nutcracker.yml or `CLUSTER NODES`. */
  static parse(text: string | Uint8Array, options?: ParseOptions): Router;

  /** Reads a file in any of those formats, given its path or `file:` URL. It needs Node's file system. */
  static load(path: string | { href: string }, options?: ParseOptions): Router;

  /** Every node, in the document's order. */
  readonly nodes: readonly Node[];

  /** Traps in the topology, such as a hash that sends every key to one node. */
  readonly warnings: string[];

  /** Equal for routers that send every key to the same address in the same way. */
  readonly fingerprint: string;

  /** The node that owns a key, or null if none does. */
  route(key: Key): Node | null;

  /** The owner of each key, in order. */
  routeMany(keys: Keys): (Node | null)[];

  /** The index in `nodes` of each key's owner. */
  routeIndexes(keys: Keys, options?: RouteIndexesOptions): Int32Array;

  /** Each step from a key to its node. */
  explain(key: Key): Explanation;

  /** The router that the original system uses while these nodes are down. */
  without(nodes: NodeList): Router;

  /** The router after a change of configuration. */
  edit(edits: Edits): Router;

  /** The topology document, which `new Router` reads back. */
  toJSON(): SavedTopology;

  /** Gives the router's memory back now, without waiting for the collector. Its nodes stay usable. */
  free(): void;

  /** The same as `free`, for `using`. */
  [Symbol.dispose](): void;
}

/** Bad input, other than a value of the wrong type, which is a `TypeError`. */
export class ShardrouteError extends Error {
  constructor(code: string, message: string);
  /** What sort of thing went wrong, such as `"invalid_topology"`. Codes never change. */
  readonly code: string;
}
