/** @import * as Public from "./types.js" */

import { asBatch, writeKey } from "./keys.js";
import { views, wasm } from "./module.js";
import { toBatches } from "./packed.js";

const { slot: slotOfWritten } = wasm;

/** @type {typeof Public.slot} */
export function slot(key) {
  const length = writeKey(key);
  return length >= 0 ? slotOfWritten(length) : slotMany(asBatch(key))[0];
}

/** @type {typeof Public.slotMany} */
export function slotMany(keys) {
  const batches = toBatches(keys);
  /** @type {number[]} */
  const result = Array(batches.length);
  batches.forEach((count, first) => {
    wasm.slot_batch(count);
    const { slots } = views;
    for (let i = 0; i < count; i++) result[first + i] = slots[i];
  });
  return result;
}
