// Draws the result afresh whenever an input changes.

/** @import { Router } from "shardroute" */

import { ShardrouteError, report } from "shardroute";

import { byId, make, say, showError } from "./dom.js";
import { explainKeys, readKeys, replaceKeys, watchKeys } from "./keys.js";
import { listNodes, readChanges, undoChanges, watchNodes } from "./nodes.js";
import { readBaseline, readTopology, watchTopology } from "./topology.js";

// Long enough for fast typing to be drawn once.
const PAUSE_MS = 100;

const result = byId("result", HTMLElement);
const drawings = byId("drawings", HTMLElement);

/**
 * The routers of one drawing. The collector cannot see how large they are, so they are freed after it.
 * @type {Set<Router>}
 */
const routers = new Set();

/**
 * @template {Router | null} T
 * @param {T} router
 */
function held(router) {
  if (router) routers.add(router);
  return router;
}

/**
 * Runs a step, and shows any error in it beside the input that caused it.
 * @template T
 * @param {"topology" | "nodes"} input
 * @param {() => T} step
 */
function attempt(input, step) {
  try {
    const value = step();
    showError(input);
    return value;
  } catch (error) {
    if (!(error instanceof ShardrouteError)) throw error;
    showError(input, error.message);
    return undefined;
  }
}

/** @param {Router} router */
function applyChanges(router) {
  const { fail, ...edits } = readChanges();
  const edited = Object.keys(edits).length > 0 ? held(router.edit(edits)) : router;
  return fail ? held(edited.without(fail)) : edited;
}

/**
 * @param {Router} before
 * @param {Router} after
 * @param {string[]} keys
 */
function draw(before, after, keys) {
  const options = { mark: keys };
  const map = byId("map", HTMLElement);
  // A report escapes all that came from the user.
  map.innerHTML = before === after ? report("show", after, options) : report("diff", before, after, options);
  // The steps go below the keys, so what follows the map moves down. Asking for it apart would compute a diff twice.
  const rest = map.querySelectorAll("section:has(.maps) ~ section");
  byId("details", HTMLElement).replaceChildren(make("div", { className: "shardroute" }, ...rest));
  explainKeys(keys, before === after ? [after] : [before, after]);
  return map.querySelector("h1")?.textContent ?? "";
}

/** Draws the inputs and gives the finding, or nothing if they cannot be drawn. */
function drawInputs() {
  const keys = readKeys();
  const router = attempt("topology", () => held(readTopology()));
  byId("nodes", HTMLFieldSetElement).disabled = !router;
  byId("compare", HTMLInputElement).disabled = !router && !byId("compare", HTMLInputElement).checked;
  drawings.hidden = router === null;
  if (!router) {
    showError("nodes");
    return undefined;
  }
  listNodes(router);
  const before = attempt("topology", () => held(readBaseline()) ?? router);
  return before && attempt("nodes", () => draw(before, applyChanges(router), keys));
}

/**
 * Fills the bar that stays in view on a phone. It leads to the result, or to the input that keeps it from being drawn.
 * @param {string | undefined} finding
 */
function showFinding(finding) {
  const culprit = byId("nodes", HTMLElement).ariaInvalid ? "#nodes" : "#topology";
  byId("jump", HTMLAnchorElement).href = finding ? "#result" : culprit;
  say("finding", finding ?? (drawings.hidden ? "No topology yet" : "An input has an error"));
  say("go", finding ? "See the result" : "Go to it");
}

function update() {
  try {
    const finding = drawInputs();
    const notice = drawings.hidden
      ? "Paste a topology, or pick an example."
      : "An input has an error, so this is out of date.";
    say("notice", finding ? "" : notice);
    showFinding(finding);
    drawings.inert = !finding;
  } finally {
    for (const router of routers) router.free();
    routers.clear();
    result.ariaBusy = "false";
  }
}

let timer = 0;

function updateSoon() {
  result.ariaBusy = "true";
  clearTimeout(timer);
  timer = window.setTimeout(update, PAUSE_MS);
}

watchKeys(updateSoon);
watchNodes(updateSoon);
watchTopology(updateSoon, (keys) => {
  if (keys) replaceKeys(keys);
  undoChanges();
});
