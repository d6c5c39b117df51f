// Errors point to their cause, and nothing that matters is invisible.

import assert from "node:assert/strict";

import { Router, diff } from "shardroute";

export async function reading({ page, scenario, drawn, text, pick, field, retype, open, assertMoves }) {
  const selected = () => page.$eval("#topology", (box) => box.value.slice(box.selectionStart, box.selectionEnd));
  const servers = Array.from({ length: 60 }, (_, i) => `    - host${i + 3}:${i + 3 === 25 ? "63x9" : 6379}:1`);
  const broken = ["pool:", "  servers:", ...servers].join("\n");

  await scenario("an error selects its line, beside that line's number", async () => {
    await open(Buffer.from(broken));
    assert.match(await text("#topology-error"), /^line 25/);
    assert.equal(await selected(), "    - host25:63x9:1");
    await page.waitForSelector("#gutter .wrong:text-is('25')");
    const offset = await page.$eval("#topology", (box) => {
      const { lineHeight, paddingTop } = getComputedStyle(box);
      const first = box.getBoundingClientRect().top + parseFloat(paddingTop) - box.scrollTop;
      const line = first + 24 * parseFloat(lineHeight);
      return document.querySelector("#gutter .wrong").getBoundingClientRect().top - line;
    });
    assert.ok(Math.abs(offset) <= 2, `the number is ${offset} px from its line`);
  });

  await scenario("a line is selected after a paste, but not under the user's typing", async () => {
    await page.fill("#keys", broken);
    await page.press("#keys", "ControlOrMeta+a");
    await page.press("#keys", "ControlOrMeta+x");
    await page.press("#topology", "ControlOrMeta+a");
    await page.press("#topology", "ControlOrMeta+v").then(drawn);
    assert.equal(await selected(), "    - host25:63x9:1");
    await page.keyboard.press("ArrowRight");
    await page.keyboard.type("0").then(drawn);
    assert.equal(await selected(), "");
    await page.click("#go-to-line");
    assert.equal(await selected(), "    - host25:63x9:10");
  });

  await scenario("an error in the list of nodes marks its row", async () => {
    const marked = (selector) => drawn().then(() => page.locator(`.row[aria-invalid] ${selector}`).first());
    await page.click("#add");
    await page.click("#add");
    await field("New node's address").first().fill("redis3:63x9");
    assert.match(await text("#nodes-error"), /^The new node: got "redis3:63x9"/);
    assert.equal(await (await marked("input")).inputValue(), "redis3:63x9");
    await field("New node's address").first().fill("redis3:6379");
    await retype(field("Weight of redis2:6379"), "0");
    assert.match(await text("#nodes-error"), /^server2: got 0/);
    assert.equal(await (await marked("code")).innerText(), "redis2:6379");
    await retype(field("Weight of redis2:6379"), "1").then(drawn);
    assert.equal(await page.locator("[aria-invalid]").count(), 0);
  });

  await scenario("a space at the end of a key can be seen", async () => {
    await page.fill("#keys", "user:1\nuser:1 ");
    assert.match(await text("#spaces"), /^Key 2 .* space/);
    for (const place of ["#map .number + code", "#choices code"]) {
      assert.deepEqual(await page.locator(place).allInnerTexts(), ["user:1", "user:1␣"]);
    }
  });

  await scenario("the examples for Envoy and for a ramp do what their comments say", async () => {
    await pick("Envoy: ring hash");
    await page.click("#add");
    assert.match(await text("#map"), /between nodes that did not change/);
    await pick("A ramp, in ten steps");
    const ramp = await page.inputValue("#topology");
    await page.check("#compare");
    await page.fill("#topology", ramp.replace("step: 3", "step: 4"));
    await assertMoves(diff(Router.parse(ramp), ramp.replace("step: 3", "step: 4")).moved);
    assert.match(await text("#map"), /step: 3 → 4/);
  });
}
