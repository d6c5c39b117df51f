// The caller's own code can run in the middle of a call: in a generator, a getter or a proxy.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Router, analyze, diff, slot, slotMany } from "shardroute";

const KEYS = ["foo", "bar", "foo"];
const SLOTS = [12182, 5061, 12182];
const router = new Router({
  scheme: "redis-cluster",
  nodes: [
    { addr: "a:1", slots: [[0, 8191]] },
    { addr: "b:1", slots: [[8192, 16383]] },
  ],
});

/** @param {(buffer: Buffer) => unknown} wrap */
function* refilled(wrap = (buffer) => buffer) {
  const buffer = Buffer.alloc(3);
  const item = wrap(buffer);
  for (const key of KEYS) {
    buffer.write(key);
    yield item;
  }
}

/**
 * A list that uses the package whenever it is read.
 * @param {unknown[]} items
 */
function callingBack(items) {
  return new Proxy(items, {
    get(target, name) {
      slotMany(["another key", Buffer.from("and another")]);
      router.group(["x", "y", "z"]);
      return target[name];
    },
  });
}

test("a generator may refill one buffer for every key", () => {
  assert.deepEqual(slotMany(refilled()), SLOTS);
  assert.deepEqual(router.group(refilled()), router.group(KEYS.map((key) => Buffer.from(key))));
  const other = new Router({ scheme: "modulo", nodes: ["a:1"] });
  assert.deepEqual(diff(router, other, { keys: refilled() }), diff(router, other, { keys: KEYS }));
  assert.deepEqual(analyze(router, refilled()), analyze(router, KEYS));
});

test("a generator may refill one row or command", () => {
  const row = (key) => ({ key, requests: 2 });
  assert.deepEqual(analyze(router, refilled(row)), analyze(router, KEYS.map(row)));
  assert.throws(() => router.routeTransaction(refilled((key) => ["GET", key])), { code: "cross_slot" });
});

test("a getter may call the package during a batch", () => {
  for (const keys of [KEYS, KEYS.map((key) => Buffer.from(key))]) {
    assert.deepEqual(slotMany(callingBack(keys)), SLOTS);
    assert.deepEqual(router.group(callingBack(keys)), router.group(keys));
    assert.deepEqual(router.routeCommand(callingBack(["MGET", ...keys])), router.routeCommand(["MGET", ...keys]));
  }
  assert.deepEqual(slotMany(callingBack(["é", "ü"])), [slot("é"), slot("ü")]);
  assert.deepEqual(slotMany({ bytes: Buffer.from(KEYS.join("")), offsets: callingBack([0, 3, 6, 9]) }), SLOTS);
});

test("a getter may grow the module's memory during a batch", () => {
  const keys = KEYS.map((key) => Buffer.from(key));
  Object.defineProperty(keys, 1, {
    get() {
      slot(new Uint8Array(64 * 2 ** 20));
      return Buffer.from("bar");
    },
  });
  assert.deepEqual(slotMany(keys), SLOTS);
});
