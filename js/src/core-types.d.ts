// The types of `shardroute/core`, which `shardroute` builds on. tsc checks the source against them.

/// <reference lib="es2022" preserve="true" />
/// <reference lib="esnext.disposable" preserve="true" />

import type { Redirect, State } from "./results.js";

export type { Redirect, RedirectKind, State } from "./results.js";

/** A string is hashed as UTF-8, with U+FFFD for a lone surrogate. A `Buffer` is a `Uint8Array`. */
export type Key = string | Uint8Array;

/** An array or other iterable of keys, but not a single string. */
export type Keys = Iterable<Key> & object;

/** Keys laid end to end, as in an Arrow column: key `i` is `bytes` from `offsets[i]` up to `offsets[i + 1]`. */
export interface PackedKeys {
  bytes: Uint8Array;
  offsets: Int32Array | Uint32Array | BigInt64Array | BigUint64Array | readonly number[];
}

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

export interface HostOption {
  /** The host that gave a cluster's reply, for an address in it that has none. */
  host?: string;
}

export interface RouteIndexesOptions {
  /** The index to give a key with no owner, usually -1. Without it, such a key is an error. */
  unowned?: number;
}

export interface ReadOptions {
  /** Who may answer. The default is `"replica"`, which means the master only where it has no replica. */
  from?: "master" | "replica" | "any";
  /** Which of them answers: count it up to take turns. The default is random. */
  turn?: number;
}

/** Some keys of a list, as they were given. */
export interface KeysAt<K extends Key = Key> {
  keys: K[];
  /** Where each is in the list, ascending. */
  positions: number[];
}

/** The keys that one node owns. */
export interface Group<K extends Key = Key> extends KeysAt<K> {
  node: Node;
  /** The slot of each key, in a slot scheme. */
  slots: number[] | null;
}

/** Keys by owner. It iterates over `groups`. */
export interface Groups<K extends Key = Key> extends Iterable<Group<K>> {
  /** One for each node that owns any of the keys, by index. */
  groups: Group<K>[];
  /** The keys that no node owns. */
  unowned: KeysAt<K>;
}

/**
 * The Redis Cluster slot of a key, as `CLUSTER KEYSLOT` gives it.
 *
 * @example
 * slot("foo"); // 12182
 */
export function slot(key: Key): number;

/** The slot of each key, in order. */
export function slotMany(keys: Keys | PackedKeys): number[];

/**
 * Reads `MOVED`, `ASK`, `TRYAGAIN`, `CROSSSLOT` or `CLUSTERDOWN`, and says what to do next. Any other reply gives null.
 *
 * @example
 * parseRedirect("ASK 42 10.0.0.5:7001")?.asking; // true
 */
export function parseRedirect(reply: string | Uint8Array | Error, options?: HostOption): Redirect | null;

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
 * Says which node owns a key. It never changes: a change gives a new router.
 *
 * @example
 * const router = new Router({ scheme: "modulo", hash: "crc16", nodes: ["a:6379", "b:6379", "c:6379"] });
 * router.route("foo")?.addr; // "b:6379"
 */
export class Router {
  constructor(document: Topology);

  /** Reads what a client hands back for `CLUSTER SLOTS`, `CLUSTER SHARDS` or `CLUSTER NODES`. */
  static fromReply(reply: unknown, options?: HostOption): Router;

  /** Every node, in the document's order. */
  readonly nodes: readonly Node[];

  /** The node that owns a key, or null if none does. */
  route(key: Key): Node | null;

  /** The owner of each key, in order. */
  routeMany(keys: Keys | PackedKeys): (Node | null)[];

  /** The index in `nodes` of each key's owner. */
  routeIndexes(keys: Keys | PackedKeys, options?: RouteIndexesOptions): Int32Array;

  /** The keys by owner, with where each came from, so that replies can be put back in order. */
  group<K extends Key>(keys: Iterable<K> & object): Groups<K>;

  /** Up to `n` distinct nodes for a key, in fallback order. */
  candidates(key: Key, n: number): Node[];

  /** In a `layered` topology, the owner of a key whose fields are given apart: in order, or by name. */
  routeFields(fields: Keys | Record<string, Key>): Node | null;

  /** A key's slot in this router's scheme, or null if it has no slots. */
  slot(key: Key): number | null;

  /** The node that owns a slot, or null if none does. */
  owner(slot: number): Node | null;

  /** A new router. After `MOVED` the slot has its new owner; after any other redirect it routes as this one does. */
  moved(redirect: Redirect): this;

  /** The address that takes a read of a key, or null if no node owns it. */
  routeRead(key: Key, options?: ReadOptions): string | null;

  /** The address that takes a read of the keys of one of this router's nodes. */
  reader(node: Node, options?: ReadOptions): string;

  /** The router that the original system uses while these nodes are down. */
  without(nodes: NodeList): this;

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
