// What Redis clients hand back, as the module takes it.

/** @import * as Public from "./types.js" */

import { parse_redirect } from "./bindings.js";
import { ShardrouteError, tooLong } from "./errors.js";
import { toBytes } from "./keys.js";
import { withList } from "./list.js";
import { OutputReader } from "./output.js";
import { checkOptions, int32, isBytes, isRecord, optionalText, typeName, wrongType } from "./values.js";

// The core's own limits, checked here too: the module never gives back the memory that a copy took, and a cycle
// would never reach it.
export const MAX_TEXT_BYTES = 64 * 2 ** 20;
const MAX_DEPTH = 32;
/** @type {Public.RedirectKind[]} in the order of the core's `RedirectKind` */
const REDIRECT_KINDS = ["moved", "ask", "tryagain", "crossslot", "clusterdown"];

const decoder = new TextDecoder();

/**
 * @param {string} where
 * @param {unknown} reply
 */
export function replyToJson(where, reply) {
  const json = JSON.stringify(plainReply(where, reply));
  if (json.length > MAX_TEXT_BYTES) throw tooLong(where, `${json.length} characters`, MAX_TEXT_BYTES);
  return json;
}

/**
 * A reply made only of what JSON has.
 * @param {string} where
 * @param {any} reply
 * @returns {unknown}
 */
export function plainReply(where, reply, depth = 0) {
  if (typeof reply === "string" || typeof reply === "boolean" || reply === null) return reply;
  if (typeof reply === "number" || typeof reply === "bigint") return Number.isFinite(reply) ? reply : String(reply);
  if (isBytes(reply)) return decoder.decode(toBytes(where, reply, MAX_TEXT_BYTES));
  if (depth === MAX_DEPTH) throw new ShardrouteError("limit", `${where}: got more than ${MAX_DEPTH} levels of nesting`);

  const inner = (/** @type {unknown} */ value) => plainReply(where, value, depth + 1);
  const object = (/** @type {Iterable<unknown[]>} */ entries) =>
    Object.fromEntries(Array.from(entries, ([name, value]) => [inner(name), inner(value ?? null)]));
  switch (typeName(reply)) {
    // node-redis gives RESP3's verbatim strings as a subclass of String.
    case "String":
      return String(reply);
    case "Array":
    case "Set":
      return Array.from(reply, inner);
    case "Map":
      return object(reply);
    case "Object":
      return isSlotRange(reply) ? inner(rawSlotRange(reply)) : object(Object.entries(reply));
    default:
      throw wrongType(where, reply, "a reply: strings, bytes, numbers, and arrays or maps of them");
  }
}

/**
 * Whether this is an item of node-redis's `clusterSlots()`, which gives names to the items of the raw reply.
 * @param {Record<string, unknown>} value
 */
function isSlotRange(value) {
  return "from" in value && "to" in value && isRecord(value.master) && Array.isArray(value.replicas);
}

/** @param {{ from: number, to: number, master: Record<string, unknown>, replicas: Record<string, unknown>[] }} range */
function rawSlotRange({ from, to, master, replicas }) {
  return [from, to, ...[master, ...replicas].map(({ host, port, id }) => [host, port, id])];
}

/** @type {typeof Public.parseRedirect} */
export function parseRedirect(reply, options) {
  if (options !== undefined) checkOptions(options, ["host"]);
  const text = redirectText(reply);
  const host = optionalText("host", options?.host);
  const texts = host === undefined ? [text] : [text, host];
  const address = withList(texts, (list) => parse_redirect(list, texts.length));
  return address === 0 ? null : readRedirect(new OutputReader(address), text);
}

/** @param {unknown} reply */
function redirectText(reply) {
  const isError = typeof reply !== "string" && (reply instanceof Error || typeName(reply) === "Error");
  const text = isError ? /** @type {Error} */ (reply).message : reply;
  if (typeof text !== "string" && !isBytes(text)) throw wrongType("reply", reply, "a string, Uint8Array or Error");
  return 3 * text.length <= MAX_TEXT_BYTES ? text : toBytes("reply", text, MAX_TEXT_BYTES);
}

/**
 * @param {OutputReader} output
 * @param {Public.Key} reply
 * @returns {Public.Redirect}
 */
function readRedirect(output, reply) {
  const kind = REDIRECT_KINDS[output.next()];
  const slot = output.optional();
  const port = output.optional();
  const retry = output.flag();
  const asking = output.flag();
  const wait = output.flag();
  const refresh = output.flag();
  // That of `:port`, or 0 if there is no address.
  const suffixLength = output.next();
  if (suffixLength === 0) return { kind, slot, addr: null, host: null, port, retry, asking, wait, refresh };
  // The address's length, if the reply ends with it.
  const tailLength = output.next();
  const addr = tailLength > 0 && typeof reply === "string" ? reply.slice(-tailLength) : output.text();
  return { kind, slot, addr, host: addr.slice(0, -suffixLength), port, retry, asking, wait, refresh };
}

/** @param {Public.Redirect} redirect */
export function redirectFields(redirect) {
  if (!REDIRECT_KINDS.includes(redirect?.kind)) throw wrongType("redirect", redirect, "a result of parseRedirect");
  const { kind, slot, addr } = redirect;
  if (kind !== "moved") return { isMoved: false };
  return { isMoved: true, slot: int32("redirect.slot", slot), addr: optionalText("redirect.addr", addr) };
}
