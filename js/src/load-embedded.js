// Starts the module from base64, which needs no file, fetch, bundler plugin or `await`.

import { initSync } from "./bindings.js";
import base64 from "./embedded.js";

const text = atob(base64);
const bytes = new Uint8Array(text.length);
for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
initSync({ module: bytes });
