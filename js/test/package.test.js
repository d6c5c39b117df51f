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
const FOR_WORKERD = ["--bundle", "--format=esm", "--conditions=workerd", "--loader:.wasm=copy", "--asset-names=module"];

before(() => {
  // Packing rebuilds js/dist, which is why test files run one at a time.
  const tarball = run("npm", "pack", "--silent", root);
  writeFileSync(join(project, "package.json"), "{}");
  run("npm", "install", "--offline", "--no-audit", `./${tarball}`);
});
after(() => rmSync(project, { recursive: true }));

for (const entry of ["shardroute", "shardroute/core"]) {
  test(`${entry}: import works`, () => {
    writeFileSync(join(project, "use.mjs"), `import { Router, slot } from "${entry}";${USE}`);
    assert.equal(run(process.execPath, "use.mjs"), ANSWER);
  });

  test(`${entry}: require works`, () => {
    writeFileSync(join(project, "use.cjs"), `const { Router, slot } = require("${entry}");${USE}`);
    assert.equal(run(process.execPath, "use.cjs"), ANSWER);
  });

  test(`${entry}: a bundle for the browser needs no plugin`, () => {
    writeFileSync(join(project, "page.mjs"), `import { Router, slot } from "${entry}";${USE}`);
    run(join(root, "node_modules/.bin/esbuild"), "page.mjs", "--bundle", "--minify", "--outfile=page.cjs");
    assert.equal(run(process.execPath, "page.cjs"), ANSWER);
  });

  test(`${entry}: workerd gets an entry that it can start`, () => {
    const worker = `import { Router, slot } from "${entry}"; export default { test() {${USE}} };`;
    writeFileSync(join(project, "worker.mjs"), worker);
    run(join(root, "node_modules/.bin/esbuild"), "worker.mjs", ...FOR_WORKERD, "--outfile=bundle.js");
    cpSync(join(root, "js/test/workerd.capnp"), join(project, "workerd.capnp"));
    assert.equal(run(join(root, "node_modules/.bin/workerd"), "test", "workerd.capnp"), ANSWER);
  });
}

test("the types take right uses and refuse wrong ones", () => {
  const source = `import { Router, diff, slot, slotMany, type Diff } from "shardroute";${USE}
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
    import * as core from "shardroute/core";
    // @ts-expect-error
    core.Router.fromReply([]).explain("foo");`;
  const files = ["use.mts", "use.cts"];
  for (const file of files) writeFileSync(join(project, file), source);
  assert.equal(run(join(root, "node_modules/.bin/tsc"), "--strict", "--noEmit", "--module", "nodenext", ...files), "");
});
