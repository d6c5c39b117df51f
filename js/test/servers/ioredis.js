// `shardroute/ioredis` on real servers, which tests/servers/test_adapter_ioredis.py starts and describes in a file.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { after, afterEach, beforeEach, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { Redis } from "ioredis";
import { CommandTable, Router } from "shardroute";
import { ShardedRedis } from "shardroute/ioredis";

const { topology, spare, socket, doomed, script } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const KEYS = Array.from({ length: 300 }, (_, number) => `user:${number}`);
const PAIRS = KEYS.flatMap((key) => [key, key]);
const router = new Router(topology);
const direct = router.nodes.map((node) => new Redis(node.addr));
const plain = new Redis(spare);
const keyOn = (index, on = router) => KEYS.find((key) => on.route(key).index === index);
const [here, there] = [keyOn(0), keyOn(1)];
const opened = [];

function open(options, on = router) {
  opened.push(new ShardedRedis(on, options));
  return opened.at(-1);
}

async function stored(clients = direct) {
  const lists = await Promise.all(clients.map((client) => client.keys("*")));
  return new Map(lists.flatMap((keys, index) => keys.map((key) => [key, index])));
}

async function connections(client, name) {
  const lines = (await client.client("LIST")).split("\n");
  return lines.filter((line) => line.includes(` name=${name} `)).map((line) => line.split(" ")[0]);
}

async function until(condition) {
  for (let tries = 0; !(await condition()); tries++) {
    assert.ok(tries < 1000, `timed out waiting for ${condition}`);
    await sleep(10);
  }
}

beforeEach(() => Promise.all([plain, ...direct].flatMap((client) => [client.flushall(), client.script("FLUSH")])));
afterEach(() => opened.splice(0).forEach((client) => client.disconnect()));
after(() => [plain, ...direct].forEach((client) => client.disconnect()));

function comparable(reply) {
  if (reply instanceof Error) return [reply.name, reply.message];
  return Array.isArray(reply) ? reply.map(comparable) : reply;
}

function play(client, kind, commands, suffix) {
  const calls = commands.map(([name, ...args]) => [name.toLowerCase() + suffix, ...args]);
  if (kind === "command") return client[calls[0][0]](...calls[0].slice(1)).then(comparable, comparable);
  return (kind === "pipeline" ? client.pipeline(calls) : client.multi(calls)).exec().then(comparable, comparable);
}

for (const [options, suffix] of [
  [{}, ""],
  [{ protocol: 2, keyPrefix: "app:" }, "Buffer"],
  [{ protocol: 3, replyMapping: "resp3", enableAutoPipelining: true, stringNumbers: true }, ""],
]) {
  test(`random commands get the replies of one plain server, with ${JSON.stringify(options)}`, async () => {
    const redis = open(options);
    const reference = new Redis(spare, options);
    opened.push(reference);
    for (const [kind, commands] of script) {
      const expected = await play(reference, kind, commands, suffix);
      assert.deepEqual(await play(redis, kind, commands, suffix), expected, JSON.stringify(commands).slice(0, 2000));
    }
    const keys = [...(await stored([plain])).keys()];
    assert.deepEqual(await stored(), new Map(keys.map((key) => [key, router.route(key).index])));
  });
}

test("commands keep their order on a node, even before it has connected", async () => {
  const redis = open();
  const replies = await Promise.all([
    redis.set(here, 1),
    redis.multi().incr(here).get(here).exec(),
    redis.pipeline().incr(here).mget(here, there).exec(),
    redis.get(here),
  ]);
  assert.deepEqual(replies.flat(3), ["OK", null, 2, null, "2", null, 3, null, "3", null, "3"]);
});

test("a key prefix is hashed with the key", async () => {
  const redis = open({ keyPrefix: "app:" });
  await redis.mset(new Map(KEYS.map((key) => [key, key])));
  assert.deepEqual(await stored(), new Map(KEYS.map((key) => [`app:${key}`, router.route(`app:${key}`).index])));
  assert.deepEqual(await Promise.all(KEYS.map((key) => redis.clientFor(key).get(key))), KEYS);
});

test("long keys and values, Buffers and callbacks work", async () => {
  const redis = open();
  const keys = KEYS.slice(0, 20).map((key) => Buffer.from(`${"\xff".repeat(5000)}${key}`, "latin1"));
  await redis.mset(keys.flatMap((key) => [key, key]));
  assert.deepEqual(await Promise.all(keys.map((key) => direct[router.route(key).index].getBuffer(key))), keys);
  assert.deepEqual(await new Promise((resolve) => redis.mgetBuffer(keys, (...given) => resolve(given))), [null, keys]);
  assert.equal(await redis.call("EXISTS", ...keys), 20);
});

