// The other calls that a client makes for each request.

import { getKeyIndexes } from "@ioredis/commands";
import keySlot from "cluster-key-slot";
import HashRing from "hashring";

import { parseRedirect } from "../../js/dist/index.js";
import { COMMANDS, HASHRING, KEY_SLOT, addresses, build, cluster, slotOwners } from "./schemes.js";

/**
 * @param {number} nodes
 * @returns {import("./matrix.js").Case[]}
 */
export function calls(nodes) {
  const addrs = addresses(nodes);
  const [ring, hashring, masters] = [build("node-hashring", nodes), new HashRing(addrs), cluster(nodes)];
  // hashring's walk meets both nodes that share a point, and ours only the one that owns it. A large ring has a few.
  hashring.ring = hashring.ring.filter((point, i, all) => point.value !== all[i - 1]?.value);
  hashring.size = hashring.ring.length;
  const owners = slotOwners(masters);
  return [
    {
      name: "3 candidates, ketama",
      peerName: HASHRING,
      peer: (key) => hashring.range(key, 3),
      call: (key) => ring.candidates(key, 3),
    },
    {
      name: "route a command",
      peerName: `${COMMANDS}, ${KEY_SLOT}`,
      peer(key) {
        const args = [key];
        return owners[keySlot(args[getKeyIndexes("get", args)[0]])];
      },
      call: (key) => masters.routeCommand(["get", key]).addr,
    },
    {
      name: "route a command with two keys",
      peerName: `${COMMANDS}, ${KEY_SLOT}`,
      peer(key) {
        const args = [key, key];
        const slots = getKeyIndexes("mget", args).map((index) => keySlot(args[index]));
        return slots.every((slot) => slot === slots[0]) ? owners[slots[0]] : null;
      },
      call: (key) => masters.routeCommand(["mget", key, key]).addr,
    },
    {
      name: "parse a redirect",
      peerName: "by hand: split, parse",
      reshape: (key, i) => `MOVED ${keySlot(key)} ${addrs[i % nodes]}`,
      peer(reply) {
        const [kind, slot, addr] = reply.split(" ");
        const colon = addr.lastIndexOf(":");
        return kind === "MOVED" ? [Number(slot), addr.slice(0, colon), Number(addr.slice(colon + 1))] : null;
      },
      call(reply) {
        const { slot, host, port } = parseRedirect(reply);
        return [slot, host, port];
      },
    },
  ];
}

/** @param {number} nodes */
export function groups(nodes) {
  const [ring, hashring, masters] = [build("node-hashring", nodes), new HashRing(addresses(nodes)), cluster(nodes)];
  const owners = slotOwners(masters);
  const bySlot = (keys) => {
    const found = new Map();
    for (let i = 0; i < keys.length; i++) {
      const slot = keySlot(keys[i]);
      const node = owners[slot];
      let group = found.get(node);
      if (!group) found.set(node, (group = { node, keys: [], positions: [], slots: [] }));
      group.keys.push(keys[i]);
      group.positions.push(i);
      group.slots.push(slot);
    }
    return found;
  };
  const onRing = (keys) => {
    const found = new Map();
    for (let i = 0; i < keys.length; i++) {
      const node = hashring.get(keys[i]);
      let group = found.get(node);
      if (!group) found.set(node, (group = { node, keys: [], positions: [], slots: null }));
      group.keys.push(keys[i]);
      group.positions.push(i);
    }
    return found;
  };
  return [
    ["redis-cluster", masters, KEY_SLOT, bySlot],
    ["ketama", ring, HASHRING, onRing],
  ].map(([name, router, library, run]) => ({
    name: `group, ${name}`,
    peerName: `by hand: a loop over ${library}`,
    races: [{ peer: { run, answers }, "batch 1000": { run: (keys) => router.group(keys).groups, answers } }],
  }));
}

/** @param {{ values: () => Iterable<import("shardroute").Group<string>> }} found */
function answers(found) {
  const list = [];
  for (const { node, keys, positions, slots } of found.values()) {
    positions.forEach((position, i) => (list[position] = `${node} ${keys[i]} ${slots?.[i]}`));
  }
  return list;
}
