import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { describe, test } from "node:test";

import * as full from "shardroute";
import * as core from "shardroute/core";

import { cluster, failure, ketama, sample } from "./support.js";

const read = (file) => readFileSync(sample(`cluster/${file}`));

for (const [entry, { Router, parseRedirect }] of Object.entries({ full, core })) {
  describe(`the ${entry} entry`, () => {
    test("reads each recorded reply, as bytes and as values", () => {
      const files = readdirSync(sample("cluster")).filter((file) => /\.(nodes|slots|shards)[.-]/.test(file));
      assert.ok(files.length > 30);
      for (const file of files) {
        const { owners } = JSON.parse(read(`${file.split(".")[0]}.expected.json`));
        const reply = file.endsWith(".json") ? JSON.parse(read(file)) : read(file);
        if (entry === "core" && /-(raw|tty)/.test(file)) {
          assert.throws(() => Router.fromReply(reply), failure("unknown_format", /only the full library/), file);
          continue;
        }
        const router = Router.fromReply(reply, { host: "127.0.0.1" });
        for (const [first, last, addr] of owners) {
          const port = (owner) => owner.split(":").at(-1);
          for (const slot of [first, last]) assert.equal(port(router.owner(slot).addr), port(addr), file);
        }
      }
    });

    test("refuses what is no reply", () => {
      const cycle = [];
      cycle.push(cycle);
      assert.throws(() => Router.fromReply(cycle), failure("limit"));
      assert.throws(() => Router.fromReply(Promise.resolve([])), /^TypeError: reply: got a Promise/);
      assert.throws(() => Router.fromReply([[0, 99999, ["a", 1]]]), { name: "ShardrouteError" });
      assert.equal(Router.fromReply([[0n, 9n, [Buffer.from("a"), 1n]]]).owner(9).addr, "a:1");
    });

    test("gives a slot's owner", () => {
      const router = new Router({ ...cluster, nodes: cluster.nodes.slice(0, 1) });
      assert.deepEqual([router.owner(5460), router.owner(5461)], [router.nodes[0], null]);
      for (const slot of [-1, 16384, 65536]) assert.throws(() => router.owner(slot), failure("invalid_argument"));
      for (const slot of [1.5, "1", 2 ** 32]) assert.throws(() => router.owner(slot), TypeError);
    });

    test("reads redirects from strings, bytes and errors", () => {
      for (const reply of ["-ASK 42 :7001\r\n", Buffer.from("ASK 42 :7001"), new Error("ASK 42 :7001")]) {
        const { kind, slot, addr, asking } = parseRedirect(reply, { host: "db" });
        assert.deepEqual([kind, slot, addr, asking], ["ask", 42, "db:7001", true]);
      }
      assert.equal(parseRedirect(new Error("WRONGTYPE Operation against a key")), null);
      assert.throws(() => parseRedirect(null), TypeError);
    });

    test("gives each field of a redirect, whatever its host", () => {
      for (const host of ["db", "größe.😀", "h".repeat(100_000)]) {
        const flags = { retry: true, asking: false, wait: false, refresh: true };
        const expected = { kind: "moved", slot: 0, addr: `${host}:1`, host, port: 1, ...flags };
        assert.deepEqual([parseRedirect(`MOVED 0 ${host}:1`), parseRedirect("MOVED 0 :1", { host })], [expected, expected]);
      }
      const spellings = ["MOVED 0 a:1\r\n", "é: MOVED 0 a:1", "MOVED 0 a:01", "MOVED 0 [a]:1"];
      for (const reply of [...spellings, Buffer.from("MOVED 0 a:1")]) {
        assert.deepEqual(parseRedirect(reply), parseRedirect("MOVED 0 :1", { host: "a" }));
      }
      const { addr, host, port } = parseRedirect("MOVED 0 ?:1");
      assert.deepEqual([addr, host, port], [null, null, 1]);
      const kinds = ["tryagain", "crossslot", "clusterdown"];
      assert.deepEqual(kinds.map((kind) => parseRedirect(`${kind.toUpperCase()} text`).kind), kinds);
    });

    test("follows MOVED to a new node, and leaves the old router alone", () => {
      const router = new Router(cluster);
      const next = router.moved(parseRedirect("MOVED 12182 d:1"));
      assert.ok(next instanceof Router);
      assert.deepEqual([next.route("foo").index, next.owner(12183).addr, router.route("foo").addr], [3, "c:1", "c:1"]);
      assert.deepEqual(next.nodes, new Router(next.toJSON()).nodes);
      assert.ok(next.nodes.every((node, i) => node !== router.nodes[i] && Object.isFrozen(node.slots[0])));
      for (const reply of ["ASK 12182 d:1", "TRYAGAIN later", "CROSSSLOT Keys", "CLUSTERDOWN The cluster is down"]) {
        assert.deepEqual(router.moved(parseRedirect(reply)).toJSON(), router.toJSON());
      }
      assert.throws(() => router.moved(null), /^TypeError: redirect/);
      assert.throws(() => new Router(ketama(2)).moved(parseRedirect("MOVED 1 d:1")), failure("unsupported"));
    });

    test("spreads reads over replicas", () => {
      const router = new Router(cluster);
      const turns = (key, from) => [0, 1, 2].map((turn) => router.routeRead(key, { from, turn }));
      assert.deepEqual(turns("bar"), ["a:2", "a:3", "a:2"]);
      assert.deepEqual(turns("bar", "any"), ["a:2", "a:3", "a:1"]);
      assert.deepEqual([turns("bar", "master")[1], turns("foo", "replica")[1]], ["a:1", "c:1"]);
      assert.equal(new Set(Array.from({ length: 100 }, () => router.routeRead("bar"))).size, 2);
      assert.throws(() => router.routeRead("bar", { from: "slave" }), failure("invalid_argument", /^from/));
      assert.throws(() => router.reader(new Router(cluster).nodes[0]), TypeError);
    });
  });
}

