// The tarball, installed outside the checkout. Wherever it runs, it routes keys as a real twemproxy did.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { nodeFileTrace } from "@vercel/nft";

import { launchChromium, serve } from "./browsers.js";
import { root, sample } from "./support.js";

const project = mkdtempSync(join(tmpdir(), "shardroute-"));
const write = (file, text) => writeFileSync(join(project, file), text);
const run = (program, ...args) => String(execFileSync(program, args, { cwd: project, stdio: "pipe" })).trim();
const tool = (name, ...args) => run(join(root, "node_modules/.bin", name), ...args);

const OWNERS = readFileSync(sample("twemproxy/web-shop.carts.tsv"), "utf8").trim();
const KEYS = JSON.stringify(OWNERS.match(/^[^\t]+/gm));
const PARSE = `Router.parse(${JSON.stringify(readFileSync(sample("twemproxy/web-shop.yml"), "utf8"))}, { pool: "carts" })`;
const FOR_WORKERD = ["--bundle", "--format=esm", "--conditions=workerd", "--loader:.wasm=copy", "--asset-names=module"];

let topology;
let browser;

before(async () => {
  // Packing rebuilds js/dist, which is why test files run one at a time.
  const tarball = run("npm", "pack", "--silent", root);
  write("package.json", "{}");
  run("npm", "install", "--offline", "--no-audit", `./${tarball}`);
  topology = run(process.execPath, "--print", `JSON.stringify(require("shardroute").${PARSE})`);
  browser = await launchChromium();
});

after(async () => {
  await browser?.close();
  rmSync(project, { recursive: true });
});

/** Code that logs the keys' owners. The core entry reads no nutcracker.yml, so it gets the pool's document. */
const routeKeys = (entry) => `
  const router = ${entry === "shardroute" ? PARSE : `new Router(${topology})`};
  console.log(${KEYS}.map((key) => key + "\\t" + router.route(key)?.addr).join("\\n"));`;

const writePage = (script) => write("index.html", `<!doctype html><script type="module" src="${script}"></script>`);

/** What a folder's index.html logs, or throws. */
async function visit(t, folder) {
  const [page, url] = await Promise.all([browser.newPage(), serve(t, folder)]);
  const logged = new Promise((resolve, reject) => {
    page.on("console", (message) => message.type() === "log" && resolve(message.text())).on("pageerror", reject);
  });
  return (await Promise.all([logged, page.goto(`${url}/index.html`)]))[0];
}

for (const [entry, file] of [
  ["shardroute", "index.js"],
  ["shardroute/core", "core/core.js"],
]) {
  const writeModule = (from) => write("use.mjs", `import { Router } from "${from}";${routeKeys(entry)}`);

  test(`${entry}: import works`, () => {
    writeModule(entry);
    assert.equal(run(process.execPath, "use.mjs"), OWNERS);
  });

  test(`${entry}: require works`, () => {
    write("use.cjs", `const { Router } = require("${entry}");${routeKeys(entry)}`);
    assert.equal(run(process.execPath, "use.cjs"), OWNERS);
  });

  test(`${entry}: require works in a loader that, like Jest's, takes no ES module`, () => {
    write("use.cjs", `const { Router } = require("${entry}");${routeKeys(entry)}`);
    assert.equal(run(process.execPath, "--no-experimental-require-module", "use.cjs"), OWNERS);
  });

  test(`${entry}: import and require give the same classes`, () => {
    write("same.cjs", `import("${entry}").then(({ Router }) => console.log(Router === require("${entry}").Router));`);
    assert.equal(run(process.execPath, "same.cjs"), "true");
  });

  test(`${entry}: esbuild bundles it with no plugin`, () => {
    writeModule(entry);
    tool("esbuild", "use.mjs", "--bundle", "--minify", "--outfile=bundle.cjs");
    assert.equal(run(process.execPath, "bundle.cjs"), OWNERS);
  });

  test(`${entry}: a bundle for Node needs no file beside it`, () => {
    writeModule(entry);
    for (const conditions of [[], ["--conditions=production"]]) {
      tool("esbuild", "use.mjs", "--bundle", "--platform=node", ...conditions, "--outfile=bundle.cjs");
      assert.equal(run(process.execPath, "bundle.cjs"), OWNERS);
    }
  });

  test(`${entry}: it works when a deployment has left the .wasm file behind`, () => {
    const dist = join(project, "node_modules/shardroute/js/dist");
    cpSync(dist, join(project, "traced"), { recursive: true, filter: (path) => !path.endsWith(".wasm") });
    write("traced/package.json", '{"type": "module"}');
    writeModule(`./traced/${file.replace(".js", "-node.js")}`);
    assert.equal(run(process.execPath, "use.mjs"), OWNERS);
    for (const format of ["cjs", "esm"]) {
      const bundle = format === "cjs" ? "bundle.cjs" : "bundle.mjs";
      tool("esbuild", "use.mjs", "--bundle", "--platform=node", `--format=${format}`, `--outfile=${bundle}`);
      assert.equal(run(process.execPath, bundle), OWNERS);
    }
  });

  test(`${entry}: it works with only the files that Vercel's tracer deploys`, async (t) => {
    writeModule(entry);
    write("use.cjs", `const { Router } = require("${entry}");${routeKeys(entry)}`);
    for (const script of ["use.mjs", "use.cjs"]) {
      const deployed = mkdtempSync(join(tmpdir(), "shardroute-"));
      t.after(() => rmSync(deployed, { recursive: true }));
      const { fileList } = await nodeFileTrace([join(project, script)], { base: project });
      for (const path of fileList) cpSync(join(project, path), join(deployed, path));
      assert.equal(run(process.execPath, join(deployed, script)), OWNERS);
    }
  });

  test(`${entry}: Node reads the .wasm file, and not its base64`, () => {
    const script = `require("${entry}"); Object.keys(require.cache).some((path) => path.endsWith("base64.cjs"))`;
    assert.equal(run(process.execPath, "--print", script), "false");
  });

  test(`${entry}: a Vite build with no configuration runs in Chromium`, { timeout: 120_000 }, async (t) => {
    writeModule(entry);
    writePage("/use.mjs");
    tool("vite", "build");
    assert.equal(await visit(t, join(project, "dist")), OWNERS);
  });

  test(`${entry}: a plain module script runs in Chromium`, { timeout: 120_000 }, async (t) => {
    writeModule(`./node_modules/shardroute/js/dist/${file}`);
    writePage("/use.mjs");
    assert.equal(await visit(t, project), OWNERS);
  });

  test(`${entry}: workerd gets an entry that it can start`, () => {
    write("worker.mjs", `import { Router } from "${entry}"; export default { test() {${routeKeys(entry)}} };`);
    tool("esbuild", "worker.mjs", ...FOR_WORKERD, "--outfile=bundle.js");
    cpSync(join(root, "js/test/workerd.capnp"), join(project, "workerd.capnp"));
    assert.equal(tool("workerd", "test", "workerd.capnp"), OWNERS);
  });
}

