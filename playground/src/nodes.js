// The list of nodes, whose rows show the changes and write to them.

/** @import { Node, Router } from "shardroute" */
/** @import { Addition, Alteration, Change } from "./changes.js" */

import { configuredNodes, labelOf } from "./changes.js";
import { byId, make, say, showError } from "./dom.js";
import { suggestNode } from "./suggest.js";

const MOST_ROWS = 100;
const MOST_WITHOUT_FILTER = 8;
const HINTS = [
  "Options, such as the hash, are changed in the text above.",
  "Here the text says which node gets which keys. To preview a change, tick the box below it, and edit it.",
];

const panel = byId("nodes", HTMLFieldSetElement);
const filter = byId("filter", HTMLInputElement);
const addButton = byId("add", HTMLButtonElement);

/** @type {readonly Node[]} */
let nodes = [];

/** Whether the options give out the keys, so that a node can fail here, but only the text can change it. */
let isAssigned = false;

/**
 * The workspace's own list, for the pool on show.
 * @type {Change[]}
 */
let changes = [];

/**
 * The rows on show, by addition or by a node's label.
 * @type {Map<Addition | string, HTMLElement>}
 */
const rows = new Map();

let onChange = () => {};

/**
 * Lists a router's nodes with their changes. The rows stay if they are the same, since one may be in use.
 * @param {Router} router
 * @param {Change[]} made
 */
export function listNodes(router, made) {
  const configured = configuredNodes(router);
  const { scheme, prefix_routes: routes } = router.toJSON();
  const assigns = ["range", "layered", "ramp"].includes(scheme) || Boolean(routes);
  if (made === changes && JSON.stringify([configured, assigns]) === JSON.stringify([nodes, isAssigned])) return;
  if (made !== changes || configured.length <= MOST_WITHOUT_FILTER) filter.value = "";
  nodes = configured;
  isAssigned = assigns;
  changes = made;
  addButton.disabled = isAssigned;
  say("hint", HINTS[Number(isAssigned)]);
  filter.hidden = nodes.length <= MOST_WITHOUT_FILTER;
  showRows();
}

/**
 * Says which changes are kept but are not in the result.
 * @param {Alteration[]} waiting those whose node is not in the text
 * @param {string[]} pools the other pools that have changes
 */
export function showUnapplied(waiting, pools) {
  const missing = waiting.map(({ node }) => `Your change to ${node} is kept, but the text has no such node.`);
  const elsewhere = pools.map((pool) => `Your changes to ${pool ? `the pool ${pool}` : "an earlier text"} are kept.`);
  say("unapplied", [...missing, ...elsewhere].join(" "));
}

/**
 * Shows an error and marks the row that caused it, or with none clears both.
 * @param {{ message: string, culprit?: Change, labels: string[] }} [error] `labels` has each node's, by index
 */
export function showNodesError(error) {
  const culprit = error?.culprit;
  const marked = culprit && rows.get("node" in culprit ? culprit.node : culprit);
  const isNew = marked && !marked.ariaInvalid;
  for (const row of rows.values()) row.ariaInvalid = row === marked ? "true" : null;
  if (!error) return showError("nodes");
  const subject = culprit && ("node" in culprit ? culprit.node : "The new node");
  // The row takes the place of the path, which is into a document that the user has not seen.
  const problem = error.message
    .replace(/^(nodes\[\d+\][.\w]*|add|remove|weights): /, "")
    .replace(/nodes\[(\d+)\]/g, (path, index) => error.labels[index] ?? path);
  showError("nodes", subject ? `${subject}: ${problem}` : problem);
  if (isNew) marked.scrollIntoView({ block: "nearest" });
}

/** @param {() => void} onEdit */
export function watchNodes(onEdit) {
  onChange = onEdit;
  panel.addEventListener("input", (event) => (event.target === filter ? showRows() : onChange()));
  byId("reset", HTMLElement).addEventListener("click", () => {
    changes.length = 0;
    showRows();
    onChange();
  });
  addButton.addEventListener("click", () => {
    changes.push(suggestNode(nodes, additions()));
    showRows();
    onChange();
  });
}

