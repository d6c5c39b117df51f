// For browsers and bundlers: the module is in a string, so it needs no file, fetch, plugin or `await`.

import { gunzipSync, strToU8 } from "fflate";

import base64 from "./embedded.js";

/*! Includes fflate, copyright Arjun Barrett, under the MIT License. */
export const source = gunzipSync(strToU8(atob(base64), true));
