// tests/servers/test_js_examples.py also compares these calls with the command line.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Router, analyze, analyzePart, capacity, diff, plan, planScript, readPlan, report } from "shardroute";

import { addresses, cluster, failure, modulo, root } from "./support.js";

const four = new Router({
  scheme: "redis-cluster",
  nodes: addresses(4).map((addr, i) => ({ addr, slots: [[4096 * i, 4096 * i + 4095]] })),
});
const rows = [
  { key: "foo", bytes: 100, requests: 7 },
  { key: Buffer.from("bar"), bytes: 30n, requests: 900 },
  { key: Buffer.from([0xff]), bytes: 1, requests: 1 },
];
const slotsMoved = ({ batches }) =>
  batches.flatMap((batch) => batch.moves).reduce((sum, { first, last }) => sum + last - first + 1, 0);

test("a change is a second topology, or options in its place", () => {
  const add = ["10.0.0.5:6379"];
  const expected = diff(modulo(4), modulo(5));
  assert.deepEqual([diff(modulo(4), { add }), diff(modulo(4), null, { add })], [expected, expected]);
  assert.equal(diff(four, { fail: [four.nodes[0]] }).moved, 0.25);
  assert.throws(() => diff(four), failure("invalid_argument", /nothing to compare/));
  assert.throws(() => diff(four, { add, keys: ["a"], load: ["b"] }), failure("invalid_argument", /both/));
  assert.throws(() => diff(four, { add, hitRat: 1 }), failure("invalid_argument", /hit_rate/));
});

test("a plan moves the fewest slots, and survives its file", () => {
  const grown = plan(four, { add: ["10.0.0.5:6379"], batch: 1000 });
  assert.deepEqual([slotsMoved(grown), grown.batches.length], [3276, 4]);
  assert.equal(slotsMoved(plan(four, { remove: [four.nodes[1]] })), 4096);
  assert.deepEqual(plan(four).batches, []);
  assert.deepEqual(readPlan(JSON.stringify(grown)), grown);
});

test("only a Codis plan has a script", () => {
  const codis = new Router({ scheme: "codis", nodes: [{ addr: "a:1", name: "1", slots: [[0, 1023]] }] });
  assert.match(planScript(plan(codis, { add: [{ addr: "b:1", name: "2" }] })), /--slot-action/);
  assert.throws(() => planScript(plan(four, { add: ["10.0.0.5:6379"] })), /shardroute migrate/);
});

test("a workload is rows, keys or a file", () => {
  const totals = (load) => analyze(cluster, load).nodes.map(({ keys, bytes, requests }) => [keys, bytes, requests]);
  const csv = "\ufeffKey,Bytes,Requests\r\nfoo,100,7\r\nbar,30,900\r\n";
  for (const load of [rows.slice(0, 2), csv, Buffer.from(csv)]) {
    assert.deepEqual([totals(load)[0], totals(load)[2]], [[1, 30, 900], [1, 100, 7]]);
  }
  assert.deepEqual(totals(new Set(["foo", Buffer.from("{foo}2")])), totals("foo\n{foo}2\n"));
  assert.equal(analyze(cluster, rows).hot_keys[0].key, "bar");
  assert.throws(() => analyze(cluster, []), failure("invalid_argument"));
  assert.throws(() => analyze(cluster, Buffer.from("\ufefffoo", "utf16le")), failure("invalid_workload", /UTF-16/));
  assert.throws(() => analyze(cluster, [rows[0], 5]), /^TypeError: load\[1\]/);
});

test("parts merge into the whole, after a trip through JSON", () => {
  const shares = [rows.slice(0, 1), [], rows.slice(1)];
  const parts = shares.map((load) => JSON.parse(JSON.stringify(analyzePart(four, load))));
  assert.deepEqual(analyze(four, null, { parts }), analyze(four, rows));
  assert.throws(() => analyze(cluster, null, { parts }), { name: "ShardrouteError" });
});

