// The public names. types.d.ts documents them.

export { diff } from "./diff.js";
export { ShardrouteError } from "./errors.js";
export { Node } from "./node.js";
export { Router } from "./router.js";
export { slot, slotMany } from "./slot.js";
