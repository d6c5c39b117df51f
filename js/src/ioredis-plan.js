// What to send to which server for a command, and how to make one reply of theirs. Nothing here does I/O.

/** @import { Command } from "ioredis" */
/** @import { Argument, Node, ReplyMerge, RoutePart, Router } from "shardroute" */
/** @import { Server } from "./ioredis-server.js" */

import { CommandTable, ShardrouteError, slot } from "shardroute";

/**
 * The commands that one command becomes. `merge` takes what became of them, in the same order, with strings as Buffers.
 * @typedef {object} Plan
 * @property {{ server: Server, args: readonly Argument[] }[]} sends
 * @property {(outcomes: PromiseSettledResult<any>[]) => unknown} merge
 */

const SLOTS = 16384n;
// A value longer than this costs more to copy into WebAssembly than finding the keys first does.
const LONG_ARGUMENT = 4096;
/** @type {Partial<Record<ReplyMerge, (a: number, b: number) => number>>} */
const COMBINE = {
  sum: (a, b) => Number(a) + Number(b),
  min: (a, b) => Math.min(a, b),
  max: (a, b) => Math.max(a, b),
  logical_and: (a, b) => Math.min(a, b),
  logical_or: (a, b) => Math.max(a, b),
};

/** A router with a server for each of its nodes. */
export class Planner {
  isReplaced = false;
  #serverAt;
  #table;
  #options;

  /**
   * @param {Router} router
   * @param {(Server | undefined)[]} serverAt by index, for each node that is up
   * @param {CommandTable | undefined} table
   */
  constructor(router, serverAt, table) {
    this.router = router;
    this.#serverAt = serverAt;
    this.#table = table;
    this.#options = table && { table };
    const byName = new Map(serverAt.filter((server) => server !== undefined).map((server) => [server.name, server]));
    this.servers = [...byName.values()].toSorted((a, b) => (a.name < b.name ? -1 : 1));
  }

