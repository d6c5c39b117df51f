import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { Node, Router, ShardrouteError, diff } from "shardroute";

import { addresses, failure, ketama, modulo, sample } from "./support.js";

const keys = Array.from({ length: 2000 }, (_, i) => `user:${i}`);
const named = {
  scheme: "twemproxy",
  hash: "md5",
  distribution: "ketama",
  auto_eject_hosts: true,
  nodes: addresses(3).map((addr, i) => ({ addr, name: `server${i + 1}`, weight: 1 })),
};
// "bar" is in slot 5061, and "foo" in 12182.
const halfCovered = { scheme: "redis-cluster", nodes: [{ addr: "a:1", replicas: ["b:1"], slots: [[0, 8191]] }] };

test("nodes are made once, and cannot be changed", () => {
  const router = new Router(halfCovered);
  const node = router.route("bar");
  assert.ok(node instanceof Node);
  assert.equal(node, router.nodes[0]);
  assert.equal(node, router.routeMany(["bar"])[0]);
  assert.equal(`${node}`, "a:1");
  assert.deepEqual({ ...node }, { ...halfCovered.nodes[0], index: 0, name: null, weight: null, state: "up" });
  assert.ok([router.nodes, node, node.replicas, node.slots, node.slots[0]].every(Object.isFrozen));
});

test("a key with no owner is null, and an index only on request", () => {
  const router = new Router(halfCovered);
  assert.equal(router.route("foo"), null);
  assert.deepEqual(router.routeMany(["bar", "foo"]), [router.nodes[0], null]);
  assert.throws(() => router.routeIndexes(["bar", "foo"]), failure("unowned"));
  assert.deepEqual(router.routeIndexes(["bar", "foo"], { unowned: -1 }), Int32Array.of(0, -1));
  assert.deepEqual(router.routeIndexes(["bar", "foo"], { unowned: 9 }), Int32Array.of(0, 9));
  assert.throws(() => router.routeIndexes([], { unowned: 0.5 }), TypeError);
  assert.throws(() => router.routeIndexes([], { unowend: -1 }), /^TypeError: .*"unowend", expected unowned/);
});

test("a router survives a trip through JSON", () => {
  const router = new Router(named);
  assert.match(router.fingerprint, /^1:[0-9a-f]+$/);
  assert.equal(new Router(router.toJSON()).fingerprint, router.fingerprint);
  assert.equal(Router.parse(JSON.stringify(router)).fingerprint, router.fingerprint);
});

test("a trap gets a warning", () => {
  assert.deepEqual(new Router(named).warnings, []);
  assert.match(new Router({ ...named, hash: "crc32" }).warnings.join(), /crc32/);
});

test("explain shows the tag and the slot", () => {
  const { tag, slot, node } = new Router(halfCovered).explain("{bar}.x");
  assert.deepEqual([tag, slot, node.addr], ["bar", 5061, "a:1"]);
});

test("without takes nodes, names and addresses, and keeps every index", () => {
  const router = new Router(named);
  for (const down of [router.nodes[1], "server2", "10.0.0.2:6379"]) {
    const rest = router.without([down]);
    assert.ok(rest instanceof Router);
    assert.equal(rest.nodes[1].state, "down");
    assert.deepEqual(new Set(rest.routeIndexes(keys)), new Set([0, 2]));
  }
  assert.throws(() => router.without(["server9"]), failure("unknown_node", /server9/));
  assert.throws(() => router.without("server2"), TypeError);
  assert.throws(() => router.without([1]), /^TypeError: nodes\[0\]/);
});

test("an edit gives the router of the edited document", () => {
  const router = new Router(named);
  const added = { addr: "10.0.0.4:6379", name: "server4", weight: 1 };
  const edited = router.edit({
    add: [added],
    remove: [router.nodes[0]],
    replace: { server2: "10.0.0.9:6379" },
    weights: new Map([["server3", 2]]),
    options: { hash: "murmur" },
  });
  const nodes = [{ ...named.nodes[1], addr: "10.0.0.9:6379" }, { ...named.nodes[2], weight: 2 }, added];
  assert.equal(edited.fingerprint, new Router({ ...named, hash: "murmur", nodes }).fingerprint);
  assert.throws(() => router.edit({ weight: {} }), { name: "ShardrouteError", message: /weight/ });
  assert.throws(() => router.edit({ remove: "server1" }), TypeError);
});

