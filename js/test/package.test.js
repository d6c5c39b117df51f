// The tarball, installed outside the checkout.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { root } from "./support.js";

const project = mkdtempSync(join(tmpdir(), "shardroute-"));
const run = (program, ...args) => String(execFileSync(program, args, { cwd: project, stdio: "pipe" })).trim();

const USE = `
const router = new Router({ scheme: "modulo", hash: "crc16", nodes: ["a:6379", "b:6379", "c:6379"] });
console.log(\`\${slot("foo")} \${router.route("foo")?.addr}\`);
`;
// CRC-16 of "foo" is 44950, which leaves 1 when divided by 3.
const ANSWER = "12182 b:6379";

before(() => {
  // Packing rebuilds js/dist, which is why test files run one at a time.
  const tarball = run("npm", "pack", "--silent", root);
  writeFileSync(join(project, "package.json"), "{}");
  run("npm", "install", "--offline", "--no-audit", `./${tarball}`);
});
after(() => rmSync(project, { recursive: true }));

test("import works", () => {
  writeFileSync(join(project, "use.mjs"), `import { Router, slot } from "shardroute";${USE}`);
  assert.equal(run(process.execPath, "use.mjs"), ANSWER);
});

test("require works", () => {
  writeFileSync(join(project, "use.cjs"), `const { Router, slot } = require("shardroute");${USE}`);
  assert.equal(run(process.execPath, "use.cjs"), ANSWER);
});

test("the types take right uses and refuse wrong ones", () => {
  const source = `import { Router, diff, slot, slotMany, type Diff } from "shardroute";${USE}
    using copy = new Router(router.toJSON());
    const change: Diff = diff(router, copy.edit({ add: ["d:6379"] }), { keys: new Set(["foo"]) });
    // @ts-expect-error
    change.moved.length;
    // @ts-expect-error
    slot(5);
    // @ts-expect-error
    slotMany("foo");`;
  const files = ["use.mts", "use.cts"];
  for (const file of files) writeFileSync(join(project, file), source);
  assert.equal(run(join(root, "node_modules/.bin/tsc"), "--strict", "--noEmit", "--module", "nodenext", ...files), "");
});

test("a bundle for the browser needs no plugin", () => {
  writeFileSync(join(project, "page.mjs"), `import { Router, slot } from "shardroute";${USE}`);
  run(join(root, "node_modules/.bin/esbuild"), "page.mjs", "--bundle", "--minify", "--outfile=page.cjs");
  assert.equal(run(process.execPath, "page.cjs"), ANSWER);
});

test("workerd gets an entry that it can start", () => {
  const worker = `import { Router, slot } from "shardroute"; export default { test() {${USE}} };`;
  writeFileSync(join(project, "worker.mjs"), worker);
  const bundling = ["--bundle", "--format=esm", "--conditions=workerd", "--loader:.wasm=copy", "--asset-names=module"];
  run(join(root, "node_modules/.bin/esbuild"), "worker.mjs", ...bundling, "--outfile=bundle.js");
  cpSync(join(root, "js/test/workerd.capnp"), join(project, "workerd.capnp"));
  assert.equal(run(join(root, "node_modules/.bin/workerd"), "test", "workerd.capnp"), ANSWER);
});
