// The command line that gives the same result.

/** @import { Addition } from "./changes.js" */
/** @import { Result } from "./result.js" */

import { ShardrouteError } from "shardroute";

import { findRefusal, toEdits } from "./changes.js";

/**
 * The files that the command reads. A text that came from none, or has been edited since, gets a name.
 * @param {Result} result
 */
export function commandFiles({ sides }) {
  if (sides.length === 1) return [sides[0].file ?? "topology.txt"];
  const before = sides[0].file ?? "before.txt";
  const after = sides[1].file ?? "after.txt";
  return [before, after === before ? `new-${after}` : after];
}

/** @param {Result} result */
export function writeCommand(result) {
  const { sides, changes, before, after } = result;
  // These are the changes with stars for their passwords, as the command would have them.
  if (findRefusal(sides[sides.length - 1].router, changes)) {
    throw refusal("a new node's password decides where keys go, and a command never holds one", "Share the report");
  }
  const { add, remove, weights, fail } = toEdits(changes);
  const words = [
    "shardroute",
    before === after ? "show" : "diff",
    ...commandFiles(result).map((file) => (file.startsWith("-") ? `./${file}` : file)),
    ...option("--pool", [sides[0].pool]),
    ...option("--after-pool", [sides[1]?.pool === sides[0].pool ? undefined : sides[1]?.pool]),
    ...option("--add", add.map(writeNode)),
    ...option("--remove", remove),
    ...option(
      "--weight",
      Array.from(weights, (pair) => pair.join("=")),
    ),
    ...option("--fail", fail),
  ];
  return words.map(quote).join(" ");
}

/**
 * @param {string} flag
 * @param {(string | undefined)[]} values
 */
function option(flag, values) {
  const given = values.filter((value) => value !== undefined);
  return given.flatMap((value) => (value.startsWith("-") ? [`${flag}=${value}`] : [flag, value]));
}

/** @param {Addition} node */
function writeNode({ addr, name, weight }) {
  if (`${addr}${name}`.includes(",")) throw refusal(`--add cannot take the comma in the new node ${addr}`);
  const fields = Object.entries({ name, weight }).filter(([, value]) => value !== undefined);
  return [addr, ...fields.map((field) => field.join("="))].join(",");
}

/**
 * For a POSIX shell.
 * @param {string} word
 */
function quote(word) {
  // A terminal would act on it as it is pasted, in quotes or not.
  if (/\p{Cc}/u.test(word)) throw refusal(`${JSON.stringify(word)} has a control character`);
  return /^\w[\w.,:/@=+-]*$|^--[a-z-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** @param {string} reason */
function refusal(reason, advice = "Compare the two topologies") {
  return new ShardrouteError("unsupported", `There is no such command: ${reason}. ${advice} instead.`);
}
