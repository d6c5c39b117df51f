// The Router of `shardroute/core`, which works with any build of the module.

/** @import * as Public from "./types.js" */

import * as bindings from "./bindings.js";
import { Groups, listKeys } from "./groups.js";
import { DISPOSE, Handle } from "./handle.js";
import { asBatch, forEachBatch, writeOneBatch, writeKey } from "./keys.js";
import { checkKey, withList } from "./list.js";
import { guarded, views, wasm } from "./module.js";
import { Node, nodeLabels } from "./node.js";
import { OutputReader } from "./output.js";
import { toBatches } from "./packed.js";
import { redirectFields, replyToJson } from "./replies.js";
import { checkOptions, int32, isRecord, optionalText, toJson, toList, wholeNumber, wrongType } from "./values.js";

const { route: routeWritten } = wasm;
const MAX_UINT32 = 2 ** 32 - 1;

/** @type {(router: BaseRouter) => number} */
export let addressOf;

/**
 * A router's node for each index from -1 up.
 * @type {(router: BaseRouter) => readonly (Node | null)[]}
 */
export let ownersOf;

/**
 * Calls the module with a router's address.
 * @template T
 * @param {BaseRouter} router
 * @param {(address: number) => T} call
 */
export function withAddress(router, call) {
  return guarded(() => call(addressOf(router)));
}

/**
 * A router of the same class, made by a call that takes this one's address and returns another.
 * @template {BaseRouter} T
 * @param {T} router
 * @param {(address: number) => number} call
 * @returns {T}
 */
export function derive(router, call) {
  return Reflect.construct(router.constructor, [new Derived(withAddress(router, call), router)]);
}

/** A router that comes from another. Copying the nodes that they share is far quicker than reading them again. */
class Derived extends Handle {
  /** @type {BaseRouter | null} */
  #parent;

  /**
   * @param {number} address
   * @param {BaseRouter} parent
   */
  constructor(address, parent) {
    super(address);
    this.#parent = parent;
  }

  /** Lets go of it too, or a router would keep all its ancestors alive. */
  takeParent() {
    const parent = this.#parent;
    this.#parent = null;
    return parent;
  }
}

/** @param {unknown} document */
function build(document) {
  if (!isRecord(document)) throw wrongType("document", document, "an object; Router.parse reads text");
  const json = toJson(document);
  return new Handle(guarded(() => bindings.router_new(json)));
}

export class BaseRouter {
  #handle;
  /** @type {readonly Node[]} */
  #nodes;
  /**
   * The answer for each index from -1 up. Not frozen, since V8 reads frozen arrays slowly.
   * @type {(Node | null)[]}
   */
  #owners;
  /** @type {string[] | undefined} */
  #fieldNames;

  static {
    addressOf = (router) => router.#handle.address;
    ownersOf = (router) => router.#owners;
  }

  /** @param {Public.Topology | Handle} document */
  constructor(document) {
    const handle = document instanceof Handle ? document : build(document);
    this.#handle = handle;
    const parent = handle instanceof Derived ? handle.takeParent() : null;
    const parentOwners = parent ? parent.#owners : [];
    const json = guarded(() => bindings.router_nodes(handle.address, parent ? addressOf(parent) : 0));
    /** @type {(Public.Node | null)[]} */
    const changed = JSON.parse(json);
    const nodes = changed.map((fields, i) => new Node(fields ?? /** @type {Node} */ (parentOwners[i + 1])));
    this.#owners = [null, ...nodes];
    this.#nodes = Object.freeze(nodes);
  }

  /**
   * @param {unknown} reply
   * @param {Public.HostOption} [options]
   */
  static fromReply(reply, options = {}) {
    checkOptions(options, ["host"]);
    const json = replyToJson("reply", reply);
    const host = optionalText("host", options.host);
    return new this(new Handle(guarded(() => bindings.router_from_reply(json, host))));
  }

  /** @param {Public.Key} key */
  route(key) {
    const length = writeKey(key);
    if (length < 0) return this.routeMany(asBatch(key))[0];
    return this.#owners[routeWritten(this.#handle.address, length) + 1];
  }

  /** @param {Public.Keys | Public.PackedKeys} keys */
  routeMany(keys) {
    const batches = toBatches(keys);
    const owners = this.#owners;
    /** @type {(Node | null)[]} */
    const result = Array(batches.length);
    batches.forEach((count, first) => {
      const indexes = this.#routeBatch(count);
      for (let i = 0; i < count; i++) result[first + i] = owners[indexes[i] + 1];
    });
    return result;
  }

