// Routing commands (bindings/wasm/src/command.rs).

/** @import * as Public from "./types.js" */
/** @import { BaseRouter } from "./base-router.js" */

import { addressOf, ownersOf } from "./base-router.js";
import * as bindings from "./bindings.js";
import { DISPOSE, Handle, resource } from "./handle.js";
import { writeKey } from "./keys.js";
import { withList } from "./list.js";
import { guarded, views, wasm } from "./module.js";
import { OutputReader, readText } from "./output.js";
import { replyToJson } from "./replies.js";
import { checkOptions, isBytes, toList, wrongType } from "./values.js";

const TABLE = resource("command table", bindings.table_free);
// Caches of the module's names for kinds of route and of merge, by number.
const KINDS = /** @type {string[]} */ ([]);
const MERGES = /** @type {string[]} */ ([]);

// Limits on a cache of `OnlyKeys`, since a name can be spelt in many cases.
const MAX_CACHED_NAMES = 1024;
const MAX_CACHED_ARGUMENTS = 32;

const { route_only_key: routeOnlyKey } = wasm;

/**
 * What the module has said of commands with one key, by name and number of arguments. The next such command passes
 * only its key, since copying the rest costs more than routing does (benches/js).
 * @typedef {Map<unknown, ({ position: number, readOnly: boolean } | undefined)[]>} OnlyKeys
 * @typedef {{ handle: { address: number }, onlyKeys: OnlyKeys }} Table
 */

/** @type {Table} */
const BUILT_IN = { handle: { address: 0 }, onlyKeys: new Map() };

/** @type {(table: CommandTable) => Table} */
let contentsOf;

/** @implements {Public.CommandTable} */
export class CommandTable {
  #handle = new Handle(guarded(bindings.table_new), TABLE);
  /** @type {Table} */
  #contents = { handle: this.#handle, onlyKeys: new Map() };

  static {
    contentsOf = (table) => table.#contents;
  }

  /** @param {unknown} [reply] */
  constructor(reply) {
    if (reply !== undefined) this.extend(reply);
  }

