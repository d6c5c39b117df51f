// Runs each case's contenders in turn on the same keys, and reports the fastest round of each.

import { readFileSync } from "node:fs";
import { join } from "node:path";

import { cases } from "./cases.js";

const WORKLOADS = ["short", "medium", "tagged", "long", "mix", "unicode"];
const BATCH = 1000;
const PASSES = 3;
const CONTENDERS = /** @type {const} */ (["peer", "call", "batch"]);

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
 * Nanoseconds a key for each contender. Throws if their answers differ.
 * @param {(typeof cases)[number]} contest
 * @param {string[][]} rounds
 */
function race(contest, rounds) {
  const fastest = { peer: Infinity, call: Infinity, batch: Infinity };
  for (let pass = 0; pass < PASSES; pass++) {
    for (const keys of rounds) {
      // Whoever goes first fetches the keys from memory for the rest, so each goes first in one pass.
      const answers = CONTENDERS.map((_, turn) => {
        const contender = CONTENDERS[(pass + turn) % CONTENDERS.length];
        const room = keys.slice();
        const start = performance.now();
        const result = contest[contender](keys, room);
        fastest[contender] = Math.min(fastest[contender], ((performance.now() - start) * 1e6) / keys.length);
        return result;
      });
      const differing = keys.find((_, i) => answers.some((list) => String(list[i]) !== String(answers[0][i])));
      if (differing !== undefined) throw new Error(`${contest.name}: answers differ for ${JSON.stringify(differing)}`);
    }
  }
  return fastest;
}

for (const workload of WORKLOADS) {
  const rounds = readRounds(workload);
  for (const contest of cases) {
    const fastest = race(contest, rounds);
    for (const [mode, ours] of Object.entries({ call: fastest.call, [`batch ${BATCH}`]: fastest.batch })) {
      const [ours_ns, peer_ns] = [ours, fastest.peer].map((time) => Number(time.toFixed(1)));
      const row = { interface: "Node", case: contest.name, mode, workload, ours_ns, peer: contest.peerName, peer_ns };
      console.log(JSON.stringify(row));
    }
  }
}
