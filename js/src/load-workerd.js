// workerd may refuse to compile bytes, but it imports a compiled module.

import { initSync } from "./bindings.js";
// @ts-expect-error: only workerd can resolve this file.
import compiled from "./bindings_bg.wasm";

initSync({ module: compiled });
