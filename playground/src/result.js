// What is on show, from which the report, the command and the link are made.

/** @import { ReportOptions, Router } from "shardroute" */
/** @import { Change } from "./changes.js" */
/** @import { Side } from "./sides.js" */

import { report } from "shardroute";

import { applyChanges } from "./changes.js";

/**
 * @typedef {object} Result
 * @property {Side[]} sides the baseline, if there is one, and then the text
 * @property {Change[]} changes with each new node as the router shows it, which is without its credentials
 * @property {Router} before
 * @property {Router} after the same as `before` if nothing is compared
 * @property {string[]} keys
 */

/**
 * @param {Side[]} sides
 * @param {Change[]} changes
 * @param {string[]} keys
 * @returns {Result}
 */
export function makeResult(sides, changes, keys) {
  const { router } = sides[sides.length - 1];
  const after = applyChanges(router, changes);
  let index = router.nodes.length;
  const shown = changes.map((change) => {
    if ("node" in change) return change;
    const { addr, name } = after.nodes[index++];
    return { addr, name: name ?? undefined, weight: change.weight };
  });
  return { sides, changes: shown, before: sides[0].router, after, keys };
}

/**
 * @param {Result} result
 * @param {ReportOptions} [options]
 */
export function drawReport({ sides, before, after, keys }, options) {
  const names = sides.map(({ file = "text in the playground", linked }) => (linked ? `${linked} (from a link)` : file));
  const all = { source: [...new Set(names)].join(" → "), mark: keys, ...options };
  return before === after ? report("show", after, all) : report("diff", before, after, all);
}
