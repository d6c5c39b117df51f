// What several nodes say about their cluster.

/** @import * as Public from "./types.js" */

import { callBridge } from "./bridge.js";
import { plainReply } from "./replies.js";
import { toRequest } from "./request.js";
import { toList } from "./values.js";

/** @param {Iterable<unknown>} views */
export function plainViews(views) {
  return Array.from(toList("views", views), (view, i) => plainReply(`views[${i}]`, view));
}

/** @type {typeof Public.clusterView} */
export function clusterView(reply) {
  return callBridge("cluster_view", {}, { reply: plainReply("reply", reply) });
}

/** @type {typeof Public.mergeViews} */
export function mergeViews(views, options = {}) {
  return callBridge("merge", {}, { ...toRequest(options), views: plainViews(views) });
}

/** @type {typeof Public.check} */
export function check(cluster, options = {}) {
  if (Array.isArray(cluster)) return callBridge("check", {}, { ...toRequest(options), views: plainViews(cluster) });
  return callBridge("check", { topology: /** @type {Public.TopologySource} */ (cluster) }, options);
}
