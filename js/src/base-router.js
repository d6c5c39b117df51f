// The part of Router that works with any build of the module.

/** @import * as Public from "./types.js" */

import * as bindings from "./bindings.js";
import { Handle } from "./handle.js";
import { asBatch, forEachBatch, writeKey } from "./keys.js";
import { guarded, views, wasm } from "./module.js";
import { Node, nodeLabels } from "./node.js";
import { checkOptions, isRecord, toJson, toList, wrongType } from "./values.js";

const { route: routeWritten } = wasm;

/**
 * Calls the module with a router's address.
 * @type {<T>(router: BaseRouter, call: (address: number) => T) => T}
 */
export let withAddress;

/**
 * A router of the same class, made by a call that takes this one's address and returns another.
 * @template {BaseRouter} T
 * @param {T} router
 * @param {(address: number) => number} call
 * @returns {T}
 */
export function derive(router, call) {
  return Reflect.construct(router.constructor, [new Handle(withAddress(router, call))]);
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
  /** The answer for each index from -1 up. Not frozen, since V8 reads frozen arrays slowly. */
  #owners;

  static {
    withAddress = (router, call) => guarded(() => call(router.#handle.address));
  }

  /** @param {Public.Topology | Handle} document */
  constructor(document) {
    this.#handle = document instanceof Handle ? document : build(document);
    /** @type {Public.Node[]} */
    const nodes = JSON.parse(withAddress(this, bindings.router_nodes));
    this.#nodes = Object.freeze(nodes.map((fields) => new Node(fields)));
    this.#owners = [null, ...this.#nodes];
  }

  /** @param {Public.Key} key */
  route(key) {
    const length = writeKey(key);
    if (length < 0) return this.routeMany(asBatch(key))[0];
    return this.#owners[routeWritten(this.#handle.address, length) + 1];
  }

  /** @param {Public.Keys} keys */
  routeMany(keys) {
    const list = toList("keys", keys);
    const owners = this.#owners;
    /** @type {(Node | null)[]} */
    const result = Array(list.length);
    forEachBatch(list, (count, first) => {
      const indexes = this.#routeBatch(count);
      for (let i = 0; i < count; i++) result[first + i] = owners[indexes[i] + 1];
    });
    return result;
  }

  /**
   * @param {Public.Keys} keys
   * @param {Public.RouteIndexesOptions} [options]
   */
  routeIndexes(keys, options = {}) {
    checkOptions(options, ["unowned"]);
    const { unowned } = options;
    if (unowned !== undefined && (typeof unowned !== "number" || (unowned | 0) !== unowned)) {
      throw wrongType("unowned", unowned, "a 32-bit integer, such as -1");
    }
    const list = toList("keys", keys);
    const result = new Int32Array(list.length);
    forEachBatch(list, (count, first) => result.set(this.#routeBatch(count).subarray(0, count), first));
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

  /** @param {Public.NodeList} nodes */
  without(nodes) {
    const labels = nodeLabels("nodes", nodes);
    return derive(this, (address) => bindings.router_without(address, labels));
  }

  get nodes() {
    return this.#nodes;
  }

  /** @returns {string[]} */
  get warnings() {
    return JSON.parse(withAddress(this, bindings.router_warnings));
  }

  get fingerprint() {
    return withAddress(this, bindings.router_fingerprint);
  }

  /** @returns {Public.SavedTopology} */
  toJSON() {
    return JSON.parse(withAddress(this, bindings.router_document));
  }

  free() {
    this.#handle.free();
  }

  // The fallback is the symbol that compilers use where the engine has no `using`.
  [/** @type {typeof Symbol.dispose} */ (Symbol.dispose ?? Symbol.for("Symbol.dispose"))]() {
    this.free();
  }
}
