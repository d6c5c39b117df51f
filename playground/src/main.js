// Draws the result afresh whenever an input changes.

/** @import { Change } from "./changes.js" */
/** @import { Result } from "./result.js" */
/** @import { Side } from "./sides.js" */

import { Router, ShardrouteError } from "shardroute";

import { findCulprit, labelOf, sortChanges, toEdits } from "./changes.js";
import { byId, make, say } from "./dom.js";
import { clearExport, watchExports } from "./exports.js";
import { explainKeys, readKeys, showKeys, watchKeys } from "./keys.js";
import { readLink } from "./link.js";
import { listNodes, showNodesError, showUnapplied, watchNodes } from "./nodes.js";
import { drawReport, makeResult } from "./result.js";
import { freeRouters } from "./routers.js";
import { pickPool, readSides } from "./sides.js";
import { isBlank, offerPools, showTopology, showTopologyError, watchTopology } from "./topology.js";
import { keepWorkspace, openWorkspace, watchWorkspaces, workspace } from "./workspace.js";

// Long enough for fast typing to be drawn once.
const PAUSE_MS = 100;

const region = byId("result", HTMLElement);
const drawings = byId("drawings", HTMLElement);
const map = byId("map", HTMLElement);

/**
 * Nothing while the inputs cannot be drawn.
 * @type {Result | undefined}
 */
let result;

let timer = 0;

/**
 * Runs a step, and hands the message of any error in the user's input to `onError`.
 * @template T
 * @param {() => T} step
 * @param {(message: string) => void} onError
 */
function attempt(step, onError) {
  try {
    return step();
  } catch (error) {
    if (!(error instanceof ShardrouteError)) throw error;
    onError(error.message);
    return undefined;
  }
}

/** The sides that the text describes, and the changes to its pool. Nothing if the text is blank. */
function readTopology() {
  if (isBlank()) return offerPools([], "");
  const names = Router.pools(workspace.source.content);
  const { pool, changes } = pickPool(workspace, names);
  offerPools(names, pool);
  const sides = readSides(workspace, names, pool);
  const { router } = sides[sides.length - 1];
  const { applied, waiting } = sortChanges(router, changes);
  const others = [...workspace.changes].filter(([name, made]) => name !== pool && made.length > 0);
  listNodes(router, changes);
  showUnapplied(
    waiting,
    others.map(([name]) => name),
  );
  return { sides, changes: applied };
}

/**
 * @param {Side[]} sides
 * @param {Change[]} changes
 * @param {string} message
 */
function blameChange(sides, changes, message) {
  const { router } = sides[sides.length - 1];
  const labels = [...router.nodes.map(labelOf), ...toEdits(changes).add.map(() => "the new node")];
  showNodesError({ message, culprit: findCulprit(router, changes, message), labels });
}

/** @param {Result} drawn */
function draw(drawn) {
  const { before, after, keys } = drawn;
  // A report escapes all that came from the user.
  map.innerHTML = drawReport(drawn);
  // The steps go below the keys, so what follows the map moves down. Asking for it apart would compute a diff twice.
  const rest = map.querySelectorAll("section:has(.maps) ~ section");
  byId("details", HTMLElement).replaceChildren(make("div", { className: "shardroute" }, ...rest));
  explainKeys(keys, before === after ? [after] : [before, after]);
  return drawn;
}

/** Draws the inputs and gives the result, or nothing if they cannot be drawn. */
function drawInputs() {
  const keys = readKeys();
  const read = attempt(readTopology, showTopologyError);
  if (read || isBlank()) showTopologyError();
  byId("nodes", HTMLFieldSetElement).disabled = !read;
  drawings.hidden = isBlank();
  if (!read) return void showNodesError();
  const { sides, changes } = read;
  const drawn = attempt(
    () => draw(makeResult(sides, changes, keys)),
    (message) => blameChange(sides, changes, message),
  );
  if (drawn) showNodesError();
  return drawn;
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
  clearTimeout(timer);
  result = undefined;
  freeRouters();
  clearExport();
  try {
    result = drawInputs();
    const notice = drawings.hidden
      ? "Paste a topology, or pick an example."
      : "An input has an error, so this is out of date.";
    say("notice", result ? "" : notice);
    showFinding(result && map.querySelector("h1")?.textContent);
    drawings.inert = !result;
  } finally {
    region.ariaBusy = "false";
  }
}

function updateSoon() {
  region.ariaBusy = "true";
  clearTimeout(timer);
  timer = window.setTimeout(update, PAUSE_MS);
}

function onEdit() {
  keepWorkspace();
  updateSoon();
}

function openLink() {
  say("link-error", "");
  const linked = attempt(
    () => readLink(location.hash),
    (message) => say("link-error", message),
  );
  if (linked) openWorkspace(linked);
}

watchKeys(onEdit);
watchNodes(onEdit);
// The rows would go on writing to the changes of the old pool or workspace until the next update, so it is made at once.
watchTopology(onEdit, update);
watchWorkspaces(() => {
  showTopology();
  showKeys();
  update();
});
watchExports(() => {
  if (region.ariaBusy === "true") update();
  return result;
});
addEventListener("hashchange", openLink);
openLink();
