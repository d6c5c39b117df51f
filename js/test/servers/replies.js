// Run by tests/servers/test_js_examples.py. Prints what we make of each reply that ioredis and node-redis hand back.

import { Redis } from "ioredis";
import { RESP_TYPES, createClient } from "redis";
import { CommandTable, Router, parseRedirect } from "shardroute";

const [host, port, foreignKey] = ["127.0.0.1", Number(process.argv[2]), process.argv[3]];
const senders = {};
const closers = [];
const replies = {};

for (const protocol of [2, 3]) {
  const ioredis = new Redis({ host, port, protocol });
  senders[`ioredis ${protocol}`] = (args) => ioredis.call(...args);
  senders[`ioredis ${protocol} buffers`] = (args) => ioredis.callBuffer(...args);

  const redis = await createClient({ socket: { host, port }, RESP: protocol }).connect();
  const typeMapping = { [RESP_TYPES.BLOB_STRING]: Buffer, [RESP_TYPES.MAP]: Map, [RESP_TYPES.SET]: Set };
  senders[`node-redis ${protocol}`] = (args) => redis.sendCommand(args);
  senders[`node-redis ${protocol} mapped`] = (args) => redis.sendCommand(args, { typeMapping });
  replies[`node-redis ${protocol} clusterSlots`] = await redis.clusterSlots();
  replies[`node-redis ${protocol} clusterNodes`] = await redis.clusterNodes();
  closers.push(() => ioredis.disconnect(), () => redis.destroy());
}

const redirects = {};
for (const [name, send] of Object.entries(senders)) {
  for (const form of ["SLOTS", "SHARDS", "NODES"]) replies[`${name} ${form}`] = await send(["CLUSTER", form]);
  redirects[name] = await send(["GET", foreignKey]).catch((error) => parseRedirect(error));
  const table = new CommandTable(await send(["COMMAND"]));
  redirects[name].evalKeys = table.keys(["EVAL", "return 1", 2, "a", "b", "c"]);
}
for (const close of closers) close();

const layouts = Object.entries(replies).map(([name, reply]) => {
  const { nodes } = Router.fromReply(reply, { host });
  return [name, Object.fromEntries(nodes.map(({ addr, slots, replicas }) => [addr, { slots, replicas }]))];
});
const views = Object.entries(replies).flatMap(([name, reply]) => (name.endsWith("NODES") ? [reply] : []));
const merged = Router.fromReplies(views).nodes.map((node) => node.addr);
console.log(JSON.stringify({ layouts: Object.fromEntries(layouts), redirects, merged }));
