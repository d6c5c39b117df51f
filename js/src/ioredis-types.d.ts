// The types of `shardroute/ioredis`.

import { Redis, type RedisKey, type RedisOptions } from "ioredis";
import type { CommandTable, Router } from "shardroute";

/** ioredis's options, which go to each node's client, without those that pick a server. */
export interface ShardedRedisOptions extends Omit<RedisOptions, "host" | "port" | "path" | "sentinels" | "Connector"> {
  /** Adds the commands of modules. */
  table?: CommandTable;
}

/**
 * An ioredis client that sends each command to the nodes that own its keys.
 *
 * @example
 * const redis = new ShardedRedis(Router.parse(readFileSync("nutcracker.yml")));
 * await redis.mget("user:1", "user:2");
 */
export class ShardedRedis<ReplyMapping extends "legacy" | "resp3" = "legacy"> extends Redis<ReplyMapping> {
  constructor(router: Router, options?: ShardedRedisOptions & { replyMapping?: ReplyMapping });

  /** Assign to it to change the topology. Connections are kept. Commands under way go on, but are not resent. */
  router: Router;

  /** The plain client of each node that is up, by `host:port`, with `/db` after it unless that is 0. */
  readonly clients: Map<string, Redis<ReplyMapping>>;

  /** The plain client of the node that owns a key, or a channel of sharded pub/sub. `keyPrefix` is added to it. */
  clientFor(key: RedisKey): Redis<ReplyMapping>;
}
