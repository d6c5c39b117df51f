// All that the user has entered. An example, a file or a link opens a new workspace, and the old one stays in the list.

/** @import { Change } from "./changes.js" */

import { byId, make } from "./dom.js";

/**
 * A file's content stays as bytes until it is edited, since a text box changes line ends and hides a wrong encoding.
 * `linked` is what a link says that its document was made from.
 * @typedef {{ content: string | Uint8Array, file?: string, linked?: string }} Source
 */

/**
 * @typedef {object} Workspace
 * @property {string} title
 * @property {Source} source the topology
 * @property {Source | null} baseline the topology as it was when the box for comparing was ticked
 * @property {string} [pool] the last pool that was picked, which the text may lack while it is being edited
 * @property {string} [onlyPool] the pool of the last text that was read, unless that had several
 * @property {string} keys one to a line
 * @property {Map<string, Change[]>} changes by pool, which is "" in a format that has none
 */

/** @typedef {{ title: string, file: string, text: string, keys: string[] }} Example */

const list = byId("example", HTMLSelectElement);
const own = byId("own", HTMLOptGroupElement);
const back = byId("back", HTMLButtonElement);

/** @type {Example[]} */
const examples = JSON.parse(byId("examples", HTMLScriptElement).text);

/**
 * Those that hold something of the user's.
 * @type {Map<Workspace, HTMLOptionElement>}
 */
const kept = new Map();

/** @type {Workspace} */
export let workspace = fromExample(examples[0]);

/** The last one that was left, of those that are kept. */
let previous = workspace;

let onSwitch = () => {};

/**
 * @param {Example} example
 * @returns {Workspace}
 */
function fromExample({ title, file, text, keys }) {
  const source = { content: text, file };
  return { title: `Edited: ${title}`, source, baseline: null, keys: keys.join("\n"), changes: new Map() };
}

/** @param {Workspace} next */
function show(next) {
  if (kept.has(workspace)) previous = workspace;
  workspace = next;
  back.parentElement?.toggleAttribute("hidden", !kept.has(previous) || previous === next);
  onSwitch();
}

/** @param {Workspace} next */
export function openWorkspace(next) {
  show(next);
  keepWorkspace();
}

/** Lists the workspace as the user's own, so that nothing replaces it. */
export function keepWorkspace() {
  const option = kept.get(workspace) ?? own.appendChild(make("option", {}));
  kept.set(workspace, option);
  option.text = `${option.index + 1}. ${workspace.title}`;
  option.selected = true;
  own.hidden = false;
}

/** @param {() => void} onChange called when another workspace is shown */
export function watchWorkspaces(onChange) {
  onSwitch = onChange;
  byId("offered", HTMLElement).append(...examples.map(({ title }) => new Option(title)));
  list.addEventListener("change", () => {
    show([...kept.keys()][list.selectedIndex] ?? fromExample(examples[list.selectedIndex - kept.size]));
  });
  back.addEventListener("click", () => {
    openWorkspace(previous);
    back.parentElement?.toggleAttribute("hidden", true);
    list.focus();
  });
  onChange();
}
