import assert from "node:assert/strict";
import { test } from "node:test";

import { Router, identify, slot, slotMany } from "shardroute";

import { addresses, cluster, example, failure, ketama } from "./support.js";
import { pack } from "./vectors.js";

const keys = Array.from({ length: 3000 }, (_, i) => `user:${i}`);
const long = "é".repeat(60_000);

test("group hands back the caller's own keys, with those that have no owner apart", () => {
  const router = new Router({ ...cluster, nodes: cluster.nodes.slice(0, 2) });
  const given = [...keys, Buffer.from("bar"), long, "", "user:1"];
  const { groups, unowned } = router.group(given.values());
  assert.deepEqual(
    groups.map((group) => group.node),
    router.nodes,
  );
  for (const { node = null, keys: own, positions, slots } of [...groups, unowned]) {
    assert.deepEqual(
      positions,
      [...given.keys()].filter((i) => router.route(given[i]) === node),
    );
    assert.ok(own.length > 0 && own.every((key, i) => key === given[positions[i]]));
    if (node) assert.deepEqual(slots, slotMany(own));
  }
  assert.equal(new Router(ketama(2)).group(keys).groups[0].slots, null);
  assert.deepEqual({ ...router.group([]) }, { groups: [], unowned: { keys: [], positions: [] } });
  assert.throws(() => router.group("foo"), TypeError);
  assert.throws(() => router.group(["foo", 5]), /^TypeError: keys\[1\]/);
});

test("the next candidate is the owner once the first is down", () => {
  const router = new Router({ scheme: "rendezvous", nodes: addresses(5) });
  for (const key of [...keys.slice(0, 20), long, Buffer.from([0xff])]) {
    const [first, second, ...rest] = router.candidates(key, 2);
    assert.deepEqual([first, second.index, rest], [router.route(key), router.without([first]).route(key).index, []]);
  }
  const counts = [0, 9, 2 ** 32, Infinity].map((n) => new Set(router.candidates("foo", n)).size);
  assert.deepEqual(counts, [0, 5, 5, 5]);
  for (const n of [-1, 1.5, "2", undefined]) assert.throws(() => router.candidates("foo", n), /^TypeError: n:/);
});

test("a router's own slot follows its scheme", () => {
  assert.equal(new Router(cluster).slot(long), slot(long));
  assert.equal(new Router(ketama(2)).slot("foo"), null);
  assert.throws(() => new Router(cluster).slot(5), TypeError);
});

test("packed keys may be a slice, long, empty, or have 64-bit offsets", () => {
  const given = ["skipped", "", long, ...keys, long, ""];
  const { bytes, offsets } = pack(given);
  const router = new Router(ketama(7));
  for (const form of [offsets, Array.from(offsets), BigInt64Array.from(offsets, BigInt)]) {
    const packed = { bytes, offsets: form.slice(1) };
    assert.deepEqual(slotMany(packed), slotMany(given.slice(1)));
    assert.deepEqual(router.routeIndexes(packed), router.routeIndexes(given.slice(1)));
  }
  assert.deepEqual(slotMany({ bytes, offsets: [3] }), []);
  for (const wrong of [[], [-1, 2], [2, 1], [0, bytes.length + 1]]) {
    assert.throws(() => slotMany({ bytes, offsets: wrong }), failure("invalid_argument", /^keys\.offsets/));
  }
  for (const wrong of [[0, 1.5], [0, "1"], undefined]) {
    assert.throws(() => slotMany({ bytes, offsets: wrong }), TypeError);
  }
  assert.throws(() => slotMany({ bytes: "foo", offsets }), TypeError);
});

test("a span of ids gives its nodes in order", () => {
  const router = Router.load(example("ranges.yaml"));
  const [r0, r1, r2] = router.nodes;
  for (const id of [Number, BigInt, String]) {
    assert.deepEqual(router.routeSpan("user:", id(30), id(40)), [
      { node: r0, prefix: "user:", first: "30", last: "33" },
      { node: r1, prefix: "user:", first: "34", last: "40" },
    ]);
  }
  assert.equal(router.routeSpan("user:", 70, 2n ** 64n - 1n)[0].node, r2);
  assert.equal(router.routeSpan("user:").length, 3);
  assert.throws(() => router.routeSpan("user:", 0, 2 ** 60), /^TypeError: last: .*bigint/);
  assert.throws(() => router.routeSpan("user:", 5, 1), failure("invalid_argument"));
  assert.throws(() => router.routeSpan("user:", -1, 1), failure("invalid_argument", /first/));
});

test("a span of bytes stops before its end", () => {
  const ranges = [
    { end: "m", node: "R0" },
    { start: "m", node: "R1" },
  ];
  const router = new Router({ scheme: "range", nodes: ["R0", "R1"], tables: [{ prefix: "", by: "bytes", ranges }] });
  const nodes = (span) => router.routeSpan("", span).map((part) => part.node.addr);
  assert.deepEqual([nodes({ start: "a", end: "m" }), nodes({ start: Buffer.from([0xff]) })], [["R0"], ["R1"]]);
});

test("fields are given in order or by name", () => {
  const router = Router.load(example("tenants.yaml"));
  for (const rest of ["a:b", "", long]) {
    const owner = router.route(`acme:data:${rest}`);
    assert.equal(router.routeFields(["acme", Buffer.from("data"), rest]), owner);
    assert.equal(router.routeFields({ rest, kind: "data", tenant: "acme" }), owner);
  }
  assert.throws(() => router.routeFields(["acme"]), failure("invalid_argument", /expected 3/));
  assert.throws(() => router.routeFields({ tenant: "a", kind: "b" }), /^TypeError: fields\["rest"\]/);
  assert.throws(() => router.routeFields({ tennant: "a" }), /^TypeError: fields: got "tennant"/);
  assert.throws(() => new Router(cluster).routeFields(["a"]), failure("unsupported"));
});

test("a tag lands where it was asked to", () => {
  const router = new Router(cluster);
  assert.equal(slot(`${router.tag({ slot: 42 }).delimited}:cart`), 42);
  for (const node of [router.nodes[1], "b:1"]) {
    const found = router.tag({ node });
    assert.ok(found.node === router.nodes[1] && router.route(found.delimited) === found.node);
  }
  assert.throws(() => router.tag({}), failure("invalid_argument"));
  assert.throws(() => router.tag(42), TypeError);
});

test("identify finds a scheme that places other keys alike", () => {
  const router = new Router({ scheme: "twemproxy", hash: "murmur", nodes: addresses(4) });
  const pairs = keys.slice(0, 200).map((key) => [key, router.route(key)]);
  const lines = pairs.map((pair) => pair.join("\t")).join("\r\n");
  const ways = [[pairs], [new Map(pairs), { hint: router }], [lines, { hint: addresses(4) }]];
  for (const way of ways) {
    const [best] = identify(...way).matches;
    assert.equal(best.share, 1);
    assert.deepEqual(new Router(best.topology).routeIndexes(keys), router.routeIndexes(keys));
  }
  assert.throws(() => identify(["foo"]), /^TypeError: observed\[0\]/);
});
