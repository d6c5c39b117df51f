// Reports as a browser lays them out and prints them.

import assert from "node:assert/strict";

import { report } from "shardroute";

import { printedText } from "../browsers.js";
import { addresses, cluster } from "../support.js";

const LONG_KEY = `session:${"0123456789abcdef".repeat(4)}:cart:items`;
const longHost = (number) => `sessions-cache-000${number}-001.abc123.use1.cache.example.com:6379`;
const ring = (nodes) => ({ scheme: "twemproxy", nodes });
const slotted = (nodes) => ({
  scheme: "redis-cluster",
  nodes: cluster.nodes.map(({ slots }, i) => ({ addr: nodes[i], slots, replicas: [`replica-of-${nodes[i]}`] })),
});

/** In the page: how many pairs of pins overlap. */
function countOverlaps() {
  const heads = Array.from(document.querySelectorAll(".pin circle, b.pin"), (head) => head.getBoundingClientRect());
  const distance = (a, b) => Math.hypot(a.x + a.width / 2 - b.x - b.width / 2, a.y - b.y);
  const overlaps = heads.flatMap((a, i) => heads.slice(i + 1).filter((b) => distance(a, b) < a.height - 0.5));
  return { pins: heads.length, overlaps: overlaps.length };
}

export async function reports(t, page) {
  const show = (width, html) => page.setViewportSize({ width, height: 800 }).then(() => page.setContent(html));
  const light = Array.from({ length: 99 }, (_, i) => ({ key: `key:${i}`, bytes: 1234, requests: 1 }));
  const load = [{ key: LONG_KEY, bytes: 5e6, requests: 9e6 }, ...light];

  await t.test("no report has a column out of sight, at any width", async () => {
    for (const nodes of [addresses(4), [1, 2, 3, 4].map(longHost)]) {
      const add = [nodes.pop()];
      const pages = [
        report("show", slotted(nodes), { page: true, mark: [LONG_KEY] }),
        report("plan", slotted(nodes), { page: true, add, load, wholeLoad: true }),
        report("diff", ring(nodes), { page: true, add, load, wholeLoad: true, mark: [LONG_KEY] }),
        report("analyze", ring(nodes), load, { page: true, wholeLoad: true }),
      ];
      await page.setContent(pages.join(""));
      for (const width of [360, 390, 580, 700, 830, 1280]) {
        await page.setViewportSize({ width, height: 800 });
        const cut = await page.$$eval("html, .scroll", (all) =>
          all.filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.textContent.slice(0, 60)),
        );
        assert.deepEqual(cut, [], `at ${width} px`);
      }
    }
  });

  await t.test("a long key wraps, and the address beside it does not", async () => {
    const html = report("analyze", ring(addresses(3)), load, { page: true, wholeLoad: true });
    const lines = (selector) => page.$$eval(selector, (all) => all.map((code) => code.getClientRects().length));
    for (const width of [390, 700]) {
      await show(width, html);
      assert.deepEqual(new Set(await lines("td .dot + code")), new Set([1]));
      assert.ok((await lines("td.k code")).some((count) => count > 1));
    }
    assert.doesNotMatch(await printedText(page), /10\.0\.0\.\d(?!\d*:6379)/);
  });

  await t.test("pins at nearly the same position can all be seen", async () => {
    for (const count of [3, 100]) {
      const keys = Array.from({ length: count }, (_, i) => i + 1);
      for (const [topology, key] of [[ring(addresses(3)), "user:"], [cluster, "{one slot}"]]) {
        await show(390, report("show", topology, { page: true, mark: keys.map((number) => key + number) }));
        assert.deepEqual(await page.evaluate(countOverlaps), { pins: count, overlaps: 0 });
      }
    }
  });

  await t.test("a plan's folded moves can be opened, and are printed", async () => {
    await show(1280, report("plan", cluster, { page: true, add: ["d:1"], batch: 47 }));
    const last = page.locator("details tbody tr").last();
    const [, slots] = await last.locator("td").allTextContents();
    assert.ok(!(await last.isVisible()) && (await printedText(page)).includes(slots), slots);
    await page.click("summary");
    assert.ok(await last.isVisible());
  });
}
