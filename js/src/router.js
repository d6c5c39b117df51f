// The rest of Router, which needs a module built with the cargo feature `full`.

/** @import * as Public from "./types.js" */

import { BaseRouter, addressOf, derive, withAddress } from "./base-router.js";
import {
  pool_names,
  router_edit,
  router_explain,
  router_fingerprint,
  router_from_replies,
  router_hide_credentials,
  router_parse,
  router_redis_urls,
  router_warnings,
} from "./bindings.js";
import { callBridge } from "./bridge.js";
import { routeCommand, routeTransaction } from "./commands.js";
import { ShardrouteError, tooLong } from "./errors.js";
import { Handle } from "./handle.js";
import { toBytes } from "./keys.js";
import { guarded } from "./module.js";
import { MAX_TEXT_BYTES } from "./replies.js";
import { toRequest, withHexBytes } from "./request.js";
import { checkOptions, int32, isRecord, optionalText, toJson, wholeNumber, wrongType } from "./values.js";
import { plainViews } from "./views.js";

// An explanation repeats its key, escaped, and has to fit in one JavaScript string.
const MAX_EXPLAINED_KEY_BYTES = 16 * 2 ** 20;

export class Router extends BaseRouter {
  /**
   * @param {string | Uint8Array} text
   * @param {Public.ParseOptions} [options]
   */
  static parse(text, options = {}) {
    checkOptions(options, ["pool", "host"]);
    const pool = optionalText("pool", options.pool);
    const host = optionalText("host", options.host);
    const bytes = toBytes("text", text, MAX_TEXT_BYTES);
    return new Router(new Handle(guarded(() => router_parse(bytes, pool, host))));
  }

  /**
   * @param {string | Uint8Array} text
   * @returns {string[]}
   */
  static pools(text) {
    const bytes = toBytes("text", text, MAX_TEXT_BYTES);
    return JSON.parse(guarded(() => pool_names(bytes)));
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
    if (size > MAX_TEXT_BYTES) throw tooLong(String(path), `${size} bytes`, MAX_TEXT_BYTES);
    try {
      return Router.parse(fs.readFileSync(path), options);
    } catch (error) {
      throw error instanceof ShardrouteError ? new ShardrouteError(error.code, `${path}: ${error.message}`) : error;
    }
  }

  /**
   * @param {Iterable<unknown> & object} replies
   * @param {Public.HostOption} [options]
   */
  static fromReplies(replies, options = {}) {
    const request = toJson({ ...toRequest(options), views: plainViews(replies) });
    return new Router(new Handle(guarded(() => router_from_replies(request))));
  }

  /**
   * @param {Public.Key} key
   * @returns {Public.Explanation}
   */
  explain(key) {
    const bytes = toBytes("key", key, MAX_EXPLAINED_KEY_BYTES);
    return JSON.parse(withAddress(this, (address) => router_explain(address, bytes)));
  }

  /**
   * @param {readonly Public.Argument[]} args
   * @param {Public.CommandOptions} [options]
   */
  routeCommand(args, options) {
    return routeCommand(this, args, options);
  }

  /**
   * @param {Iterable<readonly Public.Argument[]>} commands
   * @param {Public.CommandOptions} [options]
   */
  routeTransaction(commands, options) {
    return routeTransaction(this, commands, options);
  }

  /**
   * @param {string} prefix
   * @param {Public.Id | Public.ByteSpan | null} [first]
   * @param {Public.Id | null} [last]
   * @returns {Public.SpanPart[]}
   */
  routeSpan(prefix, first, last) {
    if (isRecord(first) && last !== undefined) throw wrongType("last", last, "nothing after { start, end }");
    const bounds = isRecord(first) ? withHexBytes(first) : { first, last };
    /** @type {Public.OwnedSpan[]} */
    const parts = callBridge("route_span", { topology: this }, { ...bounds, prefix });
    return parts.map((part) => Object.assign(part, { node: this.nodes[part.node.index] }));
  }

  /**
   * @param {Public.TagTarget} target
   * @returns {Public.Tag}
   */
  tag(target) {
    checkOptions(target, ["slot", "node"], "target");
    /** @type {Public.FoundTag} */
    const found = callBridge("tag", { topology: this }, target);
    return { ...found, node: found.node && this.nodes[found.node.index] };
  }

  /** @returns {string[]} */
  get warnings() {
    return JSON.parse(withAddress(this, router_warnings));
  }

  get fingerprint() {
    return withAddress(this, router_fingerprint);
  }

  /**
   * @param {{ db?: number }} [options]
   * @returns {(string | null)[]}
   */
  redisUrls(options = {}) {
    checkOptions(options, ["db"]);
    const db = options.db === undefined ? undefined : wholeNumber("db", int32("db", options.db));
    return JSON.parse(withAddress(this, (address) => router_redis_urls(address, db)));
  }

  /** @param {Public.Edits} edits */
  edit(edits) {
    if (!isRecord(/** @type {unknown} */ (edits))) throw wrongType("edits", edits, "an object such as { add: [...] }");
    const request = toJson(toRequest(edits));
    return derive(this, (address) => router_edit(address, request));
  }

  /** @param {Public.Router} [before] */
  hideCredentials(before) {
    if (before !== undefined && !(before instanceof Router)) throw wrongType("before", before, "a Router");
    const hidden = withAddress(this, (address) => router_hide_credentials(address, before ? addressOf(before) : 0));
    return new Router(new Handle(hidden));
  }
}
