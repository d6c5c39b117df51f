// A small Redis Cluster client, made of sockets and shardroute. It follows slot migrations and failovers.
//
//     node examples/cluster-client.js HOST:PORT MGET a b c

import { setTimeout as sleep } from "node:timers/promises";

import { Router, ShardrouteError, parseRedirect } from "shardroute";

import { Connection, ConnectionError, ServerError } from "./connection.js";

/** @import { Argument, Route } from "shardroute" */
/** @import { Reply } from "./connection.js" */

const PATIENCE_MS = 30_000;
const PAUSE_MS = 50;

export class ClusterClient {
  /** How often each kind of redirect has been followed. */
  redirects = { moved: 0, ask: 0, tryagain: 0, crossslot: 0, clusterdown: 0 };
  #seed;
  #router;
  #closed = false;
  /** @type {Map<string, Connection>} */
  #connections = new Map();
  /** @type {Promise<void> | null} */
  #refreshing = null;

  /** @param {string} seed any node's address */
  static async connect(seed) {
    const client = new ClusterClient(seed);
    await client.refresh();
    return client;
  }

  /** @param {string} seed */
  constructor(seed) {
    this.#seed = seed;
    this.#router = new Router({ scheme: "redis-cluster", nodes: [{ addr: seed, slots: [[0, 16383]] }] });
  }

  /** Reads the topology. Callers that ask at the same time share one request. */
  refresh() {
    return (this.#refreshing ??= this.#readTopology().finally(() => (this.#refreshing = null)));
  }

  /**
   * Runs a command wherever it has to go.
   * @param {Argument[]} args
   * @returns {Promise<Reply>}
   */
  async call(...args) {
    const route = await this.#route((router) => router.routeCommand(args));
    const masters = this.#router.nodes.filter((node) => node.slots?.length);
    switch (route.kind) {
      case "node":
      case "any_node":
        return this.#run(route.slot, [args], route.read_only);
      case "split": {
        const replies = route.parts.map((part) => this.#run(part.slot, [part.args], route.read_only));
        return merge(route, await Promise.all(replies));
      }
      case "cursor":
        throw new Error(`${args[0]} needs a cursor for each master, which this client does not keep`);
      default: {
        const addrs = masters.flatMap((node) => [node.addr, ...(route.kind === "all_nodes" ? node.replicas : [])]);
        return merge(route, await Promise.all(addrs.map(async (addr) => checked(await this.#send(addr, [args])))));
      }
    }
  }

  /**
   * Runs commands as one transaction.
   * @param {Argument[][]} commands
   */
  async transaction(commands) {
    const route = await this.#route((router) => router.routeTransaction(commands));
    return this.#run(route.slot, [["MULTI"], ...commands, ["EXEC"]], route.read_only);
  }

  close() {
    this.#closed = true;
    for (const connection of this.#connections.values()) connection.close();
  }

  /**
   * A slot may have no owner for a moment in a failover.
   * @param {(router: Router) => Route} ask
   */
  async #route(ask) {
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(PAUSE_MS)) {
      try {
        return ask(this.#router);
      } catch (error) {
        if (!(error instanceof ShardrouteError) || error.code !== "unowned" || Date.now() > deadline) throw error;
        await this.refresh();
      }
    }
  }

  /**
   * Sends commands to a slot's owner until they have run, and gives the last one's reply.
   * @param {number | null} slot
   * @param {Argument[][]} commands
   * @param {boolean} readOnly
   */
  async #run(slot, commands, readOnly) {
    const deadline = Date.now() + PATIENCE_MS;
    for (let redirect = null; ; ) {
      /** @type {string} */
      const addr = redirect?.addr ?? this.#router.owner(slot ?? 0)?.addr ?? this.#seed;
      try {
        return checked(await this.#send(addr, redirect?.asking ? [["ASKING"], ...commands] : commands));
      } catch (error) {
        redirect = error instanceof ServerError ? parseRedirect(error, { host: hostOf(addr) }) : null;
        // A write that was cut off may have run, so only the caller can say whether to repeat it.
        const isLost = error instanceof ConnectionError && (readOnly || !error.sent);
        if (!(isLost || redirect?.retry) || Date.now() > deadline) throw error;
      }
      if (redirect) this.redirects[redirect.kind]++;
      if (redirect?.kind === "moved") this.#use(this.#router.moved(redirect));
      if (!redirect || redirect.wait) await sleep(PAUSE_MS);
      // A MOVED has already said where to go, so nothing waits for the rest of the news.
      const refreshed = !redirect || redirect.refresh ? this.refresh().catch(() => {}) : null;
      if (!redirect?.addr) await refreshed;
    }
  }

  async #readTopology() {
    const known = this.#router.nodes.flatMap((node) => [node.addr, ...node.replicas]);
    const failures = [];
    for (const addr of new Set([this.#seed, ...known])) {
      try {
        const reply = checked(await this.#send(addr, [["CLUSTER", "SLOTS"]]));
        return this.#use(Router.fromReply(reply, { host: hostOf(addr) }));
      } catch (error) {
        failures.push(error);
      }
    }
    throw new AggregateError(failures, "no node gave the cluster's topology");
  }

  /** @param {Router} router */
  #use(router) {
    this.#router.free();
    this.#router = router;
  }

  /**
   * @param {string} addr
   * @param {Argument[][]} commands
   */
  async #send(addr, commands) {
    if (this.#closed) throw new Error("the client is closed");
    let connection = this.#connections.get(addr);
    if (!connection || connection.closed) this.#connections.set(addr, (connection = new Connection(addr)));
    return connection.send(commands);
  }
}

/** @param {string} addr */
function hostOf(addr) {
  return addr.slice(0, addr.lastIndexOf(":"));
}

/**
 * The last reply, unless any is an error.
 * @param {Reply[]} replies
 */
function checked(replies) {
  const error = replies.find((reply) => reply instanceof ServerError);
  if (error) throw error;
  return replies.at(-1);
}

/**
 * @param {Route} route
 * @param {Reply[]} replies
 */
function merge(route, replies) {
  switch (route.merge) {
    case "key_order": {
      const values = Array(route.keys.length);
      route.parts.forEach((part, p) => part.positions.forEach((position, i) => (values[position] = replies[p][i])));
      return values;
    }
    case "sum":
      return replies.reduce((sum, count) => sum + count);
    case "concatenate":
      return replies.flat();
    case "all_succeeded":
      return replies[0];
    default:
      return replies;
  }
}

if (import.meta.filename === process.argv[1]) {
  const [seed, ...args] = process.argv.slice(2);
  const client = await ClusterClient.connect(seed);
  const text = (/** @type {Reply} */ reply) => (Buffer.isBuffer(reply) ? String(reply) : reply);
  try {
    const reply = await client.call(...args);
    console.log(JSON.stringify(Array.isArray(reply) ? reply.map(text) : text(reply)));
  } finally {
    client.close();
  }
}