test("commands without a key cover every node", async () => {
  const redis = open();
  await redis.mset(PAIRS);
  assert.equal(await redis.dbsize(), KEYS.length);
  assert.deepEqual((await redis.keys("*")).toSorted(), KEYS.toSorted());
  assert.deepEqual((await redis.scanStream({ count: 20 }).toArray()).flat().toSorted(), KEYS.toSorted());
  const sha = await redis.script("LOAD", "return 1");
  assert.deepEqual(await redis.script("EXISTS", sha, "0".repeat(40)), [1, 0]);
  await direct[2].script("FLUSH");
  assert.deepEqual(await redis.script("EXISTS", sha), [0]);
  assert.equal(await redis.flushdb(), "OK");
  assert.equal((await stored()).size, 0);

  const [cursor] = await redis.scan(0);
  redis.router = router.edit({ remove: ["s0"] });
  await assert.rejects(redis.scan(cursor), /start again from 0/);
});

test("a defined command runs on its key's node, also in a pipeline and after its script is lost", async () => {
  const redis = open({ scripts: { add: { numberOfKeys: 1, lua: "return redis.call('INCRBY', KEYS[1], ARGV[1])" } } });
  assert.deepEqual(await Promise.all([redis.add(here, 1), redis.add(there, 2)]), [1, 2]);
  await redis.script("FLUSH");
  assert.deepEqual((await redis.pipeline().add(here, 1).add(there, 2).exec()).flat(), [null, 2, null, 4]);
  assert.deepEqual(await redis.multi().add(there, 1).exec(), [[null, 5]]);
});

test("what one node cannot do is refused before anything is sent", async () => {
  const redis = open();
  for (const [attempt, code, message] of [
    [() => redis.multi().set(here, 1).set(there, 1).exec(), "cross_slot", /commands\[1\].*on one node/],
    [() => redis.multi().set(here, 1).flushdb().exec(), "invalid_command", /every master/],
    [() => redis.multi().time().exec(), "unsupported", /no key/],
    [async () => redis.multi({ pipeline: false }), "unsupported", /not known until exec/],
    [() => redis.eval("redis.call('SET', KEYS[1], 1)", 2, here, there), "cross_slot", /on one node/],
    [() => redis.msetnx(here, 1, there, 1), "cross_slot", /on one node/],
    [() => redis.sort(here, "BY", "weight:*"), "cross_slot", /may be on other nodes/],
    [() => redis.select(1), "unsupported", /one of `clients`/],
    [() => redis.info(), "unsupported", /one of `clients`/],
    [async () => redis.monitor(), "unsupported", /one of `clients`/],
    [() => redis.subscribe("news"), "unsupported", /use SPUBLISH/],
    [() => redis.ssubscribe("news"), "unsupported", /clientFor/],
    [() => redis.call("JSON.GET", here), "unknown_command", /extend the table/],
  ]) {
    await assert.rejects(attempt, { name: "ShardrouteError", code, message });
  }
  assert.equal((await stored()).size, 0);
  assert.throws(() => open({ host: "a" }), /host is an option for one server/);
  assert.throws(() => open({}, topology), /expected a Router/);
  assert.throws(() => open({}, new Router({ scheme: "modulo", nodes: ["tcp://a:1"] })), /expected host:port/);
});

test("a table sends a module's command to its key's node", async () => {
  const redis = open({ table: new CommandTable([["M.GET", 2, ["readonly"], 1, 1, 1]]) });
  await assert.rejects(redis.call("M.GET", there), { name: "ReplyError", node: router.nodes[1].addr });
});

test("a pipeline may hold transactions, and has a refusal in its place", async () => {
  const pipeline = open().pipeline().set(here, 1).rename(here, there).multi().incr(there).exec().get(here);
  const replies = (await pipeline.exec()).map(([error, reply]) => error?.code ?? reply);
  assert.deepEqual(replies, ["OK", "cross_slot", "OK", "QUEUED", [1], "1"]);
  assert.deepEqual(await open().multi().exec(), []);
});

test("watch guards a transaction on its own node, and no other", async () => {
  const redis = open();
  await redis.watch(here);
  await direct[0].set(here, 1);
  assert.equal(await redis.multi().incr(here).exec(), null);

  await redis.watch(here);
  await assert.rejects(redis.watch(there), { code: "cross_slot" });
  await assert.rejects(redis.multi().incr(there).exec(), { code: "cross_slot" });
  await direct[0].set(here, 2);
  assert.deepEqual(await redis.multi().incr(here).exec(), [[null, 3]]);

  await redis.watch(here);
  redis.router = router.edit({ replace: { s0: spare } });
  assert.equal(await redis.multi().incr(here).exec(), null);
  assert.equal(await redis.unwatch(), "OK");
  assert.deepEqual(await stored([...direct, plain]), new Map([[here, 0]]));
});

test("sharded pub/sub meets on the channel's node", async () => {
  const redis = open({ keyPrefix: "app:" });
  const subscriber = redis.clientFor("news").duplicate();
  opened.push(subscriber);
  await subscriber.ssubscribe("news");
  const [message] = await Promise.all([once(subscriber, "smessage"), redis.spublish("news", "hello")]);
  assert.deepEqual(message, ["app:news", "hello"]);
});

