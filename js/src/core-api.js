// The public names of `shardroute/core`. core-types.d.ts documents them.

import { BaseRouter } from "./base-router.js";

export { ShardrouteError } from "./errors.js";
export { Node } from "./node.js";
export { parseRedirect } from "./replies.js";
export { slot, slotMany } from "./slot.js";

export class Router extends BaseRouter {}
