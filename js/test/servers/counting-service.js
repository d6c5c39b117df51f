// What tests/servers/counting_service.py does, over ioredis.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

import { Router } from "shardroute";
import { ShardedRedis } from "shardroute/ioredis";

const [old, next, ...keys] = process.argv.slice(2);
const redis = new ShardedRedis(Router.parse(readFileSync(old)));
const counts = Object.fromEntries(keys.map((key) => [key, 0]));
const stopping = new AbortController();
const WAYS = [
  async (key) => [[null, await redis.incr(key)]],
  (key) => redis.pipeline().incr(key).exec(),
  (key) => redis.multi().incr(key).exec(),
];

async function count(key, at) {
  while (!stopping.signal.aborted) {
    const [[error]] = await WAYS[at % WAYS.length](key).catch((thrown) => [[thrown]]);
    if (error === null) counts[key]++;
    await sleep(5);
  }
}

const writers = keys.map(count);
for await (const request of createInterface({ input: process.stdin })) {
  if (request === "switch") redis.router = Router.parse(readFileSync(next));
  if (request === "stop") {
    stopping.abort();
    await Promise.all(writers);
  }
  console.log(JSON.stringify(counts));
}
stopping.abort();
redis.disconnect();
