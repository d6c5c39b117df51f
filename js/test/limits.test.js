// Each case runs in a worker, which has a module of its own, so that its memory starts small.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Worker, isMainThread, parentPort, workerData } from "node:worker_threads";

import { memories } from "./memories.js";

import { Router, slot } from "shardroute";

import { failure, ketama, modulo, root } from "./support.js";

const MIB = 2 ** 20;
const keys = Array.from({ length: 2000 }, (_, i) => `user:${i}`);
const memoryUsed = () => memories[0].buffer.byteLength;
const inWorker = async (job, input) =>
  (await once(new Worker(import.meta.filename, { workerData: { job, input } }), "message"))[0];

/** A piece is text, or text and how often to repeat it, with `@` for the number of each copy. */
function expand(piece) {
  const [text, times = 1] = [piece].flat();
  if (!text.includes("@")) return text.repeat(times);
  return Array.from({ length: times }, (_, n) => text.replace("@", String(n).padStart(6, "0"))).join("");
}

/** How many bytes the module grew by. Afterwards, old and new routers have to work. */
function growthOfRefusal(call, says) {
  const kept = new Router(ketama(3));
  const [expected, before] = [kept.routeIndexes(keys), memoryUsed()];
  assert.throws(call, failure("limit", new RegExp(says)));
  const growth = memoryUsed() - before;
  for (const router of [kept, new Router(ketama(3))]) assert.deepEqual(router.routeIndexes(keys), expected);
  assert.equal(slot("foo"), 12182);
  return growth;
}

const jobs = {
  parse({ text, says }) {
    const bytes = Buffer.from(text.map(expand).join(""));
    // Text within its own limit is copied in first.
    return growthOfRefusal(() => Router.parse(bytes), says) - (bytes.length <= 64 * MIB ? bytes.length : 0);
  },
  longKey() {
    const [key, router] = [Buffer.alloc(512 * MIB + 1), new Router(ketama(3))];
    const calls = [() => slot(key), () => router.route(key), () => router.routeMany(["a", key])];
    return Math.max(...calls.map((call) => growthOfRefusal(call, "MiB")));
  },
  objectBomb({ leaf, width, depth, says }) {
    const nodes = Array.from({ length: depth }).reduce((inner) => Array(width).fill(inner), leaf);
    return growthOfRefusal(() => new Router({ scheme: "modulo", nodes }), says);
  },
  async core() {
    const core = await import("shardroute/core");
    const memory = memories.at(-1);
    const kept = new core.Router(ketama(3));
    const [expected, before] = [kept.routeIndexes(keys), memory.buffer.byteLength];
    const refuses = (call, says) => assert.throws(call, failure("limit", says));
    refuses(() => new core.Router({ scheme: "jedis", nodes: [{ addr: "a:1", weight: 2e9 }] }), /ring points/);
    refuses(() => new core.Router(modulo(100_000)), /65536 nodes/);
    refuses(() => core.slot(Buffer.alloc(512 * MIB + 1)), /MiB/);
    for (const router of [kept, new core.Router(ketama(3))]) assert.deepEqual(router.routeIndexes(keys), expected);
    return memory.buffer.byteLength - before;
  },
  route: (document) => new Router(document).routeIndexes(keys),
};

if (isMainThread) {
  for (const limit of JSON.parse(readFileSync(join(root, "tests/limits.json"), "utf8"))) {
    test(`past the limit: ${limit.name}`, async () => {
      const growth = await inWorker("parse", limit);
      // A list that doubles leaves its old blocks behind, and the module never gives memory back.
      assert.ok(growth <= 2 * limit.mib * MIB, `grew by ${growth} bytes`);
    });
  }

  test("a key past the limit is never copied", async () => assert.equal(await inWorker("longKey"), 0));

  test("a small object that stands for a huge document is refused before it is written out", async () => {
    const bombs = [
      { leaf: 0, width: 1, depth: 100_000, says: "nesting" },
      { leaf: 0, width: 10, depth: 12, says: "values" },
      { leaf: "x".repeat(MIB), width: 10, depth: 5, says: "bytes" },
    ];
    for (const bomb of bombs) assert.equal(await inWorker("objectBomb", bomb), 0);
  });

  test("shardroute/core has the same limits", async () => assert.ok((await inWorker("core")) <= 16 * MIB));

  test("workers that are sent a router's document route as it does", async () => {
    const router = new Router(ketama(5));
    const answers = await Promise.all(Array.from({ length: 4 }, () => inWorker("route", router.toJSON())));
    for (const answer of answers) assert.deepEqual(answer, router.routeIndexes(keys));
  });
} else {
  parentPort.postMessage(await jobs[workerData.job](workerData.input), []);
}
