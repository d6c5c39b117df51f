// The topology's text, its files and its pools.

import { byId, showError } from "./dom.js";
import { markLine, numberLines, selectMarkedLine } from "./lines.js";
import { openWorkspace, workspace } from "./workspace.js";

// A text box stalls on much more.
const LARGEST_FILE = 8 * 2 ** 20;

const text = byId("topology", HTMLTextAreaElement);
const picker = byId("file", HTMLInputElement);
const pools = byId("pools", HTMLElement);
const pool = byId("pool", HTMLSelectElement);
const compare = byId("compare", HTMLInputElement);

/** Whether the text has just been pasted or opened. Selecting a line while the user types would have them overwrite it. */
let isFresh = false;

export const isBlank = () => !text.value.trim();

/** Shows the workspace's text. */
export function showTopology() {
  const { content } = workspace.source;
  text.value = typeof content === "string" ? content : new TextDecoder().decode(content);
  text.scrollTo(0, 0);
  numberLines();
  compare.checked = workspace.baseline !== null;
  offerPools([], "");
}

/** Shows an error in the text, or with none clears it. */
export function showTopologyError(message = "") {
  showError("topology", message);
  markLine(message);
  if (isFresh) selectMarkedLine();
  isFresh = false;
  compare.disabled = !compare.checked && (message !== "" || isBlank());
}

/**
 * @param {string[]} names
 * @param {string} chosen
 */
export function offerPools(names, chosen) {
  pools.hidden = names.length < 2;
  if (names.join("\n") !== Array.from(pool.options, (option) => option.value).join("\n")) {
    pool.replaceChildren(...names.map((name) => new Option(name, name)));
  }
  pool.value = chosen;
}

/**
 * @param {() => void} onEdit
 * @param {() => void} onPick called for another pool
 */
export function watchTopology(onEdit, onPick) {
  text.addEventListener("input", (event) => {
    const { data } = /** @type {InputEvent} */ (event);
    isFresh = data?.includes("\n") ?? false;
    workspace.source = { content: text.value };
    if (data?.length === text.value.length) workspace.title = "Your topology";
    numberLines();
    onEdit();
  });
  pool.addEventListener("input", () => {
    workspace.pool = pool.value;
    onPick();
  });
  compare.addEventListener("change", () => {
    const { source, baseline, changes } = workspace;
    if (baseline && baseline !== source) {
      // The text before the edits may be nowhere else, so the comparison stays in the list.
      openWorkspace({ ...workspace, baseline: null, changes: structuredClone(changes) });
    } else {
      workspace.baseline = compare.checked ? source : null;
      onEdit();
    }
  });
  byId("open", HTMLElement).addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => open(picker.files?.[0]).then(() => (picker.value = "")));
  watchDrops();
}

/** @param {File | undefined} file */
async function open(file) {
  if (!file) return;
  if (file.size > LARGEST_FILE) {
    const limit = `${LARGEST_FILE / 2 ** 20} MiB`;
    showError("topology", `${file.name}: got ${file.size} bytes, expected at most ${limit}; use the command line`);
    return;
  }
  await file.arrayBuffer().then(
    (content) => {
      const { baseline, pool: picked, keys } = workspace;
      const source = { content: new Uint8Array(content), file: file.name };
      isFresh = true;
      openWorkspace({ title: file.name, source, baseline, pool: picked, keys, changes: new Map() });
    },
    (error) => showError("topology", `${file.name}: ${error.message}`),
  );
}

/** Takes a file dropped anywhere, which the browser would otherwise leave the page for. */
function watchDrops() {
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      text.classList.toggle("target", type === "dragover");
      if (type === "drop") void open(event.dataTransfer.files[0]);
    });
  }
}
