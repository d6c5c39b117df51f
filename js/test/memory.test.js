import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

import { memories } from "./memories.js";

import { Router, diff, slot, slotMany } from "shardroute";

import { failure, ketama, modulo } from "./support.js";

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");
const memoryUsed = () => memories[0].buffer.byteLength;

async function assertMemoryLevelsOff(work) {
  const round = async () => {
    for (let i = 0; i < 20; i++) work();
    collect();
    await setImmediate();
    await setImmediate();
  };
  for (let i = 0; i < 3; i++) await round();
  const before = memoryUsed();
  for (let i = 0; i < 15; i++) await round();
  assert.ok(memoryUsed() <= 2 * before, `memory grew from ${before} to ${memoryUsed()}`);
}

test("the collector frees routers", () => assertMemoryLevelsOff(() => new Router(ketama(50)).route("foo")));

test("a million routers leak nothing, whether they are freed or dropped", async () => {
  const round = async () => {
    for (let i = 0; i < 10_000; i++) {
      new Router(modulo(1)).free();
      new Router(modulo(1)).route("foo");
    }
    collect();
    await setImmediate();
    await setImmediate();
    collect();
    return memoryUsed() + process.memoryUsage().heapUsed;
  };
  for (let i = 0; i < 2; i++) await round();
  const before = await round();
  for (let i = 0; i < 50; i++) await round();
  const growth = (await round()) - before;
  assert.ok(growth < 4_000_000, `memory grew by ${growth}`);
});

test("failed calls leave nothing behind", () => {
  const long = Buffer.alloc(200_000, "x");
  return assertMemoryLevelsOff(() => {
    assert.throws(() => Router.parse(long), failure("unknown_format"));
    assert.throws(() => diff(ketama(2), ketama(3), { keys: [long, 5] }), TypeError);
  });
});

test("a freed router is a clear error, and those derived from it live on", () => {
  for (const free of ["free", Symbol.dispose]) {
    const router = new Router(ketama(3));
    const derived = router.edit({ add: [{ addr: "10.0.0.4:6379", weight: 1 }] });
    router[free]();
    router[free]();
    const uses = [
      () => router.route("foo"),
      () => router.routeMany(["foo"]),
      () => router.routeIndexes(["foo"]),
      () => router.explain("foo"),
      () => router.without([]),
      () => router.edit({}),
      () => router.fingerprint,
      () => router.toJSON(),
      () => diff(router, derived),
    ];
    for (const use of uses) assert.throws(use, failure("freed"));
    assert.equal(derived.fingerprint, new Router(ketama(4)).fingerprint);
  }
});

test("keys are still routed after a call has grown the memory", () => {
  const router = new Router(ketama(3));
  const keys = ["foo", "用户", "x".repeat(100), Buffer.from("bar")];
  const answers = () => [keys.map(slot), slotMany(keys), keys.map((key) => router.route(key)), router.routeMany(keys)];
  const expected = answers();
  const growths = [
    () => slot(Buffer.alloc(memoryUsed())),
    () => assert.throws(() => diff(router, router, { keys: [Buffer.alloc(memoryUsed())], kyes: [] })),
  ];
  for (const grow of growths) {
    const before = memoryUsed();
    grow();
    assert.ok(memoryUsed() > before);
    assert.deepEqual(answers(), expected);
  }
});

// Last, because memory never shrinks.
test("running out of memory is an error, after which the module still works", () => {
  const kept = new Router(ketama(3));
  const expected = kept.route("foo");
  // Pages that are never touched cost nothing, so this stands in for 4 GiB of routers.
  memories[0].grow(65536 - memoryUsed() / 65536 - 256);
  // After a call that may allocate, the package renews its views of the memory.
  kept.toJSON();
  const routers = [];
  assert.throws(() => {
    for (;;) routers.push(new Router(ketama(200)));
  }, failure("out_of_memory", /free\(\)/));
  assert.throws(() => slot(Buffer.alloc(400 * 2 ** 20)), failure("out_of_memory"));

  const newest = routers.pop();
  for (const router of routers) router.free();
  assert.equal(kept.route("foo"), expected);
  assert.equal(newest.route("foo").addr, new Router(ketama(200)).routeMany(["foo"])[0].addr);
  assert.equal(diff(newest, newest, { keys: ["foo"] }).moved, 0);
  assert.equal(slot(`{foo}${"x".repeat(100_000)}`), 12182);
});