test("tsc takes right uses and refuses wrong ones, and its output runs", () => {
  const source = `import { Router, diff, slot, slotMany, type Diff } from "shardroute";
    import * as core from "shardroute/core";
    ${routeKeys("shardroute")}
    export function neverCalled() {
      using copy = new Router(router.toJSON());
      const change: Diff = diff(router, copy.edit({ add: ["d:6379"] }), { keys: new Set(["foo"]) });
      // @ts-expect-error
      change.moved.length;
      // @ts-expect-error
      slot(5);
      // @ts-expect-error
      slotMany("foo");
      const strings: string[] = router.group(["foo"]).groups[0].keys;
      router.without([]).routeCommand(["SET", "foo", 1]).node?.addr;
      // @ts-expect-error
      core.Router.fromReply([]).explain("foo");
    }`;
  const files = ["typed.mts", "typed.cts"];
  for (const file of files) write(file, source);
  for (const module of ["node16", "nodenext"]) {
    assert.equal(tool("tsc", "--strict", "--module", module, "--target", "es2024", "--lib", "esnext,dom", ...files), "");
    for (const file of ["typed.mjs", "typed.cjs"]) assert.equal(run(process.execPath, file), OWNERS);
  }
});

test("shardroute/ioredis loads in every way once ioredis is there, and has its types", () => {
  assert.throws(() => run(process.execPath, "--eval", 'require("shardroute/ioredis")'), /find package 'ioredis'/);
  for (const at of ["node_modules/ioredis", "node_modules/@types"]) symlinkSync(join(root, at), join(project, at));
  const source = `import type { Redis } from "ioredis";
    import { Router } from "shardroute";
    import { ShardedRedis } from "shardroute/ioredis";
    const router = ${PARSE};
    const redis = new ShardedRedis(router, { lazyConnect: true });
    const owner = (key: string) => redis.clientFor(key).options;
    console.log(${KEYS}.map((key) => key + "\\t" + owner(key).host + ":" + owner(key).port).join("\\n"));
    export async function neverCalled() {
      const plain: Redis = redis;
      const values: (string | null)[] = await redis.mget("a", "b");
      // @ts-expect-error
      const wrong: number = await redis.get("a");
      // @ts-expect-error
      new ShardedRedis(router, { host: "a" });
    }`;
  const files = ["adapter.mts", "adapter.cts"];
  for (const file of files) write(file, source);
  assert.equal(tool("tsc", "--strict", "--module", "nodenext", "--target", "es2024", "--types", "node", ...files), "");
  for (const args of [["adapter.mjs"], ["adapter.cjs"], ["--no-experimental-require-module", "adapter.cjs"]]) {
    assert.equal(run(process.execPath, ...args), OWNERS);
  }
});
