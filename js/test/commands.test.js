import assert from "node:assert/strict";
import { test } from "node:test";

import { CommandTable, Router, slot } from "shardroute";

import { cluster, failure } from "./support.js";

const router = new Router(cluster);
const [a, , c] = router.nodes;

test("a command with one key goes to its owner", () => {
  const whole = { kind: "node", channels: [], merge: "none", parts: [] };
  const expected = { ...whole, node: c, addr: "c:1", slot: 12182, keys: [1] };
  assert.deepEqual(router.routeCommand(["get", "foo"]), { ...expected, read_only: true });
  for (const value of [1.5, 7n, "", "é", Buffer.alloc(3), "x".repeat(100_000), Buffer.alloc(100_000)]) {
    assert.deepEqual(router.routeCommand([Buffer.from("SET"), "foo", value]), { ...expected, read_only: false });
  }
});

test("a key of any length or type is hashed as it is sent", () => {
  const keys = [12345, -1n, "\ud800", ...Array.from({ length: 80 }, (_, n) => ["k".repeat(n), `${"k".repeat(n)}é`])];
  for (const key of keys.flat()) assert.equal(router.routeCommand(["SET", key, "v"]).slot, slot(String(key)));
});

test("a command is routed alike when its name has been seen before", () => {
  const ring = new Router({ scheme: "libketama", nodes: ["a:1", "b:1", "c:1"] });
  const commands = [
    ["GET", "foo"],
    ["GET", Buffer.from("bar")],
    ["GET", 7],
    ["GET", "k".repeat(100_000)],
    ["SET", "{é}1", 1],
    ["SET", "bar", "v", "EX", 5n],
    ["DEL", "foo"],
    ["DEL", "foo", "bar"],
    ["OBJECT", "ENCODING", "foo"],
    ["CONFIG", "GET", "foo"],
    ["CLUSTER", "COUNTKEYSINSLOT", "5"],
    ["CLUSTER", "KEYSLOT", "5"],
    ["SPUBLISH", "foo", "hello"],
  ];
  for (const target of [router, ring, router.without([c]), router]) {
    const outcome = (args) => {
      try {
        return { ...target.routeCommand(args), parts: undefined };
      } catch (error) {
        return error.message;
      }
    };
    // A name that is given as bytes is looked up afresh each time.
    for (const [name, ...rest] of commands) {
      assert.deepEqual(outcome([name, ...rest]), outcome([Buffer.from(name), ...rest]));
    }
  }
  assert.throws(() => router.routeCommand(["SET", "foo", null]), /^TypeError: args\[2\]/);
  assert.throws(() => router.routeCommand(["GET", "foo", "bar"]), failure("invalid_command"));
});

test("a table forgets what it said of a command once it is extended", () => {
  const table = new CommandTable([["frob", 3, ["readonly"], 1, 1, 1]]);
  assert.deepEqual(router.routeCommand(["FROB", "foo", "bar"], { table }).keys, [1]);
  table.extend([["frob", 3, ["write"], 2, 2, 1]]);
  assert.deepEqual(router.routeCommand(["FROB", "foo", "bar"], { table }).keys, [2]);
});

test("keys that move with the arguments are found", () => {
  assert.deepEqual(new CommandTable().keys(["EVAL", "return 1", 2, "a", "b", "c"]), [3, 4]);
  assert.deepEqual(router.routeCommand(["XREAD", "COUNT", 2, "STREAMS", "{a}1", "{a}2", 0, 0]).keys, [4, 5]);
  assert.deepEqual(router.routeCommand(["SPUBLISH", "foo", "hello"]).channels, [1]);
});

test("commands without keys say which nodes get them", () => {
  const route = (...args) => ((found) => [found.kind, found.merge, found.node])(router.routeCommand(args));
  assert.deepEqual(route("DBSIZE"), ["all_masters", "sum", null]);
  assert.deepEqual(route("SCAN", 0), ["cursor", "special", null]);
  assert.deepEqual(route("TIME"), ["any_node", "none", null]);
});

test("a split command's parts hold the caller's own values", () => {
  const value = Buffer.from([0xff]);
  const { kind, parts } = router.routeCommand(["MSET", "foo", value, "bar", "", "{foo}2", 3]);
  assert.deepEqual(parts, [
    { node: c, addr: "c:1", slot: 12182, args: ["MSET", "foo", value, "{foo}2", 3], positions: [0, 2] },
    { node: a, addr: "a:1", slot: 5061, args: ["MSET", "bar", ""], positions: [1] },
  ]);
  assert.ok(kind === "split" && parts[0].args[2] === value);
  assert.deepEqual(router.routeCommand(["MSETEX", 2, "foo", 1, "bar", 2]).parts[1].args, ["MSETEX", "1", "bar", 2]);
});

test("an MGET of many batches can be put back in order", () => {
  const keys = Array.from({ length: 5000 }, (_, i) => `user:${i}`);
  const merged = [];
  for (const { args, positions } of router.routeCommand(["MGET", ...keys]).parts) {
    positions.forEach((position, i) => (merged[position] = args[i + 1]));
  }
  assert.deepEqual(merged, keys);
});

test("what cannot be routed is an error", () => {
  assert.throws(() => router.routeCommand(["RENAME", "foo", "bar"]), failure("cross_slot", /foo.*12182.*bar.*5061/));
  assert.throws(() => router.routeCommand(["FROB", "foo"]), failure("unknown_command"));
  assert.throws(() => router.routeCommand(["GET"]), failure("invalid_command"));
  assert.throws(() => router.routeCommand([]), { name: "ShardrouteError" });
  assert.throws(() => router.routeCommand("GET foo"), /^TypeError: args:/);
  assert.throws(() => router.routeCommand(["GET", null]), /^TypeError: args\[1\]/);
});

test("a transaction is routed as a whole", () => {
  const commands = [["MULTI"], ["SET", "foo", 1], ["INCR", "{foo}:n"], ["EXEC"]];
  assert.equal(router.routeTransaction(commands).node, c);
  assert.throws(() => router.routeTransaction([...commands, ["GET", "bar"]]), failure("cross_slot", /commands\[4\]/));
});

test("a table learns a module's commands, and only that table does", () => {
  const table = new CommandTable();
  assert.equal(table.extend([[Buffer.from("frob.get"), 2, new Set(["readonly"]), 1, 1, 1]]), 1);
  assert.equal(router.routeCommand(["FROB.GET", "foo"], { table }).node, c);
  assert.equal(router.routeTransaction([["FROB.GET", "bar"]], { table }).node, a);
  assert.throws(() => router.routeCommand(["FROB.GET", "foo"]), failure("unknown_command"));
  table.free();
  assert.throws(() => table.keys(["GET", "foo"]), failure("freed", /command table/));
  assert.throws(() => router.routeCommand(["FROB.GET", "foo"], { table }), failure("freed", /command table/));
});
