// The rest of Router, which needs a module built with the cargo feature `full`.

/** @import * as Public from "./types.js" */

import { BaseRouter, derive, withAddress } from "./base-router.js";
import { router_edit, router_explain, router_parse } from "./bindings.js";
import { ShardrouteError, tooLong } from "./errors.js";
import { Handle } from "./handle.js";
import { toBytes } from "./keys.js";
import { guarded } from "./module.js";
import { nodeLabels } from "./node.js";
import { checkOptions, isRecord, toJson, wrongType } from "./values.js";

// The core's own limit, checked here too because the module never gives back the memory that a copy took.
const LONGEST_TEXT = 64 * 2 ** 20;
// An explanation repeats its key, escaped, and has to fit in one JavaScript string.
const LONGEST_EXPLAINED_KEY = 16 * 2 ** 20;

export class Router extends BaseRouter {
  /**
   * @param {string | Uint8Array} text
   * @param {Public.ParseOptions} [options]
   */
  static parse(text, options = {}) {
    checkOptions(options, ["pool", "host"]);
    const [pool, host] = [optionalText("pool", options.pool), optionalText("host", options.host)];
    const bytes = toBytes("text", text, LONGEST_TEXT);
    return new Router(new Handle(guarded(() => router_parse(bytes, pool, host))));
  }

  /**
   * @param {string | URL} path
   * @param {Public.ParseOptions} [options]
   */
  static load(path, options) {
    // Not an import, which bundlers for the browser would try to resolve.
    const fs = globalThis.process?.getBuiltinModule?.("node:fs");
    if (!fs) throw new TypeError("Router.load needs Node's file system; give the file's text to Router.parse");
    const { size } = fs.statSync(path);
    if (size > LONGEST_TEXT) throw tooLong(String(path), `${size} bytes`, LONGEST_TEXT);
    try {
      return Router.parse(fs.readFileSync(path), options);
    } catch (error) {
      throw error instanceof ShardrouteError ? new ShardrouteError(error.code, `${path}: ${error.message}`) : error;
    }
  }

  /**
   * @param {Public.Key} key
   * @returns {Public.Explanation}
   */
  explain(key) {
    const bytes = toBytes("key", key, LONGEST_EXPLAINED_KEY);
    return JSON.parse(withAddress(this, (address) => router_explain(address, bytes)));
  }

  /** @param {Public.Edits} edits */
  edit(edits) {
    if (!isRecord(/** @type {unknown} */ (edits))) throw wrongType("edits", edits, "an object such as { add: [...] }");
    const { remove } = edits;
    const request = toJson({ ...edits, remove: remove === undefined ? undefined : nodeLabels("remove", remove) });
    return derive(this, (address) => router_edit(address, request));
  }
}

/**
 * @param {string} where
 * @param {unknown} value
 */
function optionalText(where, value) {
  if (value === undefined || value === null) return undefined;
  if (typeof value !== "string") throw wrongType(where, value, "a string");
  return value;
}
