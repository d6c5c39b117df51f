// `shardroute/ioredis`: ioredis's commands over a pool of servers.

/** @import { RedisKey, RedisStatus } from "ioredis" */
/** @import { Plan } from "./ioredis-plan.js" */
/** @import { Stream } from "./ioredis-server.js" */
/** @import { ShardedRedisOptions } from "./ioredis-types.js" */

import { Command, Redis } from "ioredis";
import { Router, ShardrouteError } from "shardroute";
import { Planner, unsupported } from "./ioredis-plan.js";
import { Server } from "./ioredis-server.js";

/**
 * What ioredis's pipeline has handed over so far, which it does in one go.
 * @typedef {object} Batch
 * @property {Stream} stream
 * @property {Command[]} transaction the commands since `MULTI`
 * @property {Map<Server, { stream: Stream, count: number }>} outlets
 */

const ONE_SERVERS_OPTIONS = ["host", "port", "path", "sentinels", "Connector"];
/** @type {RedisStatus[]} */
const STATUSES = ["wait", "connecting", "connect", "ready", "close", "reconnecting", "end"];

/**
 * The base class makes the commands, with their key prefix, and never connects. Each command then comes to
 * `sendCommand`, which passes it to a node's own client.
 */
export class ShardedRedis extends Redis {
  #given;
  /** @type {Map<string, Server>} by URL */
  #servers = new Map();
  /** @type {Planner} */
  #planner = /** @type {any} */ (undefined);
  /** @type {{ server: Server, commands: Command[] } | undefined} */
  #watching;

  /**
   * @param {Router} router
   * @param {ShardedRedisOptions} [options]
   */
  constructor(router, options = {}) {
    const misplaced = ONE_SERVERS_OPTIONS.find((name) => name in options);
    if (misplaced) throw new TypeError(`${misplaced} is an option for one server, and the router has the servers`);
    const { keyPrefix, scripts, showFriendlyErrorStack } = options;
    // ioredis's automatic pipeline would make every node wait for the slowest, so `#forward` batches writes instead.
    super({ keyPrefix, scripts, showFriendlyErrorStack, lazyConnect: true });
    this.#given = { ...options };
    this.router = router;
  }

  get router() {
    return this.#planner.router;
  }

