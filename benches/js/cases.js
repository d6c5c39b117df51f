// What is compared. A contender turns a list of keys into a list of answers. Each spells out its own loop, since
// V8 would inline nobody at a call site that they all shared.

import { createRequire } from "node:module";

import keySlot from "cluster-key-slot";
import HashRing from "hashring";

import { Router, slot, slotMany } from "../../js/dist/index.js";

const require = createRequire(import.meta.url);
/** @param {string} name */
const withVersion = (name) => `${name} ${require(`${name}/package.json`).version}`;

// At some node counts libketama's rounding gives 156 points a node, where hashring always makes 160.
const addresses = Array.from({ length: 100 }, (_, i) => `10.0.0.${i + 1}:11211`);
const router = new Router({ scheme: "libketama", nodes: addresses.map((addr) => ({ addr, weight: 1 })) });
const ring = new HashRing(addresses);

/**
 * @typedef {(keys: string[], answers: unknown[]) => unknown[]} Contender `answers` is room that it may use
 * @type {{ name: string, peerName: string, peer: Contender, call: Contender, batch: Contender }[]}
 */
export const cases = [
  {
    name: "slot",
    peerName: withVersion("cluster-key-slot"),
    peer(keys, answers) {
      for (let i = 0; i < keys.length; i++) answers[i] = keySlot(keys[i]);
      return answers;
    },
    call(keys, answers) {
      for (let i = 0; i < keys.length; i++) answers[i] = slot(keys[i]);
      return answers;
    },
    batch: (keys) => slotMany(keys),
  },
  {
    name: "ketama",
    peerName: withVersion("hashring"),
    peer(keys, answers) {
      for (let i = 0; i < keys.length; i++) answers[i] = ring.get(keys[i]);
      return answers;
    },
    call(keys, answers) {
      for (let i = 0; i < keys.length; i++) answers[i] = router.route(keys[i]);
      return answers;
    },
    batch: (keys) => router.routeMany(keys),
  },
];
