// Taking the result away: copying it, downloading it and printing it.

/** @import { Result } from "./result.js" */

import { ShardrouteError } from "shardroute";

import { commandFiles, writeCommand } from "./command.js";
import { byId, make, say } from "./dom.js";
import { writeLink } from "./link.js";
import { drawReport } from "./result.js";

/**
 * @typedef {object} Export
 * @property {string} noun
 * @property {string} [file] the name that it is downloaded under
 * @property {(result: Result) => string} write
 * @property {(result: Result) => string} [advice]
 */

/** @type {Record<string, Export>} */
const EXPORTS = {
  report: { noun: "report", file: "report.html", write: (result) => drawReport(result, { page: true }) },
  topology: {
    noun: "topology",
    file: "changed-topology.json",
    write: ({ after }) => `${JSON.stringify(after, null, 2)}\n`,
    advice: () => "It is a shardroute topology document, with *** for any credentials.",
  },
  command: { noun: "command", file: "command.sh", write: writeCommand, advice: adviseFiles },
  link: {
    noun: "link",
    write: writeLink,
    advice: () => "It holds the file's name, this pool, your changes and your keys, and no password.",
  },
};

// A longer text is shown only if it could not be copied.
const LONGEST_SHOWN = 400;

const shown = byId("exported", HTMLTextAreaElement);

/** @param {Result} result */
function adviseFiles(result) {
  const [first, second] = commandFiles(result);
  if (!second) return `It expects the topology's text in ${first}.`;
  return `It expects the text before your edits in ${first}, and the text as it is now in ${second}.`;
}

/** What was last taken away is no longer the result. */
export function clearExport() {
  say("export-status", "");
  shown.hidden = true;
}

/** @param {() => Result | undefined} getResult */
export function watchExports(getResult) {
  byId("print", HTMLElement).addEventListener("click", () => getResult() && print());
  for (const button of byId("exports", HTMLElement).querySelectorAll("button[value]")) {
    const { name, value } = /** @type {HTMLButtonElement} */ (button);
    button.addEventListener("click", () => {
      const result = getResult();
      if (result) void take(EXPORTS[value], result, name === "copy" ? copy : download);
    });
  }
}

/**
 * @param {Export} kind
 * @param {Result} result
 * @param {(kind: Export, text: string) => string | Promise<string>} deliver it says what became of the text
 */
async function take(kind, result, deliver) {
  clearExport();
  try {
    const advice = kind.advice?.(result) ?? "";
    say("export-status", `${await deliver(kind, kind.write(result))} ${advice}`);
  } catch (error) {
    if (!(error instanceof ShardrouteError)) throw error;
    say("export-status", error.message);
  }
}

/**
 * @param {Export} kind
 * @param {string} text
 */
async function copy({ noun }, text) {
  shown.value = text;
  try {
    // A page that is served over plain HTTP has no clipboard.
    await navigator.clipboard.writeText(text);
    shown.hidden = text.length > LONGEST_SHOWN;
    return `The ${noun} is copied.`;
  } catch {
    shown.hidden = false;
    shown.focus();
    shown.select();
    return `The browser would not copy the ${noun}, so it is selected below.`;
  }
}

/**
 * @param {Export} kind
 * @param {string} text
 */
function download({ noun, file }, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  make("a", { href, download: file }).click();
  URL.revokeObjectURL(href);
  return `The ${noun} is downloaded as ${file}.`;
}
