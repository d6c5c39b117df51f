// The line numbers beside the topology's text, and the line that an error names.

import { byId, make } from "./dom.js";

const text = byId("topology", HTMLTextAreaElement);
const gutter = byId("gutter", HTMLElement);
const goButton = byId("go-to-line", HTMLButtonElement);
const lineHeight = parseFloat(getComputedStyle(text).lineHeight);

let lineCount = 1;

/** Counted from 1, and 0 for none. */
let wrongLine = 0;

/** Call it when the text has changed. */
export function numberLines() {
  lineCount = text.value.split("\n").length;
  text.parentElement?.style.setProperty("--digits", String(Math.max(String(lineCount).length, 2)));
  drawGutter();
}

/** Only the lines in view are numbered, since a file can have a million. */
function drawGutter() {
  const above = Math.max(Math.floor(text.scrollTop / lineHeight) - 1, 0);
  const length = Math.min(Math.ceil(text.clientHeight / lineHeight) + 2, lineCount - above);
  const numbers = Array.from({ length }, (_, at) => above + at + 1);
  const rows = numbers.map((line) => make("div", { className: line === wrongLine ? "wrong" : "" }, String(line)));
  gutter.replaceChildren(...rows);
  gutter.style.setProperty("--shift", `${above * lineHeight - text.scrollTop}px`);
}

/**
 * Marks the line that an error starts by naming, or else clears the mark.
 * @param {string} message
 */
export function markLine(message) {
  wrongLine = Math.min(Number(/^line (\d+)/.exec(message)?.[1] ?? 0), lineCount);
  goButton.hidden = wrongLine === 0;
  goButton.textContent = `Select line ${wrongLine}`;
  drawGutter();
}

export function selectMarkedLine() {
  if (wrongLine === 0) return;
  const lines = text.value.split("\n", wrongLine);
  const end = lines.join("\n").length;
  text.focus();
  text.setSelectionRange(end - lines[wrongLine - 1].length, end);
  text.scrollTo(0, wrongLine * lineHeight - text.clientHeight / 2);
}

text.addEventListener("scroll", drawGutter);
new ResizeObserver(drawGutter).observe(text);
goButton.addEventListener("click", selectMarkedLine);
