// The entry for Node, browsers and bundlers. The loader has to come first.

import "./load-embedded.js";

export * from "./api.js";
