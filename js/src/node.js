/** @import * as Public from "./types.js" */

import { toList, wrongType } from "./values.js";

/** @implements {Public.Node} */
export class Node {
  /** @param {Public.Node} fields */
  constructor(fields) {
    this.index = fields.index;
    this.addr = fields.addr;
    this.name = fields.name;
    this.weight = fields.weight;
    this.replicas = fields.replicas;
    this.state = fields.state;
    this.slots = fields.slots;
    // Freezing is slow, and another Node's lists need none.
    if (!(fields instanceof Node)) {
      Object.freeze(this.replicas);
      Object.freeze(this.slots);
      this.slots?.forEach(Object.freeze);
    }
    Object.freeze(this);
  }

  toString() {
    return this.addr;
  }
}

/**
 * The names or addresses by which the core knows these nodes.
 * @param {string} where
 * @param {Iterable<Public.Node | string>} nodes
 */
export function nodeLabels(where, nodes) {
  return Array.from(toList(where, nodes), (node, i) => nodeLabel(`${where}[${i}]`, node));
}

/**
 * @param {string} where
 * @param {unknown} node
 */
export function nodeLabel(where, node) {
  if (node instanceof Node) return node.name ?? node.addr;
  if (typeof node !== "string") throw wrongType(where, node, "a Node, or its name or address");
  return node;
}
