// Which case runs in which modes, on which keys. benches/driver.py describes the rows.

// It has to come before shardroute.
import { memories } from "../../js/test/memories.js";
import { calls, groups } from "./calls.js";
import { measureMemory, timeJobs } from "./jobs.js";
import { BATCH, Workload, checkAnswers, each, race, takeTurn } from "./race.js";
import { schemes, slots } from "./schemes.js";

/**
 * @typedef {object} Host what differs between Node and a browser
 * @property {string} name
 * @property {boolean} full
 * @property {number} clockStep in milliseconds
 * @property {(line: string) => unknown} print
 * @property {(workload: string) => Promise<string>} readKeys
 * @property {() => Promise<number>} heapUsed
 * @property {() => Promise<object[]>} timeImports rows for each entry point, with nothing cached
 *
 * @typedef {object} Case
 * @property {string} name
 * @property {string} peerName
 * @property {(key: string) => unknown} peer
 * @property {(key: string) => unknown} call
 * @property {(keys: any) => unknown[]} [batch]
 * @property {(key: string, index: number) => string} [reshape] if the workload's keys will not do as they are
 * @property {number} [peerKeys] how many keys of a batch a slow peer gets
 */

const WORKLOADS = ["short", "medium", "tagged", "long", "mix", "unicode"];
const HEADLINES = ["slot", "ketama", "CRC-32 ring"];
const USUAL_NODES = 100;
const JUST_WRITTEN = 'keys[i] + ":1"';

/** @param {Host} host */
export async function runMatrix(host) {
  // Memory is measured first, before other routers have left holes in it.
  await measureMemory(host, memories[0]);
  const workloads = [];
  for (const name of WORKLOADS) workloads.push(new Workload(name, (await host.readKeys(name)).trim().split("\n")));
  const mix = workloads[WORKLOADS.indexOf("mix")];

  for (const nodes of host.full ? [USUAL_NODES, 3, 1000] : [USUAL_NODES]) {
    const isUsual = nodes === USUAL_NODES;
    for (const contest of [...(isUsual ? [slots] : []), ...schemes(nodes), ...calls(nodes), ...groups(nodes)]) {
      const isHeadline = isUsual && HEADLINES.includes(contest.name);
      // The other calls run more code than a lookup, and the engine takes longer to optimise it.
      const milliseconds = !contest.batch ? 300 : isHeadline ? 200 : 40;
      const options = { name: contest.name, milliseconds, clockStep: host.clockStep };
      const races = contest.races ?? racesOf(contest, host.full, isHeadline);
      for (const given of isHeadline || (isUsual && host.full) ? workloads : [mix]) {
        const reshaped = contest.reshape && given.keys.slice(0, 20 * BATCH).map(contest.reshape);
        const workload = reshaped ? new Workload(given.name, reshaped) : given;
        const results = races.map((contenders) => race(contenders, workload, options));
        if (host.full && isUsual && contest.batch && (isHeadline || given === mix)) {
          results[0]["batch 1000000"] = timeMillion(contest, races[0].peer, workload);
        }
        const row = { interface: host.name, case: contest.name, workload: given.name, nodes, peer: contest.peerName };
        for (const { peer: peer_ns, ...ours } of results) {
          for (const [mode, ours_ns] of Object.entries(ours)) {
            await host.print(JSON.stringify({ ...row, mode, ours_ns, peer_ns }));
          }
        }
      }
    }
  }
  await timeJobs(host, mix.keys);
}

/**
 * @param {Case} contest
 * @param {boolean} full
 * @param {boolean} isHeadline
 */
function racesOf({ peer, call, batch, peerKeys = BATCH }, full, isHeadline) {
  const theirs = (argument) => ({ ...each(peer, argument), prepare: (keys) => keys.slice(0, peerKeys) });
  const usual = { peer: theirs(), call: each(call) };
  if (!batch) return [usual];
  if (full) usual["batch 8"] = { ...each(batch), prepare: inEights, answers: (lists) => [].concat(...lists) };
  usual["batch 1000"] = { run: (keys) => batch(keys) };
  if (full && isHeadline) usual["packed 1000"] = { run: (keys) => batch(keys), prepare: pack };
  return full ? [usual, { peer: theirs(JUST_WRITTEN), "call, key just written": each(call, JUST_WRITTEN) }] : [usual];
}

/** @param {string[]} keys */
function inEights(keys) {
  return Array.from({ length: keys.length / 8 }, (_, i) => keys.slice(8 * i, 8 * i + 8));
}

/** @param {string[]} keys */
function pack(keys) {
  const encoder = new TextEncoder();
  const lines = encoder.encode(`${keys.join("\n")}\n`);
  const offsets = new Int32Array(keys.length + 1);
  for (let i = 0; i < keys.length; i++) offsets[i + 1] = lines.indexOf(10, offsets[i] + i) - i;
  return { bytes: encoder.encode(keys.join("")), offsets };
}

/**
 * The peer has no batch, so its time a key stands as it is, and it only checks the last answers.
 * @param {Case} contest
 * @param {import("./race.js").Contender} peer
 * @param {Workload} workload
 */
function timeMillion({ name, batch }, peer, { keys }) {
  const million = [].concat(...Array(1e6 / keys.length).fill(keys));
  const turns = [0, 1].map(() => takeTurn({ run: (all) => batch(all) }, [million], 0));
  const last = keys.slice(-BATCH);
  checkAnswers(name, last, turns[0].answers.slice(-BATCH), takeTurn(peer, [last], 0).answers);
  return Math.min(...turns.map((turn) => turn.nanoseconds));
}
