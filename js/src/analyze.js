// Workloads and capacity.

/** @import * as Public from "./types.js" */

import { counted_free, counted_new } from "./bindings.js";
import { callBridge } from "./bridge.js";
import { guarded } from "./module.js";
import { checkOptions, snapshot, toList } from "./values.js";
import { workloadFields } from "./workload.js";

// A longer list is counted a chunk at a time, so that memory stays level. Rows this many fit in one request.
const CHUNK_ROWS = 2 ** 18;
const PART_OPTIONS = ["parts", "loadFormat", "hex", "pool", "host"];

/**
 * Counts all but the last chunk of a workload. `finish` gets a request for that chunk, and the count to go on from.
 * @template T
 * @param {Public.TopologySource} router
 * @param {Public.Workload | null | undefined} load
 * @param {Public.AnalyzeOptions} options
 * @param {(request: Record<string, unknown>, counted?: number) => T} finish
 */
export function withAnalysis(router, load, options, finish) {
  const { pool, host } = options;
  const parts = options.parts && toList("parts", options.parts);
  if (typeof load !== "object" || ArrayBuffer.isView(load) || !load || !(Symbol.iterator in load)) {
    return finish({ ...options, parts, ...workloadFields(load) });
  }
  const counted = guarded(counted_new);
  /** @type {unknown[]} */
  let chunk = [];
  let offset = 0;
  /**
   * An error gives the item's index in the whole workload, and not in its chunk.
   * @template R
   * @param {(fields: object) => R} call
   */
  const withChunk = (call) => {
    try {
      return call(workloadFields(/** @type {Public.Workload} */ (chunk)));
    } catch (error) {
      const shift = (/** @type {string} */ index) => String(offset + Number(index));
      if (error instanceof Error) error.message = error.message.replace(/(?<=^(?:load|keys)\[)\d+/, shift);
      throw error;
    }
  };
  try {
    for (const item of load) {
      if (chunk.length === CHUNK_ROWS) {
        withChunk((fields) => callBridge("analyze_part", { router }, { pool, host, keep: true, ...fields }, counted));
        chunk = [];
        offset += CHUNK_ROWS;
      }
      chunk.push(snapshot(item));
    }
    return withChunk((fields) => finish({ ...options, parts, ...fields }, counted));
  } finally {
    counted_free(counted);
  }
}

/** @type {typeof Public.analyze} */
export function analyze(router, load, options = {}) {
  checkOptions(options, ["top", "wholeLoad", ...PART_OPTIONS]);
  return withAnalysis(router, load, options, (request, counted) => callBridge("analyze", { router }, request, counted));
}

/** @type {typeof Public.analyzePart} */
export function analyzePart(router, load, options = {}) {
  checkOptions(options, PART_OPTIONS);
  return withAnalysis(router, load, options, ({ load: rows, ...request }, counted) => {
    // A worker's share may be empty, though a whole workload may not.
    const isEmpty = Array.isArray(rows) && rows.length === 0;
    return callBridge("analyze_part", { router }, isEmpty ? request : { ...request, load: rows }, counted);
  });
}

/** @type {typeof Public.capacity} */
export function capacity(demand) {
  return callBridge("capacity", {}, demand);
}
