// Results as HTML.

/** @import * as Public from "./types.js" */

import { withAnalysis } from "./analyze.js";
import { callBridge } from "./bridge.js";
import { changeRequest } from "./changes.js";
import { checkKey } from "./list.js";
import { withHexBytes } from "./request.js";
import { isRecord, toList } from "./values.js";

/**
 * @param {string} of
 * @param {any[]} args those of the call that `of` names
 * @returns {string}
 */
export function report(of, ...args) {
  const [first, second, third] = args;
  if (of === "analyze") {
    return withAnalysis(first, second, third ?? {}, (fields, counted) => draw(of, { router: first }, fields, counted));
  }
  if (of === "plan" && isRecord(first) && "batches" in first) return draw(of, {}, { ...second, plan: first });
  if (of === "plan" || of === "diff") return draw(of, ...changeRequest(first, second, third));
  return draw(of, { router: first }, { ...second });
}

/**
 * @param {string} of
 * @param {Record<string, Public.TopologySource>} topologies
 * @param {object} request
 * @param {number} [counted]
 * @returns {string}
 */
function draw(of, topologies, request, counted) {
  const { mark, ...fields } = /** @type {Public.ReportOptions} */ (request);
  const marks = mark && Array.from(toList("mark", mark), (key, i) => withHexBytes({ key: checkKey("mark", key, i) }));
  return callBridge("report", topologies, { ...fields, of, mark: marks }, counted);
}