  /**
   * The server that takes a command as it is, or else a plan.
   * @param {Pick<Command, "name" | "args">} command
   * @returns {Server | Plan}
   */
  plan(command) {
    const args = wordsOf(command);
    const { standIns, originals } = this.#withoutLongValues(args);
    const route = this.router.routeCommand(standIns, this.#options);
    if (route.kind === "node") return this.#server(route.node);
    if (route.kind === "cursor") return this.#scan(args);
    if (route.kind === "split") {
      const sends = route.parts.map((part) => ({
        server: this.#server(part.node),
        args: originals ? part.args.map((arg) => originals.get(arg) ?? arg) : part.args,
      }));
      return { sends, merge: (outcomes) => merge(route.merge, route.parts, outcomes) };
    }
    if (route.kind === "any_node" || route.merge === "special") {
      const problem = "is about one server, and has no key to pick it";
      throw unsupported(`${command.name.toUpperCase()} ${problem}; send it to one of \`clients\``);
    }
    return this.everywhere(args, route.merge);
  }

  /**
   * @param {readonly Argument[]} args
   * @param {ReplyMerge} rule
   * @returns {Plan}
   */
  everywhere(args, rule) {
    return { sends: this.servers.map((server) => ({ server, args })), merge: (outcomes) => merge(rule, [], outcomes) };
  }

  /**
   * The one server that has the keys of all these commands.
   * @param {Pick<Command, "name" | "args">[]} commands
   */
  transaction(commands) {
    if (commands.length === 0) return this.servers[0];
    const lines = commands.map((command) => this.#withoutLongValues(wordsOf(command)).standIns);
    const { node } = this.router.routeTransaction(lines, this.#options);
    if (node === null) throw unsupported("the transaction has no key to pick a server; run it on one of `clients`");
    return this.#server(node);
  }

  /** @param {Node | null} node */
  #server(node) {
    return /** @type {Server} */ (this.#serverAt[/** @type {Node} */ (node).index]);
  }

  /**
   * The arguments with a short stand-in for each long one that is not a key.
   * @param {Argument[]} args
   */
  #withoutLongValues(args) {
    if (!args.some(isLong)) return { standIns: args };
    const shortened = args.map((arg) => (isLong(arg) ? new Uint8Array(1) : arg));
    this.#table ??= new CommandTable();
    const keys = this.#table.keys(shortened);
    // Without keys, a pattern or a channel may decide the route.
    if (keys.length === 0) return { standIns: args };
    for (const at of keys) shortened[at] = args[at];
    return { standIns: shortened, originals: new Map(shortened.map((standIn, at) => [standIn, args[at]])) };
  }

  /**
   * Our cursor holds a server's own cursor, which server that is, and a checksum of the list of servers.
   * @param {Argument[]} args
   * @returns {Plan}
   */
  #scan([name, written, ...filters]) {
    if (!/^\d+$/.test(String(written))) {
      throw new ShardrouteError("invalid_command", `SCAN got the cursor "${written}", expected a whole number`);
    }
    const given = BigInt(String(written));
    const count = BigInt(this.servers.length);
    const checksum = BigInt(slot(this.servers.map((server) => server.name).join(" ")));
    if (given !== 0n && given % SLOTS !== checksum) {
      throw new ShardrouteError("invalid_command", "SCAN got a cursor for another set of servers; start again from 0");
    }
    const index = (given / SLOTS) % count;
    return {
      sends: [{ server: this.servers[Number(index)], args: [name, String(given / SLOTS / count), ...filters] }],
      merge([outcome]) {
        const [reply, keys] = valueOf(outcome);
        const cursor = BigInt(String(reply));
        const position = cursor === 0n ? (index + 1n) % count : cursor * count + index;
        return [Buffer.from(String(position === 0n ? 0n : position * SLOTS + checksum)), keys];
      },
    };
  }
}

/** @param {string} message */
export function unsupported(message) {
  return new ShardrouteError("unsupported", message);
}

/** @param {Argument} arg */
function isLong(arg) {
  return /** @type {string | Uint8Array} */ (arg).length > LONG_ARGUMENT;
}

/**
 * A command as the server will see it. ioredis has put the key prefix in, and made each argument a string or a Buffer.
 * @param {Pick<Command, "name" | "args">} command
 */
function wordsOf({ name, args }) {
  return /** @type {Argument[]} */ ([name, ...args]);
}

/** @param {PromiseSettledResult<any>} outcome */
function valueOf(outcome) {
  if (outcome.status === "rejected") throw outcome.reason;
  return outcome.value;
}

/**
 * @param {ReplyMerge} rule
 * @param {RoutePart[]} parts
 * @param {PromiseSettledResult<any>[]} outcomes
 */
function merge(rule, parts, outcomes) {
  if (rule === "one_succeeded") return valueOf(outcomes.find(({ status }) => status === "fulfilled") ?? outcomes[0]);
  const replies = outcomes.map(valueOf);
  if (rule === "key_order") return inKeyOrder(parts, replies);
  const [first] = replies;
  if (rule === "concatenate" && Array.isArray(first)) return replies.flat();
  const combine = COMBINE[rule];
  if (combine === undefined) return first;
  // With the option `stringNumbers`, an integer arrives as a string.
  const likeFirst = typeof [first].flat()[0] === "string" ? String : Number;
  if (!Array.isArray(first)) return likeFirst(replies.reduce(combine));
  return first.map((_, at) => likeFirst(replies.map((reply) => reply[at]).reduce(combine)));
}

/**
 * @param {RoutePart[]} parts
 * @param {unknown[][]} replies
 */
function inKeyOrder(parts, replies) {
  const merged = replies.flat();
  parts.forEach(({ positions }, part) => positions.forEach((position, at) => (merged[position] = replies[part][at])));
  return merged;
}
