// Results as HTML.

/** @import * as Public from "./types.js" */

import { analysisRequest } from "./analyze.js";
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
  const [topologies, request] = requestFor(of, args);
  const { mark, ...fields } = /** @type {Public.ReportOptions} */ (request);
  const marks = mark && Array.from(toList("mark", mark), (key, i) => withHexBytes({ key: checkKey("mark", key, i) }));
  return callBridge("report", topologies, { ...fields, of, mark: marks });
}

/**
 * @param {string} of
 * @param {any[]} args
 * @returns {[Record<string, Public.TopologySource>, object]}
 */
function requestFor(of, [first, second, third]) {
  if (of === "plan" && isRecord(first) && "batches" in first) return [{}, { ...second, plan: first }];
  if (of === "plan" || of === "diff") return changeRequest(first, second, third);
  return [{ router: first }, of === "analyze" ? analysisRequest(first, second, third ?? {}) : { ...second }];
}
