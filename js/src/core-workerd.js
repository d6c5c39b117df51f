// The entry of `shardroute/core` for Cloudflare Workers. The loader has to come first.

import "./load-workerd.js";

export * from "./core-api.js";
