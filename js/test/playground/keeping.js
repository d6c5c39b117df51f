// Nothing that the user entered is lost.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { Router, diff } from "shardroute";

import { EXAMPLES } from "../../../playground/examples.js";
import { sample } from "../support.js";

const shop = readFileSync(sample("twemproxy/web-shop.yml"), "utf8");

export async function keeping({ page, scenario, drawn, text, pick, field, retype, open, assertMoves }) {
  const edit = async (from, to) => {
    const old = await page.inputValue("#topology");
    assert.ok(old.includes(from), from);
    await page.fill("#topology", old.replace(from, to)).then(drawn);
  };

  await scenario("changes outlast a text that is broken and mended", async () => {
    await page.click("#add");
    await retype(field("Weight of redis1:6379"), "3");
    const finding = await text("#map h1");
    const whole = await page.inputValue("#topology");
    for (const [good, bad] of [
      ["redis2:6379", "redis2:63x9"],
      ["redis2:6379", "redis2:637"],
      ["servers:", "servers"],
      ["alpha:", "alp:"],
      [whole, ""],
    ]) {
      await edit(good, bad);
      await page.fill("#topology", whole);
      assert.equal(await text("#map h1"), finding, bad);
    }
    assert.equal(await field("Weight of redis1:6379").inputValue(), "3");
    await edit("alpha:", "beta:");
    assert.equal(await text("#map h1"), finding);
  });

  await scenario("a change whose node has gone is kept, and the page says so", async () => {
    await field("State of redis2:6379").selectOption("removed");
    const finding = await text("#map h1");
    await edit("server2", "other");
    assert.match(await text("#unapplied"), /change to server2 is kept/);
    assert.equal(await text("#map h1"), "twemproxy, 2 nodes");
    await edit("other", "server2");
    assert.deepEqual([await text("#map h1"), await text("#unapplied")], [finding, ""]);
  });

  await scenario("each pool keeps its own changes", async () => {
    await pick("twemproxy: three pools");
    await page.selectOption("#pool", "carts");
    await page.click("#add");
    const finding = await text("#map h1");
    await page.selectOption("#pool", "sessions");
    assert.doesNotMatch(await text("#map h1"), /move/);
    assert.match(await text("#unapplied"), /changes to the pool carts are kept/);
    await page.selectOption("#pool", "carts");
    assert.equal(await text("#map h1"), finding);
    await edit("carts:", "carts");
    await edit("\ncarts", "\ncarts:");
    assert.deepEqual([await page.inputValue("#pool"), await text("#map h1")], ["carts", finding]);
  });

  await scenario("an example or a file takes nothing away", async () => {
    const entered = () => Promise.all([text("#map h1"), page.inputValue("#topology"), page.inputValue("#keys")]);
    await page.fill("#topology", "scheme: jump\nnodes: [mine-1, mine-2]");
    await page.fill("#keys", "my:key").then(drawn);
    await page.click("#add");
    const mine = await entered();
    await page.press("#example", "ArrowDown");
    assert.equal((await entered())[2], EXAMPLES[0].keys.join("\n"));
    await page.press("#example", "ArrowUp");
    assert.deepEqual(await entered(), mine);
    await pick("Modulo");
    await pick("Ranges of ids");
    await page.click("#back");
    assert.deepEqual(await entered(), mine);
    await open(Buffer.from(shop));
    assert.match(await text("#map"), /sessions/);
    await page.click("#back");
    assert.deepEqual(await entered(), mine);
  });

  await scenario("the text before the edits outlasts the box that compares it", async () => {
    await page.fill("#topology", "scheme: jump\nnodes: [mine-1, mine-2]").then(drawn);
    await page.check("#compare");
    await edit("mine-2", "mine-2, mine-3");
    const finding = await text("#map h1");
    await page.uncheck("#compare");
    assert.equal(await text("#map h1"), "jump, 3 nodes");
    await page.click("#add");
    await page.click("#back");
    assert.deepEqual([await text("#map h1"), await page.isChecked("#compare")], [finding, true]);
  });

  await scenario("a pool is compared only with itself", async () => {
    await pick("twemproxy: three pools");
    await page.check("#compare");
    await page.selectOption("#pool", "carts");
    await assertMoves(0);
    await page.click("#add");
    const [addr, name] = await Promise.all(["address", "name"].map((part) => field(`New node's ${part}`).inputValue()));
    const weight = Number(await field("Weight of the new node").inputValue());
    await assertMoves(diff(Router.parse(shop, { pool: "carts" }), { add: [{ addr, name, weight }] }).moved);
    await edit("sessions:", "visits:");
    await page.selectOption("#pool", "visits");
    assert.match(await text("#topology-error"), /before your edits: there is no pool "visits"/);
    await page.selectOption("#pool", "carts");
    await page.fill("#topology", JSON.stringify(Router.parse(shop, { pool: "carts" })));
    await assertMoves(0);
  });
}
