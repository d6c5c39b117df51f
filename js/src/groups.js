/** @import * as Public from "./types.js" */
/** @import { OutputReader } from "./output.js" */

import { isBytes, snapshot, toList } from "./values.js";

/**
 * The caller's own keys as an array, with a copy in place of any buffer that the iterable has since refilled.
 * @template {Public.Key} K
 * @param {Iterable<K>} keys
 * @returns {readonly K[]}
 */
export function listKeys(keys) {
  /** @type {K[]} */
  const originals = [];
  const list = toList("keys", keys, (key) => {
    originals.push(key);
    return snapshot(key);
  });
  return originals.length === 0 ? list : list.map((copy, i) => (isSameBytes(originals[i], copy) ? originals[i] : copy));
}

/**
 * @param {unknown} a
 * @param {unknown} b
 */
function isSameBytes(a, b) {
  return isBytes(a) && isBytes(b) && a.length === b.length && a.every((byte, i) => byte === b[i]);
}

/**
 * @template {Public.Key} K
 * @implements {Public.Groups<K>}
 */
export class Groups {
  /**
   * @param {OutputReader} output what `router_group` wrote
   * @param {readonly (Public.Node | null)[]} owners the node for each index from -1 up
   * @param {readonly K[]} keys
   */
  constructor(output, owners, keys) {
    const unowned = output.list();
    /** @type {Public.Group<K>[]} */
    this.groups = [];
    for (let count = output.next(); count > 0; count--) {
      const node = /** @type {Public.Node} */ (owners[output.next() + 1]);
      const positions = output.list();
      const slots = output.list();
      this.groups.push({ node, keys: pick(keys, positions), positions, slots: slots.length > 0 ? slots : null });
    }
    this.unowned = { keys: pick(keys, unowned), positions: unowned };
  }

  [Symbol.iterator]() {
    return this.groups.values();
  }
}

/**
 * @template T
 * @param {readonly T[]} list
 * @param {number[]} positions
 */
function pick(list, positions) {
  /** @type {T[]} */
  const picked = Array(positions.length);
  for (let i = 0; i < positions.length; i++) picked[i] = list[positions[i]];
  return picked;
}
