// A likely next node, so that one click shows what growing the pool would move.

/** @import { Node } from "shardroute" */
/** @import { Addition } from "./changes.js" */

/**
 * @param {readonly Node[]} nodes
 * @param {readonly Addition[]} added
 * @returns {Addition}
 */
export function suggestNode(nodes, added) {
  const last = nodes[nodes.length - 1];
  const all = [...nodes, ...added];
  const [, host, port = ""] = /^(.*?)(:\d+)?$/s.exec(last.addr) ?? [];
  // In a slot scheme a name is an ID that the server picks.
  const name = last.slots ? null : last.name;
  return {
    addr: countOn(host, port, new Set(all.map((node) => node.addr))),
    name: name ? countOn(name, "", new Set(all.map((node) => node.name))) : undefined,
    weight: last.weight ?? undefined,
  };
}

/**
 * Counts up the number that ends `stem`, or gives it one, until the result is free.
 * @param {string} stem
 * @param {string} suffix
 * @param {Set<unknown>} taken
 */
function countOn(stem, suffix, taken) {
  const [digits] = /\d{1,9}$/.exec(stem) ?? [""];
  const prefix = digits ? stem.slice(0, -digits.length) : `${stem || "node"}-`;
  for (let number = Number(digits || 1) + 1; ; number++) {
    const label = prefix + String(number).padStart(digits.length, "0") + suffix;
    if (!taken.has(label)) return label;
  }
}