  /** @param {unknown} reply */
  extend(reply) {
    const json = replyToJson("reply", reply);
    this.#contents.onlyKeys.clear();
    return guarded(() => bindings.table_extend(this.#handle.address, json));
  }

  /** @param {readonly Public.Argument[]} args */
  keys(args) {
    const encoded = numbersToText("args", copyArguments("args", args));
    const address = withList(encoded, (list) => bindings.command_keys(this.#handle.address, list, encoded.length));
    return new OutputReader(address).list();
  }

  free() {
    this.#contents.onlyKeys.clear();
    this.#handle.free();
  }

  [DISPOSE]() {
    this.free();
  }
}

/** @param {Public.CommandOptions | undefined} options */
function tableOption(options) {
  if (options === undefined) return BUILT_IN;
  checkOptions(options, ["table"]);
  const { table } = options;
  if (table === undefined) return BUILT_IN;
  if (!(table instanceof CommandTable)) throw wrongType("table", table, "a CommandTable");
  return contentsOf(table);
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

/** @param {unknown} arg */
function isArgument(arg) {
  return typeof arg === "string" || typeof arg === "number" || typeof arg === "bigint" || isBytes(arg);
}

/**
 * The arguments with numbers as text, which is how Node's Redis clients send them.
 * @param {string} where
 * @param {Public.Argument[]} args from `copyArguments`
 */
function numbersToText(where, args) {
  let encoded = args;
  for (let i = 0; i < args.length; i++) {
    const arg = args[i];
    if (typeof arg === "string" || isBytes(arg)) continue;
    if (!isArgument(arg)) throw wrongType(`${where}[${i}]`, arg, "a string, Uint8Array, number or bigint");
    if (encoded === args) encoded = args.slice();
    encoded[i] = String(arg);
  }
  return /** @type {Public.Key[]} */ (encoded);
}

/**
 * @param {BaseRouter} router
 * @param {readonly Public.Argument[]} args
 * @param {Public.CommandOptions} [options]
 */
export function routeCommand(router, args, options) {
  const table = tableOption(options);
  return routeByOnlyKey(router, args, table.onlyKeys) ?? routeByAllArguments(router, args, table);
}

/**
 * The route, if the command is known to have one key, and nothing about it is an error.
 * @param {BaseRouter} router
 * @param {readonly Public.Argument[]} args
 * @param {OnlyKeys} onlyKeys
 * @returns {Public.Route | undefined}
 */
function routeByOnlyKey(router, args, onlyKeys) {
  const known = Array.isArray(args) ? onlyKeys.get(args[0])?.[args.length] : undefined;
  if (known === undefined) return undefined;
  let key;
  for (let i = 1; i < args.length; i++) {
    const arg = args[i];
    if (!isArgument(arg)) return undefined;
    if (i === known.position) key = arg;
  }
  const length = typeof key === "string" || isBytes(key) ? writeKey(key) : -1;
  const node = length < 0 ? null : ownersOf(router)[routeOnlyKey(addressOf(router), length) + 1];
  if (node === null) return undefined;
  const slot = views.indexes[0];
  return {
    kind: "node",
    node,
    addr: node.addr,
    slot: slot < 0 ? null : slot,
    keys: [known.position],
    channels: [],
    read_only: known.readOnly,
    merge: "none",
    parts: [],
  };
}

/**
 * @param {BaseRouter} router
 * @param {readonly Public.Argument[]} args
 * @param {Table} table
 */
function routeByAllArguments(router, args, { handle, onlyKeys }) {
  const given = copyArguments("args", args);
  const encoded = numbersToText("args", given);
  const address = withList(encoded, (list) =>
    bindings.route_command(addressOf(router), handle.address, list, encoded.length),
  );
  const output = new OutputReader(address);
  const route = readRoute(output, router, given);
  const isRoutedByOneKey = output.flag();
  if (isRoutedByOneKey) remember(onlyKeys, given, route);
  return route;
}

/**
 * @param {OnlyKeys} onlyKeys
 * @param {Public.Argument[]} args
 * @param {Public.Route} route
 */
function remember(onlyKeys, args, route) {
  const [name] = args;
  if (typeof name !== "string" || args.length > MAX_CACHED_ARGUMENTS) return;
  if (onlyKeys.size === MAX_CACHED_NAMES) onlyKeys.clear();
  const byCount = onlyKeys.get(name) ?? [];
  byCount[args.length] = { position: route.keys[0], readOnly: route.read_only };
  onlyKeys.set(name, byCount);
}

/**
 * @param {BaseRouter} router
 * @param {Iterable<readonly Public.Argument[]>} commands
 * @param {Public.CommandOptions} [options]
 */
export function routeTransaction(router, commands, options) {
  const table = tableOption(options);
  const encoded = Array.from(toList("commands", commands), (args, i) => {
    const where = `commands[${i}]`;
    return numbersToText(where, copyArguments(where, args));
  });
  const lengths = Uint32Array.from(encoded, (args) => args.length);
  const address = withList(encoded.flat(), (list) =>
    bindings.route_transaction(addressOf(router), table.handle.address, list, lengths),
  );
  return readRoute(new OutputReader(address), router, []);
}

/**
 * @param {OutputReader} output
 * @param {BaseRouter} router
 * @param {readonly Public.Argument[]} args
 * @returns {Public.Route}
 */
function readRoute(output, router, args) {
  const owners = ownersOf(router);
  const kind = /** @type {Public.RouteKind} */ (readName(output, KINDS));
  const merge = /** @type {Public.ReplyMerge} */ (readName(output, MERGES));
  const node = owners[output.next() + 1];
  const slot = output.optional();
  const keys = output.list();
  const channels = output.list();
  const read_only = output.flag();
  const parts = [];
  for (let count = output.next(); count > 0; count--) parts.push(readPart(output, owners, args));
  return { kind, node, addr: node && node.addr, slot, keys, channels, read_only, merge, parts };
}

/**
 * @param {OutputReader} output
 * @param {readonly (Public.Node | null)[]} owners
 * @param {readonly Public.Argument[]} original
 * @returns {Public.RoutePart}
 */
function readPart(output, owners, original) {
  const node = /** @type {Public.Node} */ (owners[output.next() + 1]);
  const slot = output.optional();
  const positions = output.list();
  const args = [];
  for (let count = output.next(); count > 0; count--) {
    const position = output.next();
    args.push(position < 0 ? output.text() : original[position]);
  }
  return { node, addr: node.addr, slot, args, positions };
}

/**
 * @param {OutputReader} output
 * @param {string[]} names
 */
function readName(output, names) {
  const number = output.next();
  const address = output.next();
  const length = output.next();
  names[number] ??= readText(address, length);
  return names[number];
}
