// Routing commands (bindings/wasm/src/command.rs).

/** @import * as Public from "./types.js" */
/** @import { BaseRouter } from "./base-router.js" */

import { addressOf, ownersOf } from "./base-router.js";
import * as bindings from "./bindings.js";
import { DISPOSE, Handle, resource } from "./handle.js";
import { withList } from "./list.js";
import { guarded } from "./module.js";
import { replyToJson } from "./replies.js";
import { checkOptions, isBytes, toList, wrongType } from "./values.js";
import { Words, readText } from "./words.js";

const TABLE = resource("command table", bindings.table_free);
/** The module's names for kinds of route and of merge, by number, as far as they have come up. */
const [KINDS, MERGES] = /** @type {string[][]} */ ([[], []]);

/** @type {(table: CommandTable) => Handle} */
let handleOf;

/** @implements {Public.CommandTable} */
export class CommandTable {
  #handle = new Handle(guarded(bindings.table_new), TABLE);

  static {
    handleOf = (table) => table.#handle;
  }

  /** @param {unknown} [reply] */
  constructor(reply) {
    if (reply !== undefined) this.extend(reply);
  }

  /** @param {unknown} reply */
  extend(reply) {
    const json = replyToJson("reply", reply);
    return guarded(() => bindings.table_extend(this.#handle.address, json));
  }

  /** @param {readonly Public.Argument[]} args */
  keys(args) {
    const spelt = spell("args", copyArguments("args", args));
    return new Words(withList(spelt, (list) => bindings.command_keys(this.#handle.address, list, spelt.length))).list();
  }

  free() {
    this.#handle.free();
  }

  [DISPOSE]() {
    this.free();
  }
}

/** @param {Public.CommandOptions | undefined} options */
function tableIn(options) {
  if (options === undefined) return undefined;
  checkOptions(options, ["table"]);
  const { table } = options;
  if (table === undefined) return undefined;
  if (!(table instanceof CommandTable)) throw wrongType("table", table, "a CommandTable");
  return handleOf(table);
}

/**
 * A copy with no getters, which could call the module while it holds these arguments or their route.
 * @param {string} where
 * @param {readonly Public.Argument[]} args
 */
function copyArguments(where, args) {
  if (!Array.isArray(args)) throw wrongType(where, args, 'an array such as ["GET", key]');
  return [...args];
}

/**
 * The arguments with numbers as text, which is how Node's Redis clients send them.
 * @param {string} where
 * @param {Public.Argument[]} args from `copyArguments`
 */
function spell(where, args) {
  let spelt = args;
  for (let i = 0; i < args.length; i++) {
    const arg = args[i];
    if (typeof arg === "string" || isBytes(arg)) continue;
    if (typeof arg !== "number" && typeof arg !== "bigint") {
      throw wrongType(`${where}[${i}]`, arg, "a string, Uint8Array, number or bigint");
    }
    if (spelt === args) spelt = args.slice();
    spelt[i] = String(arg);
  }
  return /** @type {Public.Key[]} */ (spelt);
}

/**
 * @param {BaseRouter} router
 * @param {readonly Public.Argument[]} args
 * @param {Public.CommandOptions} [options]
 */
export function routeCommand(router, args, options) {
  const table = tableIn(options);
  const given = copyArguments("args", args);
  const spelt = spell("args", given);
  const written = withList(spelt, (list) =>
    bindings.route_command(addressOf(router), table?.address ?? 0, list, spelt.length),
  );
  return readRoute(new Words(written), router, given);
}

/**
 * @param {BaseRouter} router
 * @param {Iterable<readonly Public.Argument[]>} commands
 * @param {Public.CommandOptions} [options]
 */
export function routeTransaction(router, commands, options) {
  const table = tableIn(options);
  const spelt = Array.from(toList("commands", commands), (args, i) => {
    const where = `commands[${i}]`;
    return spell(where, copyArguments(where, args));
  });
  const lengths = Uint32Array.from(spelt, (args) => args.length);
  const written = withList(spelt.flat(), (list) =>
    bindings.route_transaction(addressOf(router), table?.address ?? 0, list, lengths),
  );
  return readRoute(new Words(written), router, []);
}

/**
 * @param {Words} words
 * @param {BaseRouter} router
 * @param {readonly Public.Argument[]} args
 * @returns {Public.Route}
 */
function readRoute(words, router, args) {
  const owners = ownersOf(router);
  const kind = /** @type {Public.RouteKind} */ (readName(words, KINDS));
  const merge = /** @type {Public.ReplyMerge} */ (readName(words, MERGES));
  const node = owners[words.next() + 1];
  const slot = words.optional();
  const keys = words.list();
  const channels = words.list();
  const read_only = words.flag();
  const parts = [];
  for (let count = words.next(); count > 0; count--) parts.push(readPart(words, owners, args));
  return { kind, node, addr: node && node.addr, slot, keys, channels, read_only, merge, parts };
}

/**
 * @param {Words} words
 * @param {readonly (Public.Node | null)[]} owners
 * @param {readonly Public.Argument[]} original
 * @returns {Public.RoutePart}
 */
function readPart(words, owners, original) {
  const node = /** @type {Public.Node} */ (owners[words.next() + 1]);
  const slot = words.optional();
  const positions = words.list();
  const args = [];
  for (let count = words.next(); count > 0; count--) {
    const position = words.next();
    args.push(position < 0 ? words.text() : original[position]);
  }
  return { node, addr: node.addr, slot, args, positions };
}

/**
 * @param {Words} words
 * @param {string[]} names
 */
function readName(words, names) {
  const number = words.next();
  const address = words.next();
  const length = words.next();
  return (names[number] ??= readText(address, length));
}
