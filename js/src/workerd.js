// The entry for Cloudflare Workers. The loader has to come first.

import "./load-workerd.js";

export * from "./api.js";
