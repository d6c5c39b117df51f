import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { EXAMPLES } from "../../../playground/examples.js";
import { root } from "../support.js";
import { basics } from "./basics.js";
import { keeping } from "./keeping.js";
import { reading } from "./reading.js";
import { reports } from "./reports.js";
import { sharing } from "./sharing.js";

const built = execFileSync(process.execPath, [join(root, "playground/build.js")], { encoding: "utf8" });
const url = pathToFileURL(built.trim()).href;

/** What the scenarios do with the page. Each starts from the first example, as it is on offer. */
function tools(t, page, { isFirefox, downloadsPath }) {
  const drawn = () => page.waitForSelector("#result[aria-busy=false]", { state: "attached" });
  const text = (selector) => drawn().then(() => page.innerText(selector));
  const pick = (title) => page.selectOption("#example", { label: title }).then(drawn);
  return {
    page,
    url,
    isFirefox,
    downloadsPath,
    drawn,
    text,
    pick,
    field: (label) => page.getByLabel(label, { exact: true }),
    /** In Firefox, `fill` adds to what a box for numbers holds. */
    retype: (box, value) => box.press("ControlOrMeta+a").then(() => page.keyboard.type(value)),
    scenario: (name, steps, options = {}) =>
      t.test(name, options, async () => {
        await page.setViewportSize({ width: 1280, height: 800 });
        await pick(EXAMPLES[0].title);
        await steps();
      }),
    async open(buffer, name = "pool") {
      const count = await page.locator("#own option").count();
      await page.setInputFiles("#file", { name, mimeType: "text/plain", buffer });
      await page.locator("#own option").nth(count).waitFor({ state: "attached" });
    },
    async assertMoves(share) {
      const heading = await text("#map h1");
      assert.ok(Math.abs(parseFloat(heading) - 100 * share) < 0.06 && heading.endsWith("move"), `${heading}: ${share}`);
    },
  };
}

export function testPlayground(name, launch) {
  test(`the playground, opened from a file in ${name}`, async (t) => {
    const downloadsPath = mkdtempSync(join(tmpdir(), "shardroute-"));
    const browser = await launch({ downloadsPath });
    t.after(() => browser.close().then(() => rmSync(downloadsPath, { recursive: true })));
    const page = await browser.newPage();
    const requests = [];
    const complaints = [];
    page.on("request", (request) => requests.push(request.url()));
    page.on("console", (message) => complaints.push(message.text()));
    page.on("pageerror", (error) => complaints.push(error.message));
    await page.goto(url);
    await page.waitForSelector("#map h1");

    const given = tools(t, page, { isFirefox: name === "Firefox", downloadsPath });
    for (const scenarios of [basics, keeping, reading, sharing]) await scenarios(given);

    await t.test("all that made no request, and broke no rule of the page's policy", async () => {
      const others = requests.filter((request) => !/^(blob|data|about):/.test(request) && !request.startsWith(url));
      assert.deepEqual(others, []);
      assert.deepEqual(complaints, []);
      assert.match(await page.getAttribute("meta[http-equiv]", "content"), /^default-src 'none';/);
    });

    await reports(t, await browser.newPage());
  });
}
