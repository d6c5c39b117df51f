// Whole jobs, each at its usual size and at ten times that.

import HashRing from "hashring";

import { Router, analyze, diff, parseRedirect, plan } from "../../js/dist/index.js";
import { times } from "./by-hand.js";
import { checkAnswers } from "./race.js";
import { HASHRING, addresses, build, cluster } from "./schemes.js";

/** @import { Host } from "./matrix.js" */

const ring = (nodes) => build("node-hashring", nodes);
const hashring = (nodes) => new HashRing(addresses(nodes));
const parse = (text) => Router.parse(text);
const nutcracker = (nodes) =>
  `pool:\n  listen: 127.0.0.1:22121\n  servers:\n${addresses(nodes).map((addr) => `    - ${addr}:1\n`).join("")}`;
const nodesLine = ({ index, addr, slots }) =>
  `${String(index + 1).padStart(40, "0")} ${addr}@21211 master - 0 0 ${index + 1} connected ${slots[0].join("-")}\n`;

/**
 * Each has a name, a size, what makes the input for a size, and the work.
 * @param {string[]} keys
 */
function jobs(keys) {
  const [masters, moved] = [cluster(100), parseRedirect(`MOVED 0 ${addresses(2)[1]}`)];
  // Every key is new, which is the analyzer's hardest case.
  const load = (rows) => times(rows, (i) => `${keys[i % keys.length]}${Math.floor(i / keys.length)}`);
  return [
    ["build a ketama ring, 1,000 nodes", 1000, Number, ring, hashring],
    ["build a cluster, 1,000 masters", 1000, Number, cluster],
    ["read CLUSTER NODES, 1,000 masters", 1000, (n) => cluster(n).nodes.map(nodesLine).join(""), parse],
    ["read a JSON topology, 1,000 masters", 1000, (n) => JSON.stringify(cluster(n)), parse],
    ["read nutcracker.yml, 1,000 servers", 1000, nutcracker, parse],
    ["diff two rings, 1,000 nodes", 1000, (n) => [ring(n), ring(n - 1)], (pair) => diff(...pair)],
    ["plan one more master, 1,000 masters", 1000, cluster, (router) => plan(router, { add: ["new:6379"] })],
    ["follow a MOVED, 100 masters", 100, cluster, (router) => router.moved(moved)],
    ["analyze 100,000 keys", keys.length, load, (rows) => analyze(masters, rows)],
  ];
}

/** The fastest of a few runs, in nanoseconds. */
function time(work, input) {
  let fastest = Infinity;
  for (let run = 0, deadline = performance.now() + 150; run < 2 || performance.now() < deadline; run++) {
    let [count, elapsed] = [0, 0];
    for (const start = performance.now(); elapsed < 0.5; elapsed = performance.now() - start) {
      work(input).free?.();
      count++;
    }
    fastest = Math.min(fastest, (elapsed * 1e6) / count);
  }
  return fastest;
}

/**
 * @param {Host} host
 * @param {string[]} keys
 */
export async function timeJobs(host, keys) {
  const print = (row) => host.print(JSON.stringify({ interface: host.name, unit: "ns", ...row }));
  const [some, theirRing] = [keys.slice(0, 1000), hashring(1000)];
  checkAnswers("building", some, ring(1000).routeMany(some), some.map((key) => theirRing.get(key)));
  for (const [job, size, prepare, work, peer] of jobs(keys)) {
    const [ours, ours_10x] = [size, 10 * size].map((scale) => time(work, prepare(scale)));
    await print({ job, ours, ours_10x, ...(peer && { peer: HASHRING, theirs: time(peer, size) }) });
  }
  for (const row of await host.timeImports()) await print(row);
}

/**
 * What one more router adds to the module's memory and to the heap. None is freed, so none can take another's place.
 * @param {Host} host
 * @param {WebAssembly.Memory} memory
 */
export async function measureMemory(host, memory) {
  const kept = [];
  const used = async () => (await host.heapUsed()) + memory.buffer.byteLength;
  const heldBy = async (make, nodes, count) => {
    const before = await used();
    kept.push(times(count, () => make(nodes)));
    return ((await used()) - before) / count;
  };
  const heldByOurs = (make, nodes, count) => {
    // Until the module grows twice, it is using up room that it already had.
    for (let grown = 0; grown < 2; ) {
      const { byteLength } = memory.buffer;
      kept.push(make(nodes));
      if (memory.buffer.byteLength > byteLength) grown++;
    }
    return heldBy(make, nodes, count);
  };
  for (const [job, make, peer] of [
    ["memory of a cluster, 1,000 masters", cluster],
    ["memory of a ring, 1,000 nodes", ring, hashring],
  ]) {
    const [ours, ours_10x] = [await heldByOurs(make, 1000, 20), await heldByOurs(make, 10_000, 3)];
    const theirs = peer && { peer: HASHRING, theirs: await heldBy(peer, 1000, 1) };
    await host.print(JSON.stringify({ interface: host.name, job, unit: "bytes", ours, ours_10x, ...theirs }));
  }
  for (const built of kept.flat()) built.free?.();
}