  set router(router) {
    if (!(router instanceof Router)) throw new TypeError('router: expected a Router from "shardroute"');
    const urls = router.redisUrls({ db: this.#given.db });
    const distinct = [...new Set(urls)].filter((url) => url !== null);
    if (distinct.length === 0) throw new ShardrouteError("invalid_topology", "no node of the topology is up");
    const before = this.#servers;
    const servers = new Map(distinct.map((url) => [url, before.get(url) ?? this.#newServer(url)]));
    const serverAt = urls.map((url) => (url === null ? undefined : servers.get(url)));
    const replaced = this.#planner;
    this.#planner = new Planner(router, serverAt, this.#given.table);
    if (replaced) replaced.isReplaced = true;
    this.#servers = servers;
    for (const [url, server] of before) if (!servers.has(url)) server.retire();
    this.#updateStatus();
  }

  get clients() {
    return new Map(this.#planner.servers.map((server) => [server.name, server.client]));
  }

  /** @param {RedisKey} key */
  clientFor(key) {
    const command = new Command("get", [key], { keyPrefix: this.options.keyPrefix });
    return this.#planner.transaction([command]).client;
  }

  /**
   * @param {Command} command
   * @param {Stream} [stream] that of the command's pipeline
   */
  sendCommand(command, stream) {
    const batch = stream && batchOf(stream);
    if (batch && command.inTransaction) batch.transaction.push(command);
    else if (batch?.transaction.length) this.#transact([...batch.transaction.splice(0), command], batch);
    else this.#send(command, batch);
    return command.promise;
  }

  /**
   * @param {any[]} args
   * @returns {any}
   */
  multi(...args) {
    // A rejected promise would let the commands after it run outside any transaction.
    if (args.some((arg) => arg?.pipeline === false)) {
      throw unsupported("a transaction's node is not known until exec(); use multi() without {pipeline: false}");
    }
    return super.multi(...args);
  }

  /** @param {(error?: Error | null) => void} [callback] */
  connect(callback) {
    const idle = [...this.#servers.values()].filter(({ client }) => ["wait", "end"].includes(client.status));
    const connected = Promise.all(idle.map((server) => server.connect())).then(() => {});
    if (callback) connected.then(() => callback(null), callback);
    return connected;
  }

  disconnect(reconnect = false) {
    for (const { client } of this.#servers.values()) client.disconnect(reconnect);
  }

  /**
   * @param {ShardedRedisOptions} [override]
   * @returns {any}
   */
  duplicate(override) {
    return new ShardedRedis(this.router, { ...this.#given, ...override });
  }

  /** @returns {never} */
  monitor() {
    throw unsupported("MONITOR is about one server; call monitor() on one of `clients`");
  }

  /** @param {string} url */
  #newServer(url) {
    const server = new Server(url, this.#given);
    server.client.on("error", (error) => this.silentEmit("error", server.blame(error)));
    for (const status of STATUSES) server.client.on(status, () => this.#updateStatus());
    if (this.status === "end") server.client.disconnect();
    return server;
  }

  /** It is ready when every node is, and has ended when every node has. */
  #updateStatus() {
    const statuses = [...this.#servers.values()].map(({ client }) => client.status);
    const worst = statuses.find((status) => status !== "ready") ?? "ready";
    const status = worst === "end" && statuses.some((each) => each !== "end") ? "close" : worst;
    if (status === this.status) return;
    this.status = status;
    process.nextTick(() => this.emit(status));
  }

  /**
   * @param {Command} command
   * @param {Batch | undefined} batch
   */
  #send(command, batch) {
    let plan;
    try {
      plan = this.#plan(command);
    } catch (error) {
      command.reject(/** @type {Error} */ (error));
      return;
    }
    if (plan instanceof Server) {
      this.#forward(plan, command, batch);
      return;
    }
    const replies = plan.sends.map(({ server, args: [name, ...args] }) => {
      // ioredis looks its transformers up in lower case, and they are for the whole command only.
      const part = new Command(name === "quit" ? name : String(name).toUpperCase(), /** @type {string[]} */ (args));
      this.#forward(server, part, batch);
      return part.promise;
    });
    Promise.allSettled(replies).then(plan.merge).then(command.resolve, command.reject);
  }

  /**
   * Commands that change a connection are decided here, and the rest by the planner.
   * @param {Command} command
   * @returns {Server | Plan}
   */
  #plan(command) {
    switch (command.name.toLowerCase()) {
      case "quit":
        return this.#planner.everywhere(["quit"], "all_succeeded");
      case "watch":
        return this.#watch(command);
      case "unwatch":
        return this.#stopWatching() ?? { sends: [], merge: () => Buffer.from("OK") };
      case "ssubscribe":
      case "sunsubscribe":
        throw unsupported("a subscriber needs a connection of its own; use clientFor(channel).duplicate()");
      default:
        return this.#planner.plan(command);
    }
  }

  /** @param {Command} command */
  #watch(command) {
    const commands = [...(this.#watching?.commands ?? []), command];
    const owner = this.#planner.transaction(commands);
    // If the keys have a new owner, `#transact` must still see the one that has been watching them.
    const server = this.#watching?.server ?? owner;
    this.#watching = { server, commands };
    return server;
  }

  #stopWatching() {
    const server = this.#watching?.server;
    this.#watching = undefined;
    return server;
  }

  /**
   * @param {Command[]} commands from `MULTI` to `EXEC`
   * @param {Batch} batch
   */
  #transact(commands, batch) {
    const watches = this.#watching?.commands ?? [];
    const watcher = this.#stopWatching();
    try {
      // Without `MULTI`, an error's `commands[i]` is the caller's own count.
      const server = this.#planner.transaction([...commands.slice(1, -1), ...watches]);
      if (watcher === undefined || watcher === server) {
        for (const command of commands) this.#forward(server, command, batch);
        return;
      }
      // A watched key has a new owner, so the transaction is off, as if the key had changed.
      for (const command of commands) command.resolve(null);
    } catch (error) {
      for (const command of commands) command.reject(/** @type {Error} */ (error));
    }
    // If this fails the connection is gone, and the watch with it.
    watcher?.client.unwatch().catch(() => {});
  }

  /**
   * @param {Server} server
   * @param {Command} command
   * @param {Batch | undefined} batch
   */
  #forward(server, command, batch) {
    const { reject } = command;
    command.reject = (error) => reject.call(command, server.blame(error));
    if (batch || this.#given.enableAutoPipelining) server.cork();
    const outlet = batch && outletOf(batch, server);
    // After a lost connection, ioredis resends a pipeline only if it has all of it, which it tells by these numbers.
    if (outlet) command.pipelineIndex = outlet.count++;
    server.send(command, outlet?.stream, this.#planner);
  }
}

/**
 * It is kept on the stream. In a WeakMap, finished pipelines would outlive the quick collections (benches/adapters).
 * @param {Stream & { batch?: Batch }} stream
 */
function batchOf(stream) {
  stream.batch ??= { stream, transaction: [], outlets: new Map() };
  return stream.batch;
}

/**
 * One server's share of a pipeline. Without a stream, ioredis would let `MULTI` overtake commands while it connects.
 * @param {Batch} batch
 * @param {Server} server
 */
function outletOf({ stream, outlets }, server) {
  let outlet = outlets.get(server);
  if (outlet === undefined) {
    const { client } = server;
    const write = (/** @type {string | Buffer} */ data) => client.stream.write(data);
    outlet = { stream: /** @type {Stream} */ ({ ...stream, destination: { redis: client }, write }), count: 0 };
    outlets.set(server, outlet);
  }
  return outlet;
}
