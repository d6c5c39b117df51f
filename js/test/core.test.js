// `shardroute/core` is a separate build of the module, so each entry is held to the other.

import assert from "node:assert/strict";
import { test } from "node:test";

import * as full from "shardroute";
import * as core from "shardroute/core";

import { addresses, failure } from "./support.js";

const keys = Array.from({ length: 200 }, (_, i) => `user:${i}`);

function outcome({ Router }, document) {
  try {
    const router = new Router(document);
    return [router.toJSON(), keys.map((key, i) => router.candidates(key, 3 + (i % 30)).map((node) => node.index))];
  } catch ({ code, message }) {
    return { code, message };
  }
}

test("both entries read every number alike", () => {
  for (const scheme of ["rendezvous", "node-hashring", "libketama"]) {
    for (const weight of [0, -0, -1, 2, 0.1 + 0.2, 1 / 3, 5e-324, 2 ** 53 + 2, 2 ** 63, 2 ** 64, -(2 ** 63), 1e21]) {
      const document = { scheme, nodes: ["a:1", { addr: "b:1", weight }] };
      assert.deepEqual(outcome(core, document), outcome(full, document), `${scheme} ${weight}`);
    }
  }
});

test("both entries rank a large pool alike", () => {
  const nodes = addresses(90).toReversed();
  for (const scheme of ["rendezvous", "go-redis", "pymemcache", "twemproxy", "jedis", "modulo", "jump"]) {
    const expected = outcome(full, { scheme, nodes });
    assert.equal(expected[1][0].length, 3);
    assert.deepEqual(outcome(core, { scheme, nodes }), expected, scheme);
  }
});

test("both entries refuse a document in the same words", () => {
  for (const document of [
    {},
    { scheme: "twemprxy", nodes: ["a:1"] },
    { scheme: "twemproxy", hsah: "md5", nodes: ["a:1"] },
    { scheme: "twemproxy", auto_eject_hosts: "true", nodes: ["a:1"] },
    { scheme: "twemproxy", hash: false, nodes: ["a:1"] },
    { scheme: "twemproxy", nodes: ["a:1", null, "b:1"] },
    { scheme: "twemproxy", nodes: ["a\n:1", "a\n:1"] },
    JSON.parse('{"scheme": "modulo", "nodes": ["a:1"], "__proto__": 1}'),
  ]) {
    const expected = outcome(full, document);
    assert.equal(expected.code, "invalid_topology");
    assert.deepEqual(outcome(core, document), expected);
  }
});

test("shardroute/core keeps to the limits, and works afterwards", () => {
  const deep = Array.from({ length: 40 }).reduce((inner) => [inner], []);
  for (const nodes of [deep, addresses(65_537), ["a".repeat(64 * 2 ** 20)]]) {
    assert.throws(() => new core.Router({ scheme: "modulo", nodes }), failure("limit"));
  }
  assert.equal(new core.Router({ scheme: "modulo", nodes: ["é😀:1"] }).route("foo").addr, "é😀:1");
});

test("both entries take a django-redis password from the environment", () => {
  const nodes = (login) => [1, 2, 3, 4, 5].map((n) => ({ addr: `c${n}:6379`, name: `redis://${login}@c${n}:6379/1` }));
  const document = { scheme: "django-redis", nodes: nodes("app:${SHARDROUTE_TEST_PASSWORD}") };
  assert.throws(() => new core.Router(document), /SHARDROUTE_TEST_PASSWORD is not set/);
  process.env.SHARDROUTE_TEST_PASSWORD = "hunter%40old";
  for (const { Router } of [full, core]) {
    const router = new Router(document);
    // From django-redis 7.0.0.
    assert.deepEqual([0, 1, 2, 3, 4, 5].map((n) => router.route(`:1:key${n}`).index), [4, 4, 4, 1, 0, 4]);
    assert.doesNotMatch(JSON.stringify(router), /hunter/);
  }
});
