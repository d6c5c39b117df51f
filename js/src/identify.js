/** @import * as Public from "./types.js" */

import { callBridge } from "./bridge.js";
import { checkKey } from "./list.js";
import { Node } from "./node.js";
import { checkOptions, toList, wrongType } from "./values.js";

/** @type {typeof Public.identify} */
export function identify(observed, options = {}) {
  checkOptions(options, ["hint", "hex", "pool", "host"]);
  const { hint, ...rest } = options;
  const fields = { ...rest, ...(typeof observed === "string" ? { observed } : unzip(observed)) };
  if (hint === undefined || Array.isArray(hint)) return callBridge("identify", {}, { ...fields, hint });
  return callBridge("identify", { hint: /** @type {Public.TopologySource} */ (hint) }, fields);
}

/** @param {Iterable<readonly [Public.Key, string | Public.Node]>} observed */
function unzip(observed) {
  const pairs = Array.from(toList("observed", observed), (pair, i) => {
    if (!Array.isArray(pair) || pair.length !== 2) throw wrongType(`observed[${i}]`, pair, "[key, addr]");
    return { key: checkKey(`observed[${i}]`, pair[0], 0), addr: pair[1] instanceof Node ? pair[1].addr : pair[1] };
  });
  return { keys: pairs.map(({ key }) => key), observed: pairs.map(({ addr }) => addr) };
}