const additions = () => changes.filter((change) => "addr" in change);

/** @param {string} label */
const alterationOf = (label) => changes.filter((change) => "node" in change).find(({ node }) => node === label);

function showRows() {
  const wanted = filter.value.trim().toLowerCase();
  const found = nodes.filter(({ addr, name }) => `${addr} ${name ?? ""}`.toLowerCase().includes(wanted));
  const shown = found.slice(0, MOST_ROWS);
  rows.clear();
  byId("added", HTMLElement).replaceChildren(...additions().map(addedRow));
  byId("listed", HTMLElement).replaceChildren(...shown.map(listedRow));
  say("unlisted", shown.length < nodes.length ? `Showing ${shown.length} of ${nodes.length} nodes.` : "");
}

/** @param {Node} node */
function listedRow(node) {
  const label = labelOf(node);
  const change = alterationOf(label);
  const weight = weightInput(change?.weight ?? node.weight, node.addr);
  // A blank leaves the weight as it was.
  weight.placeholder = String(node.weight ?? "");
  weight.disabled = isAssigned;
  const states = node.state === "up" ? ["up", "down", "removed"] : ["down", "removed"];
  const state = make("select", { ariaLabel: `State of ${node.addr}` }, ...states.map((word) => new Option(word)));
  state.options[states.length - 1].disabled = isAssigned;
  state.value = change?.state ?? node.state;
  const name = make("small", {}, node.name === node.addr ? "" : (node.name ?? ""));
  const words = make("span", { className: "label", title: node.addr }, make("code", {}, node.addr), " ", name);
  const row = make("li", { className: "row" }, words, weight, state);
  row.addEventListener("input", () => {
    const value = readWeight(weight);
    alter({
      node: label,
      weight: value === node.weight ? undefined : value,
      state: state.value === node.state ? undefined : state.value,
    });
  });
  rows.set(label, row);
  return row;
}

/**
 * Puts a change in the place of any earlier one to the same node.
 * @param {Alteration} change
 */
function alter(change) {
  const earlier = alterationOf(change.node);
  if (earlier) changes.splice(changes.indexOf(earlier), 1);
  if (change.weight !== undefined || change.state) changes.push(change);
}

/** @param {Addition} node */
function addedRow(node) {
  const plain = { spellcheck: false, autocapitalize: "off" };
  const addr = make("input", { ...plain, value: node.addr, placeholder: "address", ariaLabel: "New node's address" });
  const name = make("input", { ...plain, value: node.name ?? "", placeholder: "name", ariaLabel: "New node's name" });
  const weight = weightInput(node.weight, "the new node");
  const cancel = make("button", { type: "button", ariaLabel: "Cancel the new node" }, "Cancel");
  const row = make("li", { className: "row" }, make("span", { className: "pair" }, addr, name), weight, cancel);
  row.addEventListener("input", () => {
    Object.assign(node, { addr: addr.value.trim(), name: name.value.trim() || undefined, weight: readWeight(weight) });
  });
  cancel.addEventListener("click", () => {
    changes.splice(changes.indexOf(node), 1);
    showRows();
    addButton.focus();
    onChange();
  });
  rows.set(node, row);
  return row;
}

/**
 * @param {number | null | undefined} weight
 * @param {string} owner
 */
function weightInput(weight, owner) {
  const value = Number.isFinite(weight) ? String(weight) : "";
  return make("input", { type: "number", min: "0", step: "any", value, ariaLabel: `Weight of ${owner}` });
}

/**
 * Nothing for a blank, and NaN for text that is not a number.
 * @param {HTMLInputElement} input
 */
function readWeight(input) {
  return input.value === "" && !input.validity.badInput ? undefined : input.valueAsNumber;
}
