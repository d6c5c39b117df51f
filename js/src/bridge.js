// The cold calls, which crates/bridge answers with JSON.

/** @import * as Public from "./types.js" */

import { BaseRouter, withAddress } from "./base-router.js";
import { call, key_list_append, key_list_free, key_list_new } from "./bindings.js";
import { forEachBatch } from "./keys.js";
import { guarded } from "./module.js";
import { isRecord, toJson, toList, wrongType } from "./values.js";

/**
 * @param {string} name
 * @param {Record<string, Public.TopologySource>} topologies the request's fields that are topologies
 * @param {{ keys?: Public.Keys }} options its other fields, which the bridge checks, and the keys
 */
export function callBridge(name, topologies, options) {
  if (!isRecord(/** @type {unknown} */ (options))) throw wrongType("options", options, "an object such as { keys }");
  const { keys, ...fields } = options;
  /** @type {BaseRouter[]} */
  const routers = [];
  /** @type {Record<string, unknown>} */
  const request = fields;
  for (const [field, source] of Object.entries(topologies)) {
    if (source instanceof BaseRouter) request[field] = routers.push(source) - 1;
    else if (typeof source === "string" || isRecord(source)) request[field] = source;
    else throw wrongType(field, source, "a Router, a topology document or a topology's text");
  }
  const json = toJson(request);

  const keyList = keys === undefined ? 0 : guarded(key_list_new);
  try {
    forEachBatch(toList("keys", keys === undefined ? [] : keys), (count) => {
      guarded(() => key_list_append(keyList, count));
    });
    const addresses = Uint32Array.from(routers, (router) => withAddress(router, (address) => address));
    return JSON.parse(guarded(() => call(name, json, addresses, keyList)));
  } finally {
    if (keyList !== 0) key_list_free(keyList);
  }
}
