// The entry of `shardroute/core` for Node, browsers and bundlers. The loader has to come first.

import "./load-embedded.js";

export * from "./core-api.js";
