// The cold calls, which crates/bridge answers with JSON.

/** @import * as Public from "./types.js" */

import { BaseRouter, addressOf } from "./base-router.js";
import { call } from "./bindings.js";
import { withCopiedList } from "./list.js";
import { guarded } from "./module.js";
import { toRequest } from "./request.js";
import { isRecord, toJson, toList, wrongType } from "./values.js";

/**
 * @param {string} name
 * @param {Record<string, Public.TopologySource>} topologies the request's fields that are topologies
 * @param {object} options its other fields, and `keys` or `files`, which travel beside it
 * @param {number} counted the address of an analysis to go on from, if not 0
 */
export function callBridge(name, topologies, options, counted = 0) {
  const { keys, files, ...request } = toRequest(options);
  /** @type {BaseRouter[]} */
  const routers = [];
  for (const [field, source] of Object.entries(topologies)) {
    if (source instanceof BaseRouter) {
      request[field] = routers.length;
      routers.push(source);
    } else if (typeof source === "string" || isRecord(source)) {
      request[field] = source;
    } else {
      throw wrongType(field, source, "a Router, a topology document or a topology's text");
    }
  }
  const json = toJson(request);
  const areFiles = files !== undefined;
  const send = (list = 0) => call(name, json, Uint32Array.from(routers, addressOf), list, areFiles, counted);
  if (areFiles) return JSON.parse(withCopiedList(/** @type {Public.Key[]} */ (files), send));
  if (keys === undefined) return JSON.parse(guarded(send));
  return JSON.parse(withCopiedList(toList("keys", /** @type {Public.Keys} */ (keys)), send));
}
