// A server that `shardroute/ioredis` connects to.

/** @import { Command } from "ioredis" */
/** @import { Planner } from "./ioredis-plan.js" */

import { Redis } from "ioredis";

/** @typedef {NonNullable<Parameters<Redis["sendCommand"]>[1]>} Stream */
/** @typedef {Command & { routedBy?: Planner }} RoutedCommand */

/** One database of one server. */
export class Server {
  #hasLostConnection = false;

  /**
   * @param {string} url
   * @param {import("ioredis").RedisOptions} options
   */
  constructor(url, options) {
    // Of ioredis's arguments, the first has the last word.
    this.client = /** @type {Redis} */ (Reflect.construct(Redis, [...addressOf(url), options]));
    const { path, host, port, db } = this.client.options;
    /** It has no password in it. */
    this.name = (path ?? `${host}:${port}`) + (db ? `/${db}` : "");
    this.client.once("close", () => (this.#hasLostConnection = true));
    this.client.sendCommand = (command, stream) => this.#sendUnlessStale(command, stream);
  }

  /**
   * @param {RoutedCommand} command
   * @param {Stream | undefined} stream
   * @param {Planner} planner
   */
  send(command, stream, planner) {
    command.routedBy = planner;
    this.client.sendCommand(command, stream);
  }

  /**
   * ioredis passes its waiting commands through here again when it reconnects. `migrate --live` closes the connections
   * of the writes that it held, and those must not then reach the keys' old server.
   * @param {RoutedCommand} command
   * @param {Stream} [stream]
   */
  #sendUnlessStale(command, stream) {
    if (this.#hasLostConnection && command.routedBy?.isReplaced) {
      command.reject(new Error("Connection was lost. Not sent again, because the router has changed"));
      return command.promise;
    }
    return Redis.prototype.sendCommand.call(this.client, command, stream);
  }

  /**
   * Names this server in an error. A server's reply keeps its words, as programs match on them.
   * @param {Error & { node?: string }} error
   */
  blame(error) {
    if (error.node !== undefined) return error;
    error.node = this.name;
    if (error.name === "ReplyError") return error;
    const named = `${error.message} (node ${this.name})`;
    if (error.message) error.stack = error.stack?.replace(error.message, () => named);
    error.message = named;
    return error;
  }

  connect() {
    return this.client.connect().catch((error) => Promise.reject(this.blame(error)));
  }

  /** Holds writes back until the end of this tick, so that they leave together. */
  cork() {
    const socket = this.client.stream;
    if (socket === undefined || socket.writableCorked) return;
    socket.cork();
    process.nextTick(() => socket.uncork());
  }

  /** Closes the connection once the commands that it has been given are over. */
  retire() {
    const close = () => this.client.disconnect();
    if (this.client.status === "wait") close();
    else this.client.quit().catch(close);
  }
}

/**
 * A URL as arguments for ioredis, which takes a socket as a path.
 * @param {string} url
 */
function addressOf(url) {
  // ioredis would read a user with no password as having an empty one, and so ignore the option `password`.
  const userOnly = /^(rediss?:\/\/)([^:@/]+)@([^@/]*\/.*)/.exec(url);
  if (userOnly) return [userOnly[1] + userOnly[3], { username: decodeURIComponent(userOnly[2]) }];
  const socket = /^unix:\/\/(?:([^:@/]*):?([^/]*)@)?([^?]*)\?db=(\d+)/.exec(url);
  if (socket === null) return [url];
  const [username, password, path, db] = socket.slice(1).map((part) => (part ? decodeURIComponent(part) : undefined));
  return [{ username, password, path, db: Number(db) }];
}
