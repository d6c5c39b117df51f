// The module imports this file too: see bindings/wasm/src/error.rs.

/** @import * as Public from "./types.js" */

/** @implements {Public.ShardrouteError} */
export class ShardrouteError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }

  static {
    this.prototype.name = "ShardrouteError";
  }
}

/**
 * @param {string} where
 * @param {string} found
 * @param {number} limit in bytes
 */
export function tooLong(where, found, limit) {
  return new ShardrouteError("limit", `${where}: got ${found}, expected at most ${limit / 2 ** 20} MiB`);
}

export function throwOutOfMemory() {
  throw new ShardrouteError(
    "out_of_memory",
    "WebAssembly has no memory left. The collector frees routers only between turns of the event loop, " +
      "so call free() on those that a long loop makes, and pass fewer keys at a time.",
  );
}
