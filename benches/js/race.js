// Contenders take turns on the same keys, and the fastest round of each counts.

/**
 * @typedef {object} Contender
 * @property {(input: any, room: unknown[]) => any} run
 * @property {(keys: string[]) => unknown} [prepare] makes the input, and is not timed
 * @property {(result: any) => unknown[]} [answers] one for each key, if the result is not that
 */

export const BATCH = 1000;
// A timing covers at least this many steps of the clock, if this many batches take so long.
const [FEWEST_STEPS, MOST_BATCHES] = [50, 10];
const FEWEST_ROUNDS = 5;

let loops = 0;

/**
 * A loop over `call`, compiled afresh: V8 would inline nobody at a call site that all contenders shared.
 * @param {(key: any) => unknown} call
 * @returns {Contender}
 */
export function each(call, argument = "keys[i]") {
  const body = `for (let i = 0; i < keys.length; i++) room[i] = call(${argument}); return room;`;
  return { run: new Function("call", `return function loop${loops++}(keys, room) { ${body} }`)(call) };
}

/** Keys in batches. A batch comes round again only after all the others, so no peer's cache holds it. */
export class Workload {
  #next = 0;

  /**
   * @param {string} name
   * @param {string[]} keys
   */
  constructor(name, keys) {
    this.name = name;
    // Through JSON, so that each key is a flat string of its own.
    this.keys = /** @type {string[]} */ (JSON.parse(JSON.stringify(keys)));
  }

  nextBatch() {
    const batch = this.keys.slice(this.#next, this.#next + BATCH);
    this.#next = (this.#next + BATCH) % this.keys.length;
    return batch;
  }
}

/**
 * Each contender's nanoseconds a key. Throws if an answer differs from the peer's.
 * @param {Record<string, Contender> & { peer: Contender }} contenders
 * @param {Workload} workload
 * @param {{ name: string, milliseconds: number, clockStep: number }} options
 */
export function race({ peer, ...ours }, workload, { name, milliseconds, clockStep }) {
  /** @type {Record<string, number>} */
  const fastest = {};
  const deadline = performance.now() + milliseconds;
  for (let round = 0; round < FEWEST_ROUNDS || performance.now() < deadline; round++) {
    const batches = Array.from({ length: clockStep > 0 ? MOST_BATCHES : 1 }, () => workload.nextBatch());
    // Otherwise whoever went first would fetch the keys from memory for the rest.
    for (const keys of batches) keys.join("");
    let expected;
    for (const [mode, contender] of Object.entries({ peer, ...ours })) {
      const { nanoseconds, answers } = takeTurn(contender, batches, FEWEST_STEPS * clockStep);
      fastest[mode] = Math.min(fastest[mode] ?? Infinity, nanoseconds);
      checkAnswers(`${name}, ${mode}`, batches[0], answers, (expected ??= answers));
    }
  }
  return fastest;
}

/**
 * Times as many batches as fill `milliseconds`, and gives the answers to the first.
 * @param {Contender} contender
 * @param {string[][]} batches
 * @param {number} milliseconds
 */
export function takeTurn({ run, prepare = (keys) => keys, answers = (result) => result }, batches, milliseconds) {
  let [elapsed, count, first] = [0, 0, null];
  for (const keys of batches) {
    const input = prepare(keys);
    const room = Array.isArray(input) ? input.slice() : [];
    const start = performance.now();
    const result = run(input, room);
    elapsed += performance.now() - start;
    const list = answers(result);
    count += list.length;
    first ??= list;
    if (elapsed >= milliseconds && elapsed > 0) break;
  }
  return { nanoseconds: (elapsed * 1e6) / count, answers: first };
}

/**
 * @param {string} name
 * @param {string[]} keys
 * @param {unknown[]} answers
 * @param {unknown[]} expected for the first of the keys, at least
 */
export function checkAnswers(name, keys, answers, expected) {
  const at = expected.findIndex((answer, i) => answer !== answers[i] && String(answer) !== String(answers[i]));
  if (at >= 0) throw new Error(`${name}: got ${answers[at]} for ${keys[at]}, but the peer has ${expected[at]}`);
}
