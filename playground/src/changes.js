// The changes that are made in the list of nodes. They name their nodes, so they outlast any edit to the text.

/** @import { Node, Router } from "shardroute" */

import { ShardrouteError } from "shardroute";

import { held } from "./routers.js";

/** @typedef {{ addr: string, name?: string, weight?: number }} Addition */
/** @typedef {{ node: string, weight?: number, state?: string }} Alteration */
/** @typedef {Addition | Alteration} Change */

/**
 * What an edit calls a node.
 * @param {Node} node
 */
export const labelOf = (node) => node.name ?? node.addr;

/** @param {Router} router */
export const configuredNodes = (router) => router.nodes.filter((node) => node.state !== "removed");

/**
 * Separates the changes that make a difference to a topology from those whose node it lacks.
 * @param {Router} router
 * @param {Change[]} changes
 */
export function sortChanges(router, changes) {
  const nodes = new Map(configuredNodes(router).map((node) => [labelOf(node), node]));
  /** @param {Alteration} change */
  const differs = ({ node: label, weight, state }) => {
    const node = nodes.get(label);
    return node && ((weight !== undefined && weight !== node.weight) || (state ?? node.state) !== node.state);
  };
  return {
    applied: changes.filter((change) => "addr" in change || differs(change)),
    waiting: changes.filter((change) => "node" in change).filter(({ node }) => !nodes.has(node)),
  };
}

/**
 * The changes as `diff` takes them.
 * @param {Change[]} changes
 */
export function toEdits(changes) {
  const altered = changes.filter((change) => "node" in change);
  /** @param {string} word */
  const turned = (word) => altered.filter(({ state }) => state === word).map(({ node }) => node);
  const weights = altered.flatMap(({ node, weight, state }) =>
    weight === undefined || state === "removed" ? [] : [/** @type {const} */ ([node, weight])],
  );
  const add = changes.filter((change) => "addr" in change);
  return { add, remove: turned("removed"), weights: new Map(weights), fail: turned("down") };
}

/**
 * @param {Router} router
 * @param {Change[]} changes
 */
export function applyChanges(router, changes) {
  if (changes.some(({ weight }) => Number.isNaN(weight))) {
    throw new ShardrouteError("invalid_edit", "expected a number for the weight");
  }
  const { fail, ...edits } = toEdits(changes);
  const isEdited = edits.add.length + edits.remove.length + edits.weights.size > 0;
  const edited = isEdited ? held(router.edit(edits)) : router;
  return fail.length > 0 ? held(edited.without(fail)) : edited;
}

/**
 * Why a router refuses some changes, or nothing if it takes them.
 * @param {Router} router
 * @param {Change[]} changes
 */
export function findRefusal(router, changes) {
  try {
    applyChanges(router, changes);
    return undefined;
  } catch (error) {
    if (!(error instanceof ShardrouteError)) throw error;
    return error.message;
  }
}

/**
 * The change that, with those before it, is refused for this reason. Most errors do not say which node they mean.
 * It is found by halving, since each try builds a router and a link can hold thousands of changes.
 * @param {Router} router
 * @param {Change[]} changes
 * @param {string} message
 */
export function findCulprit(router, changes, message) {
  let first = 0;
  let end = changes.length;
  while (first < end) {
    const middle = Math.floor((first + end) / 2);
    if (findRefusal(router, changes.slice(0, middle + 1)) === message) end = middle;
    else first = middle + 1;
  }
  return changes.at(first);
}
