// Times `shardroute/ioredis` on the servers that end_to_end.py has started and filled.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

import { Cluster, Redis } from "ioredis";
import { Router } from "shardroute";
import { ShardedRedis } from "shardroute/ioredis";

const ROUNDS = 60;
const ROUND_MS = 10;
const NAME = `ioredis ${createRequire(import.meta.url)("ioredis/package.json").version}`;

/** @param {() => Promise<unknown>} call */
async function oneRound(call) {
  const start = performance.now();
  let count = 0;
  for (; performance.now() - start < ROUND_MS; count++) await call();
  return ((performance.now() - start) * 1e6) / count;
}

/**
 * All take turns, and the median round of each counts. Of several ways to use the peer, the fastest is printed.
 * @param {string} job
 * @param {() => Promise<unknown>} ours
 * @param {Record<string, () => Promise<unknown>>} peers
 */
async function contest(job, ours, peers) {
  const calls = [ours, ...Object.values(peers)];
  const expected = await ours();
  assert.ok([expected].flat(2).some(Boolean));
  for (const call of calls) assert.deepEqual(await call(), expected);
  const rounds = calls.map(() => /** @type {number[]} */ ([]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [at, call] of calls.entries()) rounds[at].push(await oneRound(call));
  }
  const medians = rounds.map((times) => times.toSorted((a, b) => a - b)[ROUNDS / 2]);
  const theirs = Math.min(...medians.slice(1));
  const peer = `${NAME} ${Object.keys(peers)[medians.indexOf(theirs, 1) - 1]}`;
  const row = { interface: "Node", topic: "Adapters", job, unit: "ns", peer };
  console.log(JSON.stringify({ ...row, ours: medians[0], theirs }));
}

const [topology, master, plain, keyFile] = process.argv.slice(2);
const keys = readFileSync(keyFile, "utf8").split("\n").slice(0, 1000);
const redis = new ShardedRedis(Router.parse(readFileSync(topology)));
const cluster = new Cluster([master]);
const batching = new Cluster([master], { enableAutoPipelining: true });
const unsharded = new Redis(plain);

// A cluster refuses an MGET that spans slots.
for (const some of [keys, keys.slice(0, 10)]) {
  await contest(`mget, ${some.length.toLocaleString("en")} keys`, () => redis.mget(some), {
    "Cluster, a get for each key": () => Promise.all(some.map((key) => cluster.get(key))),
    "Cluster, a get for each key, auto-pipelined": () => Promise.all(some.map((key) => batching.get(key))),
  });
}
await contest("get", () => redis.get(keys[0]), { Cluster: () => cluster.get(keys[0]) });
// The same server on both sides, since the scheduler may treat two processes differently.
const owner = redis.clientFor(keys[0]).duplicate();
await contest("get, beside one server", () => redis.get(keys[0]), { Redis: () => owner.get(keys[0]) });
const gets = keys.map((key) => ["get", key]);
await contest("pipeline, 1,000 gets, beside one server", () => redis.pipeline(gets).exec(), {
  Redis: () => unsharded.pipeline(gets).exec(),
});
const large = "v".repeat(2 ** 20);
await contest("set, 1 MiB, beside one server", () => redis.set("large", large), {
  Redis: () => unsharded.set("large", large),
});
for (const client of [redis, cluster, batching, unsharded, owner]) client.disconnect();
