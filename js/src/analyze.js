// Workloads and capacity.

/** @import * as Public from "./types.js" */

import { callBridge } from "./bridge.js";
import { checkOptions, snapshot, toList } from "./values.js";
import { workloadFields } from "./workload.js";

// A longer list is counted a chunk at a time, so that memory stays level. Rows this many fit in one request.
const CHUNK_ROWS = 2 ** 18;
const PART_OPTIONS = ["parts", "loadFormat", "hex", "pool", "host"];

/**
 * The fields of a request that covers a whole workload: its last chunk, and a part for all that came before.
 * @param {Public.TopologySource} router
 * @param {Public.Workload | null | undefined} load
 * @param {Public.AnalyzeOptions} options
 */
export function analysisRequest(router, load, options) {
  const { pool, host } = options;
  let parts = options.parts && toList("parts", options.parts);
  if (typeof load !== "object" || ArrayBuffer.isView(load) || !load || !(Symbol.iterator in load)) {
    return { ...options, parts, ...workloadFields(load) };
  }
  let chunk = [];
  for (const item of load) {
    if (chunk.length === CHUNK_ROWS) {
      parts = [callBridge("analyze_part", { router }, { pool, host, parts, ...workloadFields(chunk) })];
      chunk = [];
    }
    chunk.push(snapshot(item));
  }
  return { ...options, parts, ...workloadFields(chunk) };
}

/** @type {typeof Public.analyze} */
export function analyze(router, load, options = {}) {
  checkOptions(options, ["top", "wholeLoad", ...PART_OPTIONS]);
  return callBridge("analyze", { router }, analysisRequest(router, load, options));
}

/** @type {typeof Public.analyzePart} */
export function analyzePart(router, load, options = {}) {
  checkOptions(options, PART_OPTIONS);
  const { load: rows, ...request } = analysisRequest(router, load, options);
  // A worker's share may be empty, though a whole workload may not.
  const isEmpty = Array.isArray(rows) && rows.length === 0;
  return callBridge("analyze_part", { router }, isEmpty ? request : { ...request, load: rows });
}

/** @type {typeof Public.capacity} */
export function capacity(demand) {
  return callBridge("capacity", {}, demand);
}
