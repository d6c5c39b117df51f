// A link that restores a result. A text can have a password anywhere, even in a comment, so the link never holds one.
// It holds the documents of the routers, which have only what places keys, with the credentials in addresses hidden.

/** @import { Change } from "./changes.js" */
/** @import { Result } from "./result.js" */
/** @import { Side } from "./sides.js" */
/** @import { Workspace } from "./workspace.js" */

import { ShardrouteError, diff } from "shardroute";

import { makeResult } from "./result.js";
import { readSide } from "./sides.js";

/** @typedef {{ topologies: object[], sources?: string[], changes: Change[], keys: string[] }} State */

const PREFIX = "#state=";

// Firefox opens no URL of more than 1 MiB.
const LONGEST_LINK = 1e6;

const ADVICE = "Share the report instead.";

/** @param {Result} result */
export function writeLink(result) {
  const { sides, changes, keys } = result;
  const topologies = sides.map(({ router }) => router.toJSON());
  const sources = sides.map(describe);
  const state = { topologies, sources, changes, keys };
  const url = Object.assign(new URL(location.href), { username: "", password: "", hash: "" });
  const link = url.href + PREFIX + encodeURIComponent(JSON.stringify(state));
  if (link.length > LONGEST_LINK) throw new ShardrouteError("limit", `This is too large for a link. ${ADVICE}`);
  if (!restores(state, result)) {
    const reason = "The result depends on something that a link leaves out, such as a password that is hashed.";
    throw new ShardrouteError("unsupported", `${reason} ${ADVICE}`);
  }
  return link;
}

/**
 * A document does not say which file and pool it came from, and the report should.
 * @param {Side} side
 */
function describe({ linked, file, pool }) {
  return linked ?? [file, pool && `pool ${pool}`].filter(Boolean).join(", ");
}

/**
 * @param {State} state
 * @param {Result} result
 */
function restores({ topologies, changes, keys }, result) {
  /** @param {Result} of */
  const figures = ({ before, after }) => {
    const { moved, cold, flows } = before === after ? {} : diff(before, after);
    return JSON.stringify([moved, cold, flows]);
  };
  try {
    const sides = topologies.map((topology) => readSide(toSource(topology)));
    return figures(makeResult(sides, changes, keys)) === figures(result);
  } catch (error) {
    if (!(error instanceof ShardrouteError)) throw error;
    return false;
  }
}

/**
 * @param {object} topology
 * @param {string} [linked]
 */
function toSource(topology, linked) {
  return { content: JSON.stringify(topology, null, 2), linked };
}

/**
 * The workspace in a URL's fragment, or null if that is no link of ours.
 * @param {string} fragment
 * @returns {Workspace | null}
 */
export function readLink(fragment) {
  if (!fragment.startsWith(PREFIX)) return null;
  const state = decode(fragment.slice(PREFIX.length));
  if (!isState(state)) throw new ShardrouteError("syntax", "This link is damaged, and may have been cut short.");
  const sources = state.topologies.map((topology, side) => toSource(topology, state.sources?.[side]));
  const [source, baseline = null] = sources.toReversed();
  const changes = new Map([["", state.changes]]);
  return { title: "From a link", source, baseline, keys: state.keys.join("\n"), changes };
}

/** @param {string} text */
function decode(text) {
  try {
    return JSON.parse(decodeURIComponent(text));
  } catch {
    return null;
  }
}

/**
 * The router checks what the topologies hold.
 * @param {any} state
 * @returns {state is State}
 */
function isState(state) {
  const { topologies, sources = [], changes, keys } = state ?? {};
  if (![topologies, sources, changes, keys].every(Array.isArray)) return false;
  if (![1, 2].includes(topologies.length) || !changes.every(isChange)) return false;
  if (![...sources, ...keys].every(isText)) return false;
  const altered = changes.flatMap((/** @type {Change} */ change) => ("node" in change ? [change.node] : []));
  return new Set(altered).size === altered.length;
}

/**
 * Only what a row of the list can show. Anything else would change the figures unseen, and be left out of the command.
 * @param {any} change
 */
function isChange(change) {
  const { addr, name = "", node, state = "down", weight = 0 } = change ?? {};
  /** @param {string[]} fields */
  const hasOnly = (...fields) => Object.keys(change).every((field) => fields.includes(field));
  const isAddition = isText(addr) && isText(name) && hasOnly("addr", "name", "weight");
  const isAlteration = isText(node) && ["down", "removed"].includes(state) && hasOnly("node", "state", "weight");
  return (isAddition || isAlteration) && typeof weight === "number";
}

/** @param {unknown} value */
function isText(value) {
  // Half of a surrogate pair cannot be drawn.
  return typeof value === "string" && !/\p{Cs}/u.test(value);
}
