// Prints what a pool has under some keys, and then writes its own value there: share.cjs TOPOLOGY VALUE KEY...

const { readFileSync } = require("node:fs");
const { Router } = require("shardroute");
const { ShardedRedis } = require("shardroute/ioredis");

async function main(topology, value, ...keys) {
  const redis = new ShardedRedis(Router.parse(readFileSync(topology)));
  console.log(JSON.stringify(await redis.mget(keys)));
  await redis.mset(keys.flatMap((key) => [key, value]));
  await redis.quit();
}

main(...process.argv.slice(2));
