// What is compared. Each contender spells out its own loop, since V8 would inline nobody at a call site that they
// all shared.

import { createRequire } from "node:module";

import keySlot from "cluster-key-slot";
import HashRing from "hashring";

import { Router, slot, slotMany } from "../../js/dist/index.js";

const require = createRequire(import.meta.url);
/** @param {string} name */
const withVersion = (name) => `${name} ${require(`${name}/package.json`).version}`;

/** @param {number} count */
const addresses = (count) => Array.from({ length: count }, (_, i) => `10.0.${i >> 8}.${i & 255}:11211`);

const router = new Router({ scheme: "node-hashring", nodes: addresses(100) });
const ring = new HashRing(addresses(100));

const masters = addresses(16).map((addr, i) => ({ addr, slots: [[1024 * i, 1024 * i + 1023]] }));
const cluster = new Router({ scheme: "redis-cluster", nodes: masters });
const slotOwners = Array.from({ length: 16384 }, (_, i) => masters[i >> 10].addr);

/**
 * @typedef {(keys: string[], room: unknown[]) => any} Contender
 * @typedef {object} Case
 * @property {string} name
 * @property {string} peerName
 * @property {Contender} peer
 * @property {Record<string, Contender>} ours by mode
 * @property {(result: any, keys: string[]) => unknown[]} [answers] an answer for each key, if the result is not that
 */

/** @type {Case[]} */
export const cases = [
  {
    name: "slot",
    peerName: withVersion("cluster-key-slot"),
    peer(keys, answers) {
      for (let i = 0; i < keys.length; i++) answers[i] = keySlot(keys[i]);
      return answers;
    },
    ours: {
      call(keys, answers) {
        for (let i = 0; i < keys.length; i++) answers[i] = slot(keys[i]);
        return answers;
      },
      "batch 1000": (keys) => slotMany(keys),
    },
  },
  {
    name: "ketama",
    peerName: withVersion("hashring"),
    peer(keys, answers) {
      for (let i = 0; i < keys.length; i++) answers[i] = ring.get(keys[i]);
      return answers;
    },
    ours: {
      call(keys, answers) {
        for (let i = 0; i < keys.length; i++) answers[i] = router.route(keys[i]);
        return answers;
      },
      "batch 1000": (keys) => router.routeMany(keys),
    },
  },
  {
    name: "group, slot",
    peerName: `by hand: a loop over ${withVersion("cluster-key-slot")}`,
    peer(keys) {
      const groups = new Map();
      for (let i = 0; i < keys.length; i++) {
        const keysSlot = keySlot(keys[i]);
        const node = slotOwners[keysSlot];
        let group = groups.get(node);
        if (!group) groups.set(node, (group = { node, keys: [], positions: [], slots: [] }));
        group.keys.push(keys[i]);
        group.positions.push(i);
        group.slots.push(keysSlot);
      }
      return groups;
    },
    ours: { "batch 1000": (keys) => cluster.group(keys).groups },
    answers(groups) {
      const answers = [];
      for (const { node, keys, positions, slots } of groups.values()) {
        positions.forEach((position, i) => (answers[position] = [node, keys[i], slots[i]]));
      }
      return answers;
    },
  },
];

const many = addresses(1000);

/** @type {Case} */
export const building = {
  name: "build a ketama ring, 1,000 nodes",
  peerName: withVersion("hashring"),
  peer: () => new HashRing(many),
  ours: { build: () => new Router({ scheme: "node-hashring", nodes: many }) },
  answers: (built, keys) => (built instanceof Router ? built.routeMany(keys) : keys.map((key) => built.get(key))),
};
