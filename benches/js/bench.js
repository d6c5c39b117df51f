// Runs each case's contenders in turn on the same keys, and reports the fastest round of each.

import { readFileSync } from "node:fs";
import { join } from "node:path";

import { building, cases } from "./cases.js";

/** @import { Case } from "./cases.js" */

const WORKLOADS = ["short", "medium", "tagged", "long", "mix", "unicode"];
const BATCH = 1000;
const PASSES = 3;

/**
 * Keys in lists of `BATCH`. A key comes round again only after all the others, so no peer's cache holds it.
 * @param {string} workload
 * @returns {string[][]}
 */
function readRounds(workload) {
  const lines = readFileSync(join(process.argv[2], `${workload}.txt`), "utf8").split("\n");
  // Through JSON, so that each key is a string of its own and not a slice of the file.
  const keys = JSON.parse(JSON.stringify(lines.filter(Boolean)));
  return Array.from({ length: Math.floor(keys.length / BATCH) }, (_, i) => keys.slice(i * BATCH, (i + 1) * BATCH));
}

/**
 * The nanoseconds of each contender's fastest round. Throws if their answers differ.
 * @param {Case} contest
 * @param {string[][]} rounds
 */
function race({ name, peer, ours, answers = (result) => result }, rounds) {
  const contenders = Object.entries({ peer, ...ours });
  const fastest = Object.fromEntries(contenders.map(([mode]) => [mode, Infinity]));
  for (let pass = 0; pass < PASSES; pass++) {
    for (const keys of rounds) {
      // Whoever goes first fetches the keys from memory for the rest, so each goes first in some pass.
      const results = contenders.map((_, turn) => {
        const [mode, contender] = contenders[(pass + turn) % contenders.length];
        const room = keys.slice();
        const start = performance.now();
        const result = contender(keys, room);
        fastest[mode] = Math.min(fastest[mode], (performance.now() - start) * 1e6);
        return result;
      });
      const lists = results.map((result) => answers(result, keys));
      const differing = keys.find((_, i) => lists.some((list) => String(list[i]) !== String(lists[0][i])));
      if (differing !== undefined) throw new Error(`${name}: answers differ for ${JSON.stringify(differing)}`);
    }
  }
  return fastest;
}

/**
 * Prints the nanoseconds a key in each mode.
 * @param {Case} contest
 * @param {string} workload
 * @param {string[][]} rounds
 */
function report(contest, workload, rounds) {
  const { peer, ...ours } = race(contest, rounds);
  for (const [mode, time] of Object.entries(ours)) {
    const [ours_ns, peer_ns] = [time, peer].map((total) => Number((total / BATCH).toFixed(1)));
    const row = { interface: "Node", case: contest.name, mode, workload, ours_ns, peer: contest.peerName, peer_ns };
    console.log(JSON.stringify(row));
  }
}

for (const workload of WORKLOADS) {
  const rounds = readRounds(workload);
  for (const contest of cases) report(contest, workload, rounds);
}

const { peer: theirs, build: ours } = race(building, readRounds("mix").slice(0, 1));
const cost = { interface: "Node", job: building.name, unit: "ns", ours, peer: building.peerName, theirs };
console.log(JSON.stringify(cost));
