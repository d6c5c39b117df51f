// The result can leave the page, and a password cannot.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { Router, diff } from "shardroute";

import { printedText } from "../browsers.js";
import { example, root, sample } from "../support.js";

const SECRET = "S3CRET";
const UNFINISHED = /^\.|\.(part|crdownload)$/;

/** Runs a command in a shell, in a folder with these files, and gives the first line that it prints. */
function run(command, files) {
  const program = process.env.SHARDROUTE_BIN
    ? `"${resolve(process.env.SHARDROUTE_BIN)}"`
    : `cargo run --quiet --manifest-path "${root}/Cargo.toml" --package shardroute-cli --`;
  const cwd = mkdtempSync(join(tmpdir(), "shardroute-"));
  try {
    for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
    const script = `shardroute() { ${program} "$@"; }; ${command}`;
    return execFileSync("sh", ["-c", script], { cwd, encoding: "utf8", stdio: "pipe" }).split("\n")[0];
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

export async function sharing({ page, url, downloadsPath, scenario, drawn, text, pick, field, retype, open }) {
  const press = async (label) => {
    await drawn();
    await field(label).click();
    return page.waitForSelector("#export-status:not(:empty)").then((status) => status.innerText());
  };
  /** What is on the clipboard afterwards, as another program would get it. */
  const copy = async (what) => {
    assert.match(await press(`Copy ${what}`), /is copied/);
    const box = await page.evaluateHandle(() => document.body.appendChild(document.createElement("textarea")));
    await box.press("ControlOrMeta+v");
    return box.evaluate((element) => (element.remove(), element.value));
  };
  /** It watches the folder, since Firefox's downloads raise no event in Playwright. */
  const download = async (what) => {
    const earlier = readdirSync(downloadsPath);
    await press(`Download ${what}`);
    for (let waits = 0; waits < 300; waits++) {
      await sleep(100);
      const file = readdirSync(downloadsPath).find((name) => !earlier.includes(name) && !UNFINISHED.test(name));
      const content = file && readFileSync(join(downloadsPath, file), "utf8");
      if (content) return content;
    }
    return assert.fail(`${what} was not downloaded`);
  };
  const follow = async (link) => {
    await page.goto("about:blank");
    await page.goto(link);
    return text("#map h1");
  };

  await scenario("the report and the changed topology can be copied or downloaded", async () => {
    await page.click("#add");
    const finding = await text("#map h1");
    const report = await download("the report");
    for (const words of [`<title>${finding}<`, "nutcracker.yml", "alpha", "name server3", "cart:42"]) {
      assert.ok(report.startsWith("<!doctype html>") && report.includes(words), words);
    }
    assert.equal(await copy("the report"), report);
    const changed = await download("the changed topology");
    assert.equal(await copy("the changed topology"), changed);
    const expected = Router.load(example("nutcracker.yml")).edit({ add: [{ addr: "redis3:6379", name: "server3" }] });
    assert.equal(diff(expected, changed).moved, 0);
  });

  await scenario("the command gives the page's result", async () => {
    const shop = readFileSync(sample("twemproxy/web-shop.yml"), "utf8");
    const file = "-the shop's $POOLS.yml";
    await open(Buffer.from(shop), file);
    await page.selectOption("#pool", "carts");
    assert.match(run(await copy("the command"), { [file]: shop }), /scheme +twemproxy/);
    await page.click("#add");
    await field("New node's name").fill("it's`id`;*");
    await retype(page.locator("#listed input").first(), "5");
    await page.locator("#listed select").nth(1).selectOption("removed");
    const finding = await text("#map h1");
    assert.ok(run(await download("the command"), { [file]: shop }).startsWith(`${finding} (`));

    await page.check("#compare");
    const edited = shop.replaceAll(/hash: \w+/g, "hash: crc32a");
    await page.fill("#topology", edited);
    await page.locator("#listed select").last().selectOption("down");
    assert.notEqual(await text("#map h1"), finding);
    const printed = run(await copy("the command"), { [file]: shop, "after.txt": edited });
    assert.ok(printed.startsWith(`${await text("#map h1")} (`), printed);

    await field("New node's name").fill("a,weight=9");
    assert.match(await press("Copy the command"), /no such command/);
  });

  await scenario("a link restores the result, and is made only on request", async () => {
    await pick("twemproxy: three pools");
    await page.selectOption("#pool", "carts");
    await page.check("#compare");
    await page.fill("#topology", (await page.inputValue("#topology")).replaceAll(/hash: \w+/g, "hash: crc32a"));
    await page.fill("#keys", "é & #1 \n100%").then(drawn);
    await page.click("#add");
    await retype(page.locator("#listed input").first(), "5");
    const state = () => Promise.all([text("#details"), text("#map .maps ~ .scroll"), page.inputValue("#keys")]);
    const before = await state();
    const link = await copy("a link");
    assert.ok(link.startsWith(`${url}#`) && !page.url().includes("state"));
    await follow(link);
    assert.deepEqual(await state(), before);
    assert.match(await text("#map .about"), /web-shop\.yml, pool carts \(from a link\) → pool carts/);
    assert.ok((await page.isChecked("#compare")) && (await page.locator("#added .row").count()) === 1);

    for (const damaged of [link.slice(0, -9), `${url}#state=${encodeURIComponent('{"topologies":[1],"keys":[]}')}`]) {
      assert.equal(await follow(damaged), "twemproxy, 2 nodes");
      assert.match(await text("#link-error"), /damaged/);
    }
    await follow(url);
  });

  await scenario("a link cannot make a change that the list would not show", async () => {
    const topologies = [{ scheme: "rendezvous", nodes: ["a:1", "b:1"] }];
    const linkTo = (changes) => `${url}#state=${encodeURIComponent(JSON.stringify({ topologies, changes, keys: [] }))}`;
    const weighted = { node: "a:1", weight: 2 };
    for (const changes of [[{ addr: "c:1", state: "down" }], [weighted, { node: "a:1", state: "down" }]]) {
      await follow(linkTo(changes));
      assert.match(await text("#link-error"), /damaged/);
    }
    assert.match(await follow(linkTo([weighted])), /move$/);
    await follow(url);
  });

  await scenario("nothing that leaves the page holds a password", async () => {
    const envoy = readFileSync(join(root, "playground/examples/envoy.yaml"), "utf8");
    const nodes = [`redis://:${SECRET}@a:1`, `b:1,password=${SECRET}`, `tcp://c:1?auth=${SECRET}`];
    const modulo = { scheme: "modulo", nodes };
    const pool = (name) => `${name}:\n  redis: true\n  redis_auth: ${SECRET}\n  servers: ["a:1:1", "b:1:1"]\n`;
    for (const topology of [
      `# The password is ${SECRET}.\n${pool("one")}${pool("two")}`,
      envoy.replace(/( +)stat_prefix/, `$1downstream_auth_password: {inline_string: ${SECRET}}\n$&`),
      JSON.stringify(modulo),
      JSON.stringify({ scheme: "ramp", step: 1, steps: 2, before: { scheme: "jump", nodes }, after: modulo }),
    ]) {
      assert.ok(topology.includes(SECRET));
      await pick("Modulo");
      await page.fill("#topology", topology).then(drawn);
      await page.check("#compare");
      await page.locator("#listed select").last().selectOption("down");
      if (topology.startsWith('{"scheme":"modulo"')) {
        await page.click("#add");
        await field("New node's address").fill(`redis://user:${SECRET}@new:1`);
      }
      const finding = await text("#map h1");
      const taken = {};
      for (const what of ["the report", "the changed topology", "the command", "a link"]) {
        taken[what] = await copy(what);
        assert.ok(!taken[what].includes(SECRET), `${what} of ${topology}`);
      }
      const printed = run(taken["the command"], { "before.txt": topology, "after.txt": topology });
      assert.ok(printed.startsWith(finding), `${printed}: ${finding}`);
      await page.goto(taken["a link"]);
      await page.waitForSelector("#own option:checked:text('From a link')", { state: "attached" });
      assert.equal(await text("#map h1"), finding);
    }
  });

  await scenario("no link or command is made where the password decides the result", async () => {
    await page.fill("#topology", JSON.stringify({ scheme: "libketama", nodes: ["a:1"] })).then(drawn);
    await page.click("#add");
    await field("New node's address").fill(`redis://:${SECRET}@c:1`);
    assert.match(await press("Copy the command"), /no such command: a new node's password/);
    await page.click("#reset");
    await page.fill("#topology", JSON.stringify({ scheme: "libketama", nodes: [`redis://:${SECRET}@a:1`, "b:1"] }));
    assert.match(await press("Copy a link"), /password that is hashed/);
    const location = { addr: "a:1", name: `redis://:${SECRET}@a:1/0` };
    await page.fill("#topology", JSON.stringify({ scheme: "django-redis", nodes: [location] }));
    assert.doesNotMatch(await text("#topology-error"), new RegExp(`^$|${SECRET}`));
    assert.ok(await page.$eval("#exports", (exports) => exports.closest("[inert]") !== null));
  });

  await scenario("printing gives the report without the form", async () => {
    await page.click("#add").then(drawn);
    const printed = await printedText(page);
    for (const words of [await text("#map h1"), "name server3", "Flows"]) assert.ok(printed.includes(words), words);
    assert.doesNotMatch(printed, /Add a node|Download|listen:|See the result/);
  });
}