test("a long iterable is counted in full", () => {
  function* load() {
    for (let i = 0; i < 600_000; i++) yield { key: `user:${i}`, bytes: 2, requests: i === 5 ? 10_000 : 1 };
  }
  const { nodes, hot_keys } = analyze(four, load());
  const total = (measure) => nodes.reduce((sum, node) => sum + node[measure], 0);
  assert.deepEqual([total("keys"), total("bytes"), hot_keys[0].key], [600_000, 1_200_000, "user:5"]);
});

test("a long list of keys gives the same counts whole, as a part and in a report", () => {
  const keys = Array.from({ length: 300_000 }, (_, i) => `user:${i % 1000}`);
  const whole = analyze(four, keys);
  assert.deepEqual([whole.keys, whole.requests], [1000, 300_000]);
  assert.deepEqual(analyze(four, null, { parts: [analyzePart(four, keys)] }).nodes, whole.nodes);
  assert.equal(analyze(four, keys, { parts: [analyzePart(four, ["user:1"])] }).requests, 300_001);
  assert.match(report("analyze", four, keys), /300,000/);
  assert.throws(() => analyze(four, [...keys, null]), { message: /^(keys|load)\[300000\]/ });
  assert.throws(() => analyze(four, [...keys, { key: 7 }]), { message: /^load\[300000\]\.key/ });
});

test("capacity takes numbers, or text with units", () => {
  assert.equal(capacity({ data: "5GB", qps: 10_000 }).shards, 3);
  assert.deepEqual(capacity({ data: 40n * 2n ** 30n, qps: "120000" }), capacity({ data: "40GiB", qps: 120_000 }));
  assert.throws(() => capacity({ data: "5GB" }), failure("invalid_argument", /qps/));
});

test("reports take the arguments of their calls, and keep addresses as text", () => {
  const add = ["<b>new</b>:1"];
  const drawn = [
    report("show", four.edit({ add }), { mark: ["foo", Buffer.from([0xff])] }),
    report("diff", four, { add }),
    report("plan", four, { add }),
    report("plan", plan(four, { add })),
    report("analyze", four.edit({ add }), rows, { top: 2 }),
  ];
  for (const html of drawn) assert.ok(html.includes("&#60;b&#62;new") && !/<b>new|<!doctype/i.test(html));
  assert.equal(drawn[2], drawn[3]);
  assert.match(report("diff", four, { add, page: true }), /^<!doctype html>/i);
  assert.throws(() => report("chart", four), failure("invalid_argument", /analyze/));
});

test("notes and advice name options in camel case", () => {
  const keys = Array.from({ length: 4000 }, (_, i) => `user:${i}`);
  const load = keys.filter((key) => four.route(key) === four.nodes[0]);
  for (const notes of [diff(four, { add: ["e:1"], load }).notes, analyze(four, load).advice]) {
    assert.match(notes.join("\n"), /say so with `wholeLoad`/);
  }
});

test("a plan in steps gives routers, each of which fits the database", () => {
  const [before, after] = [4, 5].map((count) => ({ scheme: "libketama", nodes: addresses(count) }));
  const traffic = { qps: "100k", hitRate: "99%", dbCapacity: 5000 };
  const { steps } = plan(before, after, traffic);
  assert.equal(steps.length, diff(before, after, traffic).database.steps);
  assert.ok(steps.every((step, i) => diff(steps[i - 1] ?? before, step, traffic).database.fits));
  assert.equal(new Router(steps.at(-1)).fingerprint, new Router(after).fingerprint);
  assert.equal(readPlan(plan(before, after, { steps: 3 })).steps.length, 3);
});

test("dumps are workloads, alone or together", () => {
  const sample = (name) => readFileSync(join(root, "tests/samples/rdb", name));
  const expected = JSON.parse(sample("expected.json"));
  const names = ["redis-7.0.rdb.gz", "valkey-9.1-importing.rdb"];
  const counts = names.map((name) => Object.keys(expected[name].keys).length);
  const files = names.map(sample);
  assert.equal(analyze(four, files[0]).keys, counts[0]);
  assert.equal(diff(four, { add: ["new:1"], load: { files } }).keys, counts[0] + counts[1]);
  assert.throws(() => analyze(four, { files: [files[0], files[1].subarray(0, 99)] }), /files\[1\].*cut short/);
});
