// For browsers and bundlers: the module is in a string, so it needs no file, fetch, plugin or `await`.
// It is compressed first, because a web server's gzip finds few repeats in base64.

import { gunzipSync, strToU8 } from "fflate";

import { gzipped } from "./embedded.js";

/*! Includes fflate, copyright Arjun Barrett, under the MIT License. */
export const source = gunzipSync(strToU8(atob(gzipped), true));