  /**
   * @param {Public.Keys | Public.PackedKeys} keys
   * @param {Public.RouteIndexesOptions} [options]
   */
  routeIndexes(keys, options) {
    if (options !== undefined) checkOptions(options, ["unowned"]);
    const unowned = options?.unowned === undefined ? undefined : int32("unowned", options.unowned);
    const batches = toBatches(keys);
    const result = new Int32Array(batches.length);
    batches.forEach((count, first) => result.set(this.#routeBatch(count).subarray(0, count), first));
    if (unowned === -1 || !result.includes(-1)) return result;
    if (unowned !== undefined) return result.map((index) => (index < 0 ? unowned : index));
    guarded(() => bindings.require_owners(result));
    return result;
  }

  /** @param {number} count */
  #routeBatch(count) {
    wasm.route_batch(this.#handle.address, count);
    return views.indexes;
  }

  /**
   * @template {Public.Key} K
   * @param {Iterable<K>} keys
   * @returns {Public.Groups<K>}
   */
  group(keys) {
    const list = listKeys(keys);
    const marks = new Int32Array(list.length);
    forEachBatch(list, (count, first) => {
      wasm.mark_batch(this.#handle.address, count);
      marks.set(views.indexes.subarray(0, count), first);
    });
    // A getter must not run while the result is being read.
    const given = [...list];
    const output = new OutputReader(withAddress(this, (address) => bindings.router_group(address, marks)));
    return new Groups(output, this.#owners, given);
  }

  /**
   * @param {Public.Key} key
   * @param {number} n
   */
  candidates(key, n) {
    const max = n === Infinity ? MAX_UINT32 : Math.min(wholeNumber("n", n), MAX_UINT32);
    const address = withList([checkKey("key", key)], (list) =>
      bindings.router_candidates(this.#handle.address, list, max),
    );
    return /** @type {Node[]} */ (new OutputReader(address).list().map((index) => this.#owners[index + 1]));
  }

  /** @param {Public.Keys | Record<string, Public.Key>} fields */
  routeFields(fields) {
    const values = isRecord(fields) ? this.#inFieldOrder(fields) : toList("fields", fields);
    const checked = Array.from(values, (value, i) => checkKey("fields", value, i));
    const index = withList(checked, (list) => bindings.router_route_fields(this.#handle.address, list, checked.length));
    return this.#owners[index + 1];
  }

  /** @param {Record<string, unknown>} fields */
  #inFieldOrder(fields) {
    this.#fieldNames ??= /** @type {string[]} */ (JSON.parse(withAddress(this, bindings.router_field_names)));
    const names = this.#fieldNames;
    checkOptions(fields, names, "fields");
    return names.map((name) => checkKey("fields", fields[name], name));
  }

  /** @param {Public.Key} key */
  slot(key) {
    let slot = -1;
    const visit = () => (slot = wasm.router_slot(this.#handle.address));
    if (writeOneBatch([checkKey("key", key)])) visit();
    else forEachBatch(asBatch(key), visit);
    return slot < 0 ? null : slot;
  }

  /** @param {number} slot */
  owner(slot) {
    int32("slot", slot);
    return this.#owners[guarded(() => bindings.router_owner(this.#handle.address, slot)) + 1];
  }

  /** @param {Public.Redirect} redirect */
  moved(redirect) {
    const { isMoved, slot, addr } = redirectFields(redirect);
    return derive(this, (address) => bindings.router_moved(address, isMoved, slot, addr));
  }

  /**
   * @param {Public.Key} key
   * @param {Public.ReadOptions} [options]
   */
  routeRead(key, options) {
    const node = this.route(key);
    return node && this.reader(node, options);
  }

  /**
   * @param {Public.Node} node
   * @param {Public.ReadOptions} [options]
   */
  reader(node, options = {}) {
    if (!(node instanceof Node) || this.#owners[node.index + 1] !== node) {
      throw wrongType("node", node, "one of this router's own nodes");
    }
    checkOptions(options, ["from", "turn"]);
    const from = optionalText("from", options.from) ?? "replica";
    const { turn = Math.floor(Math.random() * MAX_UINT32) } = options;
    wholeNumber("turn", turn);
    const replica = withAddress(this, (address) => bindings.router_reader(address, node.index, from, turn));
    return replica < 0 ? node.addr : node.replicas[replica];
  }

  /** @param {Public.NodeList} nodes */
  without(nodes) {
    const labels = nodeLabels("nodes", nodes);
    return derive(this, (address) => bindings.router_without(address, labels));
  }

  get nodes() {
    return this.#nodes;
  }

  /** @returns {Public.SavedTopology} */
  toJSON() {
    return JSON.parse(withAddress(this, bindings.router_document));
  }

  free() {
    this.#handle.free();
  }

  [DISPOSE]() {
    this.free();
  }
}
