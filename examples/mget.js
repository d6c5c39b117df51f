// An MGET across a client-sharded pool: one request for each node, and the values in the caller's order.
//
//     node examples/mget.js TOPOLOGY KEY...

import { Redis } from "ioredis";
import { Router } from "shardroute";

/** @param {string} addr */
function connect(addr) {
  const colon = addr.lastIndexOf(":");
  return new Redis({ host: addr.slice(0, colon), port: Number(addr.slice(colon + 1)), retryStrategy: null });
}

/**
 * @param {Router} router
 * @param {(addr: string) => Redis} clientFor
 * @param {string[]} keys
 */
async function mget(router, clientFor, keys) {
  const { groups, unowned } = router.group(keys);
  if (unowned.keys.length > 0) throw new Error(`no node owns ${JSON.stringify(unowned.keys[0])}`);

  /** @type {(string | null)[]} */
  const values = Array(keys.length);
  const requests = groups.map(async (group) => {
    const replies = await clientFor(group.node.addr).mget(group.keys);
    group.positions.forEach((position, i) => (values[position] = replies[i]));
  });
  await Promise.all(requests);
  return values;
}

/** @type {Map<string, Redis>} */
const clients = new Map();

/** @param {string} addr */
function pooledClient(addr) {
  const client = clients.get(addr) ?? connect(addr);
  clients.set(addr, client);
  return client;
}

const [topology, ...wanted] = process.argv.slice(2);
try {
  console.log(JSON.stringify(await mget(Router.load(topology), pooledClient, wanted)));
} finally {
  for (const client of clients.values()) client.disconnect();
}
