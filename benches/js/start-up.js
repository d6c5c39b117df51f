// Fresh Node processes that import a package by name and route one key.

import { execFileSync } from "node:child_process";
import { join } from "node:path";

import { checkAnswers } from "./race.js";
import { HASHRING, KEY_SLOT, addresses } from "./schemes.js";

const RUNS = 15;
const NODES = JSON.stringify(addresses(3));
/** For each entry point: what it then runs, and the peer's name, package and code. */
const ENTRIES = [
  [
    "shardroute",
    `new imported.Router({ scheme: "node-hashring", nodes: ${NODES} }).route("foo").addr`,
    HASHRING,
    "hashring",
    `new imported.default(${NODES}).get("foo")`,
  ],
  ["shardroute/core", 'imported.slot("foo")', KEY_SLOT, "cluster-key-slot", 'imported.default("foo")'],
];

/**
 * @param {string} cwd where `name` resolves
 * @param {string} name
 * @param {string} expression
 */
function run(cwd, name, expression) {
  const script = `
    const start = performance.now();
    const imported = await import("${name}");
    const importing = performance.now() - start;
    console.log(JSON.stringify({ importing, answer: ${expression} }));`;
  const start = performance.now();
  const output = execFileSync(process.execPath, ["--input-type=module", "--eval", script], { cwd });
  const whole = performance.now() - start;
  return { whole, ...JSON.parse(String(output)) };
}

/** The import alone, and the whole process, which shows any work that an import has only put off. */
export async function timeImports() {
  return ENTRIES.flatMap(([entry, ourCode, peer, peerPackage, peerCode]) => {
    const ours = [];
    const theirs = [];
    for (let turn = 0; turn < RUNS; turn++) {
      ours.push(run(join(import.meta.dirname, "../.."), entry, ourCode));
      theirs.push(run(import.meta.dirname, peerPackage, peerCode));
    }
    checkAnswers(entry, ["foo"], [ours[0].answer], [theirs[0].answer]);
    const jobs = { importing: `import ${entry}`, whole: `start Node, import ${entry}, route a key` };
    return Object.entries(jobs).map(([span, job]) => {
      const fastest = (runs) => Math.min(...runs.map((times) => times[span])) * 1e6;
      return { job, ours: fastest(ours), peer, theirs: fastest(theirs) };
    });
  });
}
