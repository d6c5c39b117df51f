// The list of nodes, and the changes made in it.

/** @import { Edits, Node, NodeSpec, Router } from "shardroute" */

import { ShardrouteError } from "shardroute";

import { byId, make, say } from "./dom.js";
import { suggestNode } from "./suggest.js";

/** @typedef {{ element: HTMLElement, weight: HTMLInputElement }} Row */
/** @typedef {Row & { state: HTMLSelectElement }} ListedRow */
/** @typedef {Row & { addr: HTMLInputElement, name: HTMLInputElement }} AddedRow */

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

/** Whether ranges or layers give out the keys, so that a node can fail here, but only the text can change it. */
let isAssigned = false;

/**
 * The rows hold the changes. Each is made when it is first shown, and kept while the filter hides it.
 * @type {Map<Node, ListedRow>}
 */
const listed = new Map();

/** @type {Set<AddedRow>} */
const added = new Set();

/**
 * Lists a router's nodes. Changes are kept if they are the same nodes as before.
 * @param {Router} router
 */
export function listNodes(router) {
  const configured = router.nodes.filter((node) => node.state !== "removed");
  const { scheme, prefix_routes: prefixRoutes } = router.toJSON();
  const assigns = ["range", "layered", "ramp"].includes(scheme) || prefixRoutes !== undefined;
  if (JSON.stringify([configured, assigns]) === JSON.stringify([nodes, isAssigned])) return;
  [nodes, isAssigned] = [configured, assigns];
  addButton.disabled = isAssigned;
  say("hint", HINTS[Number(isAssigned)]);
  filter.hidden = nodes.length <= MOST_WITHOUT_FILTER;
  filter.value = "";
  undoChanges();
}

export function undoChanges() {
  listed.clear();
  added.clear();
  byId("added", HTMLElement).replaceChildren();
  showRows();
}

/**
 * The changes that are not empty, as `diff` takes them.
 * @returns {Edits & { fail?: Node[] }}
 */
export function readChanges() {
  const rows = Array.from(listed, ([node, row]) => ({ node, ...row }));
  /** @param {string} word */
  const turned = (word) => rows.filter(({ node, state }) => state.value === word && node.state !== word);
  const weights = rows.flatMap(({ node, state, weight }) => {
    const value = state.value === "removed" ? undefined : readWeight(weight);
    return value === undefined || value === node.weight ? [] : [[node.name ?? node.addr, value]];
  });
  const changes = {
    add: Array.from(added, readAdded),
    remove: turned("removed").map(({ node }) => node),
    fail: turned("down").map(({ node }) => node),
  };
  return Object.fromEntries([
    ...Object.entries(changes).filter(([, list]) => list.length > 0),
    ...(weights.length > 0 ? [["weights", Object.fromEntries(weights)]] : []),
  ]);
}

/** @param {() => void} onChange */
export function watchNodes(onChange) {
  panel.addEventListener("input", (event) => (event.target === filter ? showRows() : onChange()));
  byId("reset", HTMLElement).addEventListener("click", () => {
    undoChanges();
    onChange();
  });
  addButton.addEventListener("click", () => {
    const row = addedRow(suggestNode(nodes, Array.from(added, readLabels)), onChange);
    added.add(row);
    byId("added", HTMLElement).append(row.element);
    onChange();
  });
}

function showRows() {
  const wanted = filter.value.trim().toLowerCase();
  const found = nodes.filter(({ addr, name }) => `${addr} ${name ?? ""}`.toLowerCase().includes(wanted));
  const rows = found.slice(0, MOST_ROWS).map((node) => listed.get(node) ?? listedRow(node));
  byId("listed", HTMLElement).replaceChildren(...rows.map((row) => row.element));
  say("unlisted", rows.length < nodes.length ? `Showing ${rows.length} of ${nodes.length} nodes.` : "");
}

/** @param {Node} node */
function listedRow(node) {
  const weight = weightInput(node.weight, node.addr);
  // A blank leaves the weight as it was.
  weight.placeholder = weight.value;
  weight.disabled = isAssigned;
  const states = node.state === "up" ? ["up", "down", "removed"] : ["down", "removed"];
  const state = make("select", { ariaLabel: `State of ${node.addr}` }, ...states.map((word) => new Option(word)));
  state.options[states.length - 1].disabled = isAssigned;
  const name = make("small", {}, node.name === node.addr ? "" : (node.name ?? ""));
  const label = make("span", { className: "label", title: node.addr }, make("code", {}, node.addr), " ", name);
  const row = { element: make("li", { className: "row" }, label, weight, state), weight, state };
  listed.set(node, row);
  return row;
}

/**
 * @param {NodeSpec} node
 * @param {() => void} onChange
 */
function addedRow(node, onChange) {
  const plain = { spellcheck: false, autocapitalize: "off" };
  const addr = make("input", { ...plain, value: node.addr, placeholder: "address", ariaLabel: "New node's address" });
  const name = make("input", { ...plain, value: node.name ?? "", placeholder: "name", ariaLabel: "New node's name" });
  const weight = weightInput(node.weight, "the new node");
  const cancel = make("button", { type: "button", ariaLabel: "Cancel the new node" }, "Cancel");
  const element = make("li", { className: "row" }, make("span", { className: "pair" }, addr, name), weight, cancel);
  const row = { element, addr, name, weight };
  cancel.addEventListener("click", () => {
    added.delete(row);
    element.remove();
    addButton.focus();
    onChange();
  });
  return row;
}

/** @param {AddedRow} row */
function readLabels({ addr, name }) {
  return { addr: addr.value.trim(), name: name.value.trim() || undefined };
}

/** @param {AddedRow} row */
function readAdded(row) {
  return { ...readLabels(row), weight: readWeight(row.weight) };
}

/**
 * @param {number | null | undefined} weight
 * @param {string} owner
 */
function weightInput(weight, owner) {
  const value = String(weight ?? "");
  return make("input", { type: "number", min: "0", step: "any", value, ariaLabel: `Weight of ${owner}` });
}

/** @param {HTMLInputElement} input */
function readWeight(input) {
  if (input.validity.badInput) throw new ShardrouteError("invalid_edit", `${input.ariaLabel}: expected a number`);
  return input.value === "" ? undefined : input.valueAsNumber;
}