test("files are read by path, URL, text or bytes", () => {
  const path = sample("cluster/healthy-redis7.nodes.txt");
  const { fingerprint, nodes } = Router.load(path);
  assert.equal(nodes.length, 3);
  assert.equal(Router.load(pathToFileURL(path)).fingerprint, fingerprint);
  assert.equal(Router.parse(readFileSync(path)).fingerprint, fingerprint);
  const saved = `\ufeff${readFileSync(path, "utf8").replaceAll("\n", "\r\n")}`;
  assert.equal(Router.parse(saved).fingerprint, fingerprint);
  assert.throws(() => Router.load(sample("missing.yml")), { code: "ENOENT" });
  assert.throws(() => Router.load(sample(".gitattributes")), failure("unknown_format", /\.gitattributes: /));
});

test("pool and host reach the reader", () => {
  const pools = ["a", "b"].map((name) => `${name}:\n  listen: /tmp/${name}\n  servers:\n   - ${name}:1:1\n`).join("");
  assert.equal(Router.parse(pools, { pool: "b" }).nodes[0].addr, "b:1");
  assert.throws(() => Router.parse(pools), ShardrouteError);
  assert.throws(() => Router.parse(pools, { pol: "b" }), TypeError);
  assert.throws(() => Router.parse(pools, "b"), TypeError);
  const lone = `${"a".repeat(40)} :7000@17000 myself,master - 0 0 0 connected 0-16383\n`;
  assert.equal(Router.parse(lone, { host: "cache" }).nodes[0].addr, "cache:7000");
});

test("diff takes routers, documents and text", () => {
  for (const before of [new Router(modulo(4)), modulo(4), JSON.stringify(modulo(4))]) {
    const { method, moved } = diff(before, new Router(modulo(5)));
    assert.equal(method, "exact");
    assert.ok(Math.abs(moved - 0.8) < 1e-6);
  }
  assert.throws(() => diff(0, modulo(4)), /^TypeError: before/);
  assert.throws(() => diff(modulo(4), modulo(5), { key: keys }), ShardrouteError);
});

test("diff counts the keys that it is given", () => {
  const [before, after] = [new Router(ketama(4)), new Router(ketama(5))];
  const given = [...keys, "", "用户", Buffer.from([0xff]), "x".repeat(100_000)];
  const moving = given.filter((key) => before.route(key).addr !== after.route(key).addr);
  const { method, moved } = diff(before, after, { keys: given });
  assert.deepEqual([method, moved], ["counted", moving.length / given.length]);
  assert.throws(() => diff(before, after, { keys: "user:1" }), TypeError);
});

test("bad topologies are errors that say where, and the module still works", () => {
  const weighing = (weight) => ({ ...named, nodes: [{ addr: "a:1", weight }] });
  assert.throws(() => new Router({ ...named, hsah: "md5" }), failure("invalid_topology", /hsah/));
  assert.throws(() => new Router({ ...named, nodes: [] }), failure("invalid_topology", /nodes/));
  assert.throws(() => new Router(weighing(-1)), failure("invalid_topology", /nodes\[0\]\.weight/));
  assert.throws(() => new Router(weighing(NaN)), /^TypeError: weight: got the number NaN/);
  assert.throws(() => new Router({ ...named, hash: () => 0 }), /^TypeError: hash: got a function/);
  assert.throws(() => new Router({ scheme: "jedis", nodes: [{ addr: "a:1", weight: 4e6 }] }), failure("limit"));
  assert.throws(() => new Router("scheme: modulo"), /^TypeError: .*Router\.parse/);
  assert.throws(() => Router.parse("hello"), failure("unknown_format"));
  assert.throws(() => Router.parse(" ".repeat(64 * 2 ** 20 + 1)), failure("limit"));
  for (const nest of ["[", '{"a":', "- ", "a: {"]) assert.throws(() => Router.parse(nest.repeat(1e5)), ShardrouteError);
  assert.equal(new Router(halfCovered).route("bar").addr, "a:1");
});

test("a router that hides credentials places keys as before, and can be compared with another", () => {
  const pool = (...users) => new Router({ scheme: "libketama", nodes: users.map((user) => `${user}@proxy:1`) });
  const written = pool("ann:secret", "bob:secret");
  const hidden = written.hideCredentials();
  assert.deepEqual(hidden.nodes.map(String), ["***@proxy:1", "***2@proxy:1"]);
  assert.ok(keys.every((key) => hidden.route(key).index === written.route(key).index));
  assert.doesNotMatch(JSON.stringify(hidden.edit({ add: ["eve:secret@new:1"] })), /secret/);
  assert.equal(diff(hidden, pool("bob:secret", "ann:secret").hideCredentials(hidden)).moved, 0);
  assert.throws(() => written.hideCredentials("text"), TypeError);
});
