// The topology's text: examples, files and pools.

import { Router } from "shardroute";

import { byId, showError } from "./dom.js";

/** @typedef {{ title: string, text: string, keys: string[] }} Example */

// A text box stalls on much more.
const LARGEST_FILE = 8 * 2 ** 20;

const text = byId("topology", HTMLTextAreaElement);
const example = byId("example", HTMLSelectElement);
const picker = byId("file", HTMLInputElement);
const pools = byId("pools", HTMLElement);
const pool = byId("pool", HTMLSelectElement);
const compare = byId("compare", HTMLInputElement);

/**
 * A file as it was read, until its text is edited. A text box changes line ends, and hides a wrong encoding.
 * @type {Uint8Array | null}
 */
let fileBytes = null;

/**
 * The topology as it was when `compare` was ticked.
 * @type {{ source: string | Uint8Array, pool?: string } | null}
 */
let baseline = null;

const source = () => fileBytes ?? text.value;
const chosenPool = () => (pools.hidden ? undefined : pool.value);

/** The router that the text describes, or null if it is blank. It throws if the text is wrong. */
export function readTopology() {
  /** @type {string[]} */
  let names = [];
  try {
    if (!text.value.trim()) return null;
    names = Router.pools(source());
  } finally {
    offerPools(names);
  }
  return Router.parse(source(), { pool: chosenPool() });
}

/** The router to compare it with, if there is one. */
export function readBaseline() {
  return baseline && Router.parse(baseline.source, { pool: baseline.pool });
}

/** @param {string[]} names */
function offerPools(names) {
  pools.hidden = names.length < 2;
  if (!pools.hidden && names.join("\n") !== Array.from(pool.options, (option) => option.value).join("\n")) {
    const chosen = pool.value;
    pool.replaceChildren();
    for (const name of names) pool.add(new Option(name, name, false, name === chosen));
  }
}

/**
 * @param {() => void} onChange
 * @param {(keys?: string[]) => void} onReplace called for another file or example, with the example's keys
 */
export function watchTopology(onChange, onReplace) {
  /** @type {Example[]} */
  const examples = JSON.parse(byId("examples", HTMLScriptElement).text);
  const own = new Option("Pick an example…", "");
  own.disabled = true;
  example.append(own, ...examples.map(({ title }) => new Option(title)));

  /**
   * @param {string | Uint8Array} content
   * @param {Example} [chosen]
   */
  function replace(content, chosen) {
    fileBytes = typeof content === "string" ? null : content;
    text.value = typeof content === "string" ? content : new TextDecoder().decode(content);
    text.scrollTo(0, 0);
    example.value = chosen?.title ?? "";
    onReplace(chosen?.keys);
    onChange();
  }

  /** @param {Example} chosen */
  function showExample(chosen) {
    [baseline, compare.checked] = [null, false];
    replace(chosen.text, chosen);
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
      (content) => replace(new Uint8Array(content)),
      (error) => showError("topology", `${file.name}: ${error.message}`),
    );
  }

  text.addEventListener("input", () => {
    [fileBytes, example.value] = [null, ""];
    onChange();
  });
  example.addEventListener("change", () => showExample(examples[example.selectedIndex - 1]));
  pools.addEventListener("input", onChange);
  compare.addEventListener("change", () => {
    baseline = compare.checked ? { source: source(), pool: chosenPool() } : null;
    onChange();
  });
  byId("open", HTMLElement).addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => open(picker.files?.[0]).then(() => (picker.value = "")));
  watchDrops(open);
  showExample(examples[0]);
}

/**
 * Takes a file dropped anywhere, which the browser would otherwise leave the page for.
 * @param {(file: File | undefined) => void} open
 */
function watchDrops(open) {
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      text.classList.toggle("target", type === "dragover");
      if (type === "drop") open(event.dataTransfer.files[0]);
    });
  }
}
