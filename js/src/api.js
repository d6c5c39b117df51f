// The public names of `shardroute`. types.d.ts documents them.

export { analyze, analyzePart, capacity } from "./analyze.js";
export { diff, plan, planScript, readPlan } from "./changes.js";
export { CommandTable } from "./commands.js";
export { ShardrouteError } from "./errors.js";
export { identify } from "./identify.js";
export { Node } from "./node.js";
export { parseRedirect } from "./replies.js";
export { report } from "./report.js";
export { Router } from "./router.js";
export { slot, slotMany } from "./slot.js";
export { SlotSet } from "./slot-set.js";
export { check, clusterView, mergeViews } from "./views.js";
