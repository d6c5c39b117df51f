// The routers of one drawing. The collector cannot see how large they are, so they are freed before the next.

/** @import { Router } from "shardroute" */

/** @type {Set<Router>} */
const routers = new Set();

/** @param {Router} router */
export function held(router) {
  routers.add(router);
  return router;
}

export function freeRouters() {
  for (const router of routers) router.free();
  routers.clear();
}