test("a new router keeps the connections of the nodes that stay, and commands under way finish", async () => {
  const redis = open({ connectionName: "swapped" });
  await redis.mset(PAIRS);
  const before = await Promise.all(direct.map((client) => connections(client, "swapped")));
  const underWay = redis.mget(KEYS);
  redis.router = router.edit({ replace: { s0: spare } });
  assert.deepEqual(await underWay, KEYS);
  await redis.set(here, "new");
  assert.equal(await plain.get(here), "new");
  await until(async () => (await connections(direct[0], "swapped")).length === 0);
  assert.deepEqual(await Promise.all(direct.map((client) => connections(client, "swapped"))), before.with(0, []));
});

test("a ramp moves keys to a new node step by step, in the pools' own database", async () => {
  const before = { ...topology, redis_db: 2 };
  const grown = { ...before, nodes: [...topology.nodes, { addr: socket, name: "new" }] };
  const redis = open({}, new Router(before));
  await redis.mset(PAIRS);
  const misses = [];
  for (const step of [0, 1, 2]) {
    redis.router = new Router({ scheme: "ramp", before, after: grown, step, steps: 2 });
    misses.push(KEYS.length - (await redis.exists(KEYS)));
  }
  assert.ok(misses[0] === 0 && misses[1] > 0 && misses[2] > misses[1], String(misses));
  await redis.mset(PAIRS);
  assert.match(await plain.info("keyspace"), new RegExp(`db2:keys=${misses[2]},`));
});

test("a socket's URL may have a password", async () => {
  const node = `unix://:hunter%2F2@${doomed.socket}?db=1`;
  const redis = open({}, new Router({ scheme: "modulo", nodes: [node] }));
  assert.equal(await redis.set("key", 1), "OK");
  assert.deepEqual([...redis.clients.keys()], [`${doomed.socket}/1`]);
});

test("a URL that has only a user takes its password from the options", async () => {
  const withUser = new Router({ scheme: "modulo", nodes: [`redis://default@${doomed.addr}`] });
  assert.equal(await open({ password: "hunter/2" }, withUser).set("key", 1), "OK");
});

test("after a lost connection, only that node's share of a pipeline is sent again", async () => {
  const redis = open({ connectionName: "cut", retryStrategy: () => 1 });
  const replies = redis.pipeline().incr(there).blpop(here, 5).llen(here).exec();
  await until(async () => /name=cut .*flags=b/.test(await direct[0].client("LIST")));
  const [id] = await connections(direct[0], "cut");
  await direct[0].client("KILL", "ID", id.slice("id=".length));
  await direct[0].rpush(here, "go");
  assert.deepEqual((await replies).flat(), [null, 1, null, [here, "go"], null, 0]);
});

test("it connects, quits and is duplicated as one client", async () => {
  const redis = open({ lazyConnect: true }, new Router({ ...topology, redis_db: 2 }));
  assert.ok(redis instanceof Redis);
  assert.equal(redis.status, "wait");
  await Promise.all([once(redis, "ready"), redis.connect()]);
  assert.deepEqual([...redis.clients.keys()].toSorted(), router.nodes.map((node) => `${node.addr}/2`).toSorted());
  await redis.set(here, 1);
  assert.match(await direct[0].info("keyspace"), /db2:keys=1/);
  assert.deepEqual(await Promise.all([redis.quit(), once(redis, "end")]), ["OK", []]);
  opened.push(redis.duplicate());
  assert.equal(await opened.at(-1).get(here), "1");
  assert.throws(() => redis.duplicate({ db: 1 }), /db: got 1, and the topology keeps its keys in database 2/);
});

test("a dead node is named, its writes go nowhere else, and the others do not wait for it", async () => {
  const partly = router.edit({ replace: { s0: doomed.url } });
  const redis = open({ maxRetriesPerRequest: 1, retryStrategy: () => 50, enableAutoPipelining: true }, partly);
  const errors = [];
  redis.on("error", (error) => errors.push(error));
  await once(redis, "ready");
  process.kill(doomed.pid, "SIGKILL");
  await until(() => redis.status !== "ready");

  const lost = redis.set(here, 1).catch((error) => error);
  assert.equal(await Promise.race([lost, sleep(1).then(() => redis.set(there, 1))]), "OK");
  const named = { name: "MaxRetriesPerRequestError", node: doomed.addr, message: /details\. \(node [\d.:]+\)$/ };
  await assert.rejects(async () => Promise.reject(await lost), named);
  await assert.rejects(redis.mset(PAIRS), named);
  await assert.rejects(redis.multi().set(here, 1).exec(), named);
  assert.deepEqual(new Set((await stored()).keys()), new Set(KEYS.filter((key) => partly.route(key).index !== 0)));
  assert.ok(errors.length > 0 && errors.every((error) => error.node === doomed.addr));
});
