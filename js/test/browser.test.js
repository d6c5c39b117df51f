import assert from "node:assert/strict";
import { test } from "node:test";

import { launchChromium, serve } from "./browsers.js";
import { root, vectorFiles } from "./support.js";

test("Chromium loads the package with no bundler", async (t) => {
  const browser = await launchChromium();
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(await serve(t, root));

  for (const file of vectorFiles) {
    await t.test(`answers match ${file}`, async () => {
      const passed = await page.evaluate(async (name) => {
        const { playVectors } = await import("/js/test/vectors.js");
        const shardroute = await import("/js/dist/index.js");
        return playVectors(shardroute, async (path) => (await fetch(`/tests/vectors/${path}`)).text(), name);
      }, file);
      assert.ok(passed > 0);
    });
  }

  await t.test("Router.load points to Router.parse", async () => {
    const loading = page.evaluate(async () => (await import("/js/dist/index.js")).Router.load("nutcracker.yml"));
    await assert.rejects(loading, /Router\.parse/);
  });
});
