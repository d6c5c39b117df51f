// From a topology's nodes to the servers that `shardroute/ioredis` connects to.

/** @import { Node, Router } from "shardroute" */

import { Redis } from "ioredis";
import { ShardrouteError } from "shardroute";

/** One database of one server. */
export class Server {
  /**
   * @param {string} url
   * @param {import("ioredis").RedisOptions} options
   */
  constructor(url, options) {
    this.client = new Redis(url, { ...options, replyMapping: /** @type {"legacy"} */ (options.replyMapping) });
    const { path, host, port, db } = this.client.options;
    /** It has no password in it. */
    this.name = (path ?? `${host}:${port}`) + (db ? `/${db}` : "");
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
 * The URL of each node that is up, by its index.
 * @param {Router} router
 * @param {number | undefined} db the database that the caller asked for
 */
export function urlsOf(router, db) {
  const own = /** @type {number | undefined} */ (router.toJSON().redis_db);
  if (own !== undefined && db !== undefined && Number(db) !== own) {
    const problem = `the pool's \`redis_db\`, which is 0 if its file does not say, is ${own}`;
    throw new ShardrouteError("invalid_argument", `db: got ${db}, and ${problem}; leave it out`);
  }
  const nodes = router.nodes.filter((node) => node.state === "up");
  if (nodes.length === 0) throw new ShardrouteError("invalid_topology", "no node of the topology is up");
  return new Map(nodes.map((node) => [node.index, withDatabase(urlOf(node), own)]));
}

/** @param {Node} node */
function urlOf({ index, addr }) {
  const scheme = /^(\w+):\/\//.exec(addr)?.[1];
  if (scheme === "redis" || scheme === "rediss" || addr.startsWith("/")) return addr;
  if (scheme === "unix") return addr.slice("unix://".length);
  if (scheme !== undefined) {
    const expected = "host:port, a socket's path, or a redis://, rediss:// or unix:// URL";
    throw new ShardrouteError("invalid_topology", `nodes[${index}].addr: got a ${scheme}:// URL, expected ${expected}`);
  }
  return `redis://${addr.replace(/^([^[@]*:[^[@]*):(\d+)$/, "[$1]:$2")}`;
}

/**
 * A database in the URL's path comes before this one.
 * @param {string} url
 * @param {number | undefined} db
 */
function withDatabase(url, db) {
  return db ? `${url}${url.includes("?") ? "&" : "?"}db=${db}` : url;
}
