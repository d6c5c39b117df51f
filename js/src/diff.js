/** @import * as Public from "./types.js" */

import { callBridge } from "./bridge.js";

/** @type {typeof Public.diff} */
export function diff(before, after, options = {}) {
  return callBridge("diff", { before, after }, options);
}
