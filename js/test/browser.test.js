import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";

import { launchChromium } from "./chromium.js";
import { root, vectorFiles } from "./support.js";

async function serve(request, response) {
  const { pathname } = new URL(request.url, "http://127.0.0.1");
  const body = pathname === "/" ? "<!doctype html>" : await readFile(join(root, pathname)).catch(() => null);
  response.writeHead(body === null ? 404 : 200, {
    "content-type": pathname.endsWith(".js") ? "text/javascript" : "text/html",
    // The policy that the manual asks for.
    "content-security-policy": "script-src 'self' 'wasm-unsafe-eval'",
  });
  response.end(body);
}

test("Chromium loads the package with no bundler", async (t) => {
  const server = createServer(serve).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  const browser = await launchChromium();
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}/`);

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

  await t.test("so does shardroute/core", async () => {
    const slot = await page.evaluate(async () => (await import("/js/dist/core/core.js")).slot("foo"));
    assert.equal(slot, 12182);
  });

  await t.test("Router.load points to Router.parse", async () => {
    const loading = page.evaluate(async () => (await import("/js/dist/index.js")).Router.load("nutcracker.yml"));
    await assert.rejects(loading, /Router\.parse/);
  });
});
