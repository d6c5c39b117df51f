// Loading a topology, following keys and making changes.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { Router, diff } from "shardroute";

import { EXAMPLES } from "../../../playground/examples.js";
import { example, modulo, sample } from "../support.js";

const pool = Router.load(example("nutcracker.yml"));

export async function basics({ page, isFirefox, scenario, drawn, text, pick, field, retype, open, assertMoves }) {
  await scenario("every example is drawn, and fits a phone", async () => {
    await page.setViewportSize({ width: 360, height: 740 });
    for (const { title, keys } of EXAMPLES) {
      await pick(title);
      assert.deepEqual(await page.locator(".error, #notice").allInnerTexts(), ["", "", "", "", ""], title);
      assert.equal(await page.locator("#map .number").count(), keys.length, title);
      assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 360, title);
    }
  });

  await scenario("the key that is being typed is explained", async () => {
    await pick("Redis: CLUSTER NODES");
    await page.fill("#keys", "bar\n\n{foo}.x");
    assert.match(await text("#steps"), /slot\s+12182.*node\s+127\.0\.0\.1:7122/s);
    await page.getByRole("radio", { name: "bar" }).check();
    assert.match(await text("#steps"), /slot\s+5061.*node\s+127\.0\.0\.1:7120/s);
  });

  await scenario("adding, reweighting, removing and failing show the library's diff", async () => {
    await page.click("#add");
    const add = [{ addr: "redis3:6379", name: "server3", weight: 1 }];
    await assertMoves(diff(pool, { add }).moved);
    await retype(field("Weight of redis1:6379"), "3");
    await assertMoves(diff(pool, { add, weights: { server1: 3 } }).moved);
    await field("State of redis1:6379").selectOption("removed");
    await assertMoves(diff(pool, { add, remove: ["server1"] }).moved);
    await page.click("#reset");
    assert.doesNotMatch(await text("#map h1"), /move/);
    await field("State of redis2:6379").selectOption("down");
    assert.match(await text("#map"), /left with no owner/);
  });

  await scenario("edits to the text can be compared", async () => {
    await page.check("#compare");
    const edited = (await page.inputValue("#topology")).replace("crc16", "md5");
    await page.fill("#topology", edited);
    await assertMoves(diff(pool, edited).moved);
  });

  await scenario("a pool is picked from a list, however long", async () => {
    await pick("twemproxy: three pools");
    assert.deepEqual(await page.locator("#pool option").allTextContents(), ["sessions", "carts", "fragments"]);
    await page.selectOption("#pool", "carts");
    assert.match(await text("#details"), /cart-a/);
    const pools = Array.from({ length: 30 }, (_, i) => `p${i}:\n  servers:\n    - host${i}:1:1\n`);
    await page.fill("#topology", pools.join(""));
    await page.selectOption("#pool", "p29");
    assert.match(await text("#details"), /host29:1/);
  });

  await scenario("one of many nodes can be found and changed", async () => {
    await page.fill("#topology", JSON.stringify(modulo(150)));
    assert.equal(await text("#unlisted"), "Showing 100 of 150 nodes.");
    await page.fill("#filter", ".150:");
    await field("State of 10.0.0.150:6379").selectOption("removed");
    await page.fill("#filter", "");
    await assertMoves(diff(modulo(150), modulo(149)).moved);
  });

  await scenario("each error is beside its input, until it is mended", async () => {
    await page.click("#add");
    await field("New node's name").fill("");
    assert.match(await text("#nodes-error"), /has no name/);
    await page.fill("#keys", "key\n".repeat(101));
    assert.match(await text("#keys-error"), /got 101 keys/);
    await page.fill("#topology", "scheme: modulus\nnodes: [a]");
    assert.match(await text("#topology-error"), /did you mean "modulo"/);
    assert.equal(await text("#nodes-error"), "");
    assert.match(await text("#notice"), /out of date/);
    await page.fill("#topology", "scheme: modulo\nnodes: [a]");
    assert.equal((await text("#topology-error")) + (await text("#notice")), "");
  });

  await scenario("the bar on a phone leads to the result, or to an error", async () => {
    await page.setViewportSize({ width: 360, height: 400 });
    await page.click("#jump");
    assert.equal(await page.locator("#result:focus").count(), 1);
    await page.fill("#topology", "scheme: modulus").then(drawn);
    await page.locator("#details").scrollIntoViewIfNeeded();
    await page.click("#jump");
    assert.equal(await page.locator("#topology:focus").count(), 1);
  });

  await scenario("a node of a range table can fail, and is changed only in the text", async () => {
    await pick("Ranges of ids");
    assert.ok((await page.isDisabled("#add")) && (await field("Weight of R0").isDisabled()));
    await field("State of R0").selectOption("down");
    const { unreachable } = diff(Router.load(example("ranges.yaml")), { fail: ["R0"] }).outage;
    assert.equal(await text("#map h1"), `${(100 * unreachable).toFixed(2)}% of keys are unreachable`);
  });

  await scenario("a file is read as it was saved", async () => {
    const saved = `\ufeff${readFileSync(example("nutcracker.yml"), "utf8").replaceAll("\n", "\r\n")}`;
    await open(Buffer.from(saved));
    assert.ok((await text("#map")).includes(pool.fingerprint));
    await open(Buffer.from(saved, "utf16le"));
    assert.match(await text("#topology-error"), /UTF-16/);
    await open(readFileSync(sample("cluster/healthy-redis7.slots-resp2.bin")));
    assert.match(await text("#map"), /Slot map/);
    await page.setInputFiles("#file", { name: "huge", mimeType: "text/plain", buffer: Buffer.alloc(8 * 2 ** 20 + 1) });
    assert.match(await text("#topology-error"), /huge: .* at most 8 MiB/);
  });

  await scenario("a file can be dropped", async () => {
    const dataTransfer = await page.evaluateHandle(() => new DataTransfer());
    await dataTransfer.evaluate(({ items }) => items.add(new File(["scheme: jump\nnodes: [dropped]"], "pool.yaml")));
    await page.dispatchEvent("#topology", "drop", { dataTransfer });
    await page.waitForSelector("#details :text('dropped')");
  });

  await scenario("markup in a key, an address or an error stays text", async () => {
    const markup = '"><mark>x</mark>';
    await page.fill("#keys", markup);
    const nodes = [{ addr: markup, name: `${markup}1` }];
    await page.fill("#topology", JSON.stringify({ scheme: "rendezvous", nodes }));
    await drawn().then(() => page.click("#add"));
    for (const place of ["#map", "#details", "#choices", "#steps", "#listed"]) {
      assert.match(await text(place), /<mark>x/, place);
    }
    await page.fill("#topology", JSON.stringify({ scheme: markup, nodes: ["a"] }));
    assert.match(await text("#topology-error"), /<mark>x/);
    assert.equal(await page.locator("mark").count(), 0);
  });

  await scenario("it works by keyboard", async () => {
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key).then(drawn);
    };
    await page.focus("#topology");
    await press("Tab", "Tab", "Tab", "Tab", "Enter");
    assert.match(await text("#finding"), /move/);
    await press("Tab", "Tab", "Tab", "Tab", "Enter");
    assert.equal(await page.locator("#add:focus").count(), 1);
    await press("Tab", "ArrowUp");
    await assertMoves(diff(pool, { weights: { server1: 2 } }).moved);
    await page.focus("#choices :checked");
    await press("ArrowRight");
    assert.ok((await text("#steps")).includes(EXAMPLES[0].keys[1]));
  });

  const followsColours = async () => {
    const background = (selector) => page.$eval(selector, (element) => getComputedStyle(element).backgroundColor);
    const seen = new Set();
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      assert.equal(await background("body"), await background("#map .shardroute"));
      seen.add(await background("body"));
    }
    assert.equal(seen.size, 2);
  };
  const skip = isFirefox && "Firefox cannot be told to prefer another colour scheme while it runs";
  await scenario("it follows light and dark, as the drawings do", followsColours, { skip });
}
