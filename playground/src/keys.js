// The keys that are typed, and the steps from one of them to its node.

/** @import { Explanation, Router } from "shardroute" */

import { byId, make, say, showError } from "./dom.js";
import { workspace } from "./workspace.js";

// As many as a report pins.
const MOST_KEYS = 100;

const text = byId("keys", HTMLTextAreaElement);

/** Which key is explained. */
let chosen = 0;

/** @param {string} lines */
const toKeys = (lines) => lines.split("\n").filter((line) => line !== "");

export function readKeys() {
  const keys = toKeys(text.value);
  const excess = `got ${keys.length} keys, expected at most ${MOST_KEYS}; the rest are left out`;
  showError("keys", keys.length > MOST_KEYS ? excess : "");
  const spaced = keys.findIndex((key) => key !== key.trim());
  say("spaces", spaced < 0 ? "" : `Key ${spaced + 1} starts or ends with a space, which is part of the key.`);
  return keys.slice(0, MOST_KEYS);
}

/** Shows the workspace's keys. */
export function showKeys() {
  text.value = workspace.keys;
  chosen = 0;
}

/** @param {() => void} onChange */
export function watchKeys(onChange) {
  text.addEventListener("input", () => {
    workspace.keys = text.value;
    // The key that is being typed.
    chosen = Math.max(toKeys(text.value.slice(0, text.selectionStart + 1)).length - 1, 0);
    onChange();
  });
}

/**
 * @param {string[]} keys
 * @param {Router[]} sides one router, or those before and after a change
 */
export function explainKeys(keys, sides) {
  byId("why", HTMLElement).hidden = keys.length === 0;
  if (keys.length === 0) return;
  chosen = Math.min(chosen, keys.length - 1);
  const explained = keys.map((key) => sides.map((router) => router.explain(key)));
  const choices = explained.map(([before, after], at) => {
    const radio = make("input", { type: "radio", name: "key", checked: at === chosen });
    radio.addEventListener("change", () => showSteps(explained[(chosen = at)]));
    const moves = after && before.node?.addr !== after.node?.addr ? [" ", make("em", {}, "moves")] : [];
    return make("label", {}, radio, make("code", {}, withEdgesMarked(keys[at])), ...moves);
  });
  byId("choices", HTMLElement).replaceChildren(...choices);
  showSteps(explained[chosen]);
}

/**
 * As a report shows a key.
 * @param {string} key
 */
function withEdgesMarked(key) {
  const middle = key.trim();
  return middle.padStart(key.trimEnd().length, "␣").padEnd(key.length, "␣");
}

/** @param {Explanation[]} sides */
function showSteps(sides) {
  const columns = sides.map(({ steps }, side) => {
    const items = steps.flatMap((step, at) => {
      const differs = sides.some((other) => other.steps[at]?.text !== step.text);
      return [make("dt", {}, step.name), make("dd", { className: differs ? "differs" : "" }, step.text)];
    });
    const title = sides.length > 1 ? [make("h3", {}, side === 0 ? "Before" : "After")] : [];
    return make("div", {}, ...title, make("dl", {}, ...items));
  });
  byId("steps", HTMLElement).replaceChildren(...columns);
}
