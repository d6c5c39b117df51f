// Keys or arguments that a call needs all at once (bindings/wasm/src/list.rs).

/** @import { Key } from "./types.js" */

import { list_append, list_free, list_new } from "./bindings.js";
import { KEY_TYPES, forEachBatch, writeOneBatch } from "./keys.js";
import { guarded } from "./module.js";
import { isBytes, wrongType } from "./values.js";

/**
 * @param {string} where
 * @param {unknown} value
 * @param {number | string} [item] its index or name in `where`
 */
export function checkKey(where, value, item) {
  if (typeof value === "string" || isBytes(value)) return value;
  throw wrongType(item === undefined ? where : `${where}[${JSON.stringify(item)}]`, value, KEY_TYPES);
}

/**
 * Calls the module with a list of checked keys, or with 0 if they fit in the buffer.
 * @template T
 * @param {readonly Key[]} keys
 * @param {(list: number) => T} call
 */
export function withList(keys, call) {
  return writeOneBatch(keys) ? guarded(() => call(0)) : withCopiedList(keys, call);
}

/**
 * Calls the module with a list of any length.
 * @template T
 * @param {readonly Key[]} keys
 * @param {(list: number) => T} call
 */
export function withCopiedList(keys, call) {
  const list = guarded(list_new);
  try {
    forEachBatch(keys, (count) => guarded(() => list_append(list, count)));
    return guarded(() => call(list));
  } finally {
    list_free(list);
  }
}
