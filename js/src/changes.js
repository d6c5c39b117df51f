// What a change moves, and how to make it.

/** @import * as Public from "./types.js" */

import { BaseRouter } from "./base-router.js";
import { callBridge } from "./bridge.js";
import { ShardrouteError } from "./errors.js";
import { isRecord, wrongType } from "./values.js";
import { workloadFields } from "./workload.js";

/**
 * The topologies and options of a change. `after` may be left out where the options hold an edit.
 * @param {Public.TopologySource} before
 * @param {unknown} after
 * @param {unknown} [options]
 * @returns {[Record<string, Public.TopologySource>, object]}
 */
export function changeRequest(before, after, options) {
  if (options === undefined && isOptions(after)) return changeRequest(before, null, after);
  if (options !== undefined && !isRecord(options)) throw wrongType("options", options, "an object such as { keys }");
  const { load, ...rest } = options ?? {};
  const workload = workloadFields(/** @type {Public.Workload} */ (load));
  if ((workload.keys || workload.files) && rest.keys !== undefined) {
    throw new ShardrouteError("invalid_argument", "load: got both `keys` and `load`, expected one");
  }
  /** @type {Record<string, Public.TopologySource>} */
  const topologies = { before };
  if (after !== undefined && after !== null) topologies.after = /** @type {Public.TopologySource} */ (after);
  return [topologies, { ...rest, ...workload }];
}

/** @param {unknown} value */
function isOptions(value) {
  return isRecord(value) && !(value instanceof BaseRouter) && !("scheme" in value) && !("nodes" in value);
}

/**
 * @param {Public.TopologySource} before
 * @param {Public.TopologySource | Public.DiffOptions | null} after
 * @param {Public.DiffOptions} [options]
 * @returns {Public.Diff}
 */
export function diff(before, after, options) {
  return callBridge("diff", ...changeRequest(before, after, options));
}

/**
 * @param {Public.TopologySource} before
 * @param {Public.TopologySource | Public.PlanOptions | null} [after]
 * @param {Public.PlanOptions} [options]
 * @returns {Public.Plan}
 */
export function plan(before, after, options) {
  return callBridge("plan", ...changeRequest(before, after, options));
}

/** @type {typeof Public.readPlan} */
export function readPlan(stored) {
  return callBridge("plan_read", {}, { plan: stored });
}

/** @type {typeof Public.planScript} */
export function planScript(stored) {
  return callBridge("plan_script", {}, { plan: stored });
}