test("slot sets combine as sets of numbers do", () => {
  const { SlotSet } = full;
  const set = new SlotSet("0-9 100");
  const other = [[5, 20], 2];
  assert.deepEqual([set.size, set.has(100), set.has(10), String(set)], [11, true, false, "0-9 100"]);
  assert.equal(String(set.union(other)), "0-20 100");
  assert.deepEqual([...set.intersection(new SlotSet(other))], [2, 5, 6, 7, 8, 9]);
  assert.equal(JSON.stringify(set.difference(other)), "[[0,1],[3,4],[100,100]]");
  assert.equal(String(set.symmetricDifference(Uint16Array.of(100, 101))), "0-9 101");
  assert.equal(new SlotSet().complement().size, 16384);
  const relations = (to) => [set.isSubsetOf(to), set.isSupersetOf(to), set.isDisjointFrom(to), set.equals(to)];
  assert.deepEqual(relations(new Set(set)), [true, true, false, true]);
  assert.deepEqual(relations("0-200"), [true, false, false, false]);
  assert.deepEqual(relations([50]), [false, false, true, false]);
  assert.throws(() => new SlotSet([16384]), failure("invalid_argument"));
});

test("the view with the later epoch wins a merge", () => {
  const view = (a, b) => `${"a".repeat(40)} a:1@2 master - 0 0 ${a}\n${"b".repeat(40)} b:1@2 master - 0 0 ${b}\n`;
  const [stale, fresh] = [view("1 connected 0-16383", "0 connected"), view("1 connected 1-16383", "2 connected 0")];
  for (const views of [[stale, Buffer.from(fresh)], new Set([fresh, stale])]) {
    assert.equal(full.Router.fromReplies(views).owner(0).addr, "b:1");
  }
  assert.throws(() => full.Router.fromReplies([fresh, "junk"]), failure("unknown_format", /^views\[1\]: /));
  assert.throws(() => full.Router.fromReplies([fresh], { hots: "a" }), failure("invalid_argument", /hots/));
  assert.equal(full.clusterView(stale).members.length, 2);
});

test("check finds an unowned slot, and says what a failure would do", () => {
  const healthy = read("healthy-redis7.nodes.txt");
  const { masters, replicas, outage } = full.check([healthy], { fail: ["127.0.0.1:7120"] });
  assert.deepEqual([masters, replicas, outage.failed], [3, 3, ["127.0.0.1:7120"]]);
  const { ok, owned_slots } = full.check(new full.Router({ ...cluster, nodes: cluster.nodes.slice(0, 1) }));
  assert.deepEqual([ok, owned_slots], [false, 5461]);
});
