// Starts the module from a string, which needs no file, fetch, bundler plugin or `await`.

import { initSync } from "./bindings.js";
import embedded from "./embedded.js";

/** @param {typeof embedded} _ */
function decode({ first, singles, byRank, length, text }) {
  // Reading an array is faster than `charCodeAt`.
  const codes = new TextEncoder().encode(text);
  const bytes = new Uint8Array(length);
  let offset = 0;
  for (let i = 0; i < length; i++) {
    let rank = codes[offset++] - first;
    if (rank >= singles) rank = (rank - singles + 1) * singles + codes[offset++] - first;
    bytes[i] = byRank[rank];
  }
  return bytes;
}

initSync({ module: decode(embedded) });
