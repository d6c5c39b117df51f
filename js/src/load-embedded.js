// Starts the module from a string, which needs no file, fetch, bundler plugin or `await`.

import { initSync } from "./bindings.js";
import text from "./embedded.js";

const bytes = new Uint8Array(text.length);
for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
initSync({ module: bytes });
