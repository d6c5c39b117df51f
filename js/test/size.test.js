import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { buildSync } from "esbuild";

import { root } from "./support.js";

/** An entry's gzipped bytes: of all the files that it imports, and of a minified bundle. */
function gzippedSizes(entry) {
  const options = { absWorkingDir: root, entryPoints: [`js/dist/${entry}`], format: "esm", minify: true };
  const { metafile, outputFiles } = buildSync({ ...options, bundle: true, write: false, metafile: true });
  const files = Object.keys(metafile.inputs).map((file) => readFileSync(join(root, file)));
  return { shipped: gzipSync(Buffer.concat(files)).length, bundled: gzipSync(outputFiles[0].contents).length };
}

test("shardroute/core gzips to 200 KB at most, as shipped and in a bundle", (t) => {
  const [core, full] = ["core/core.js", "index.js"].map(gzippedSizes);
  t.diagnostic(`gzipped bytes: ${JSON.stringify({ core, full })}`);
  assert.ok(Math.max(core.shipped, core.bundled) <= 200_000, `got ${JSON.stringify(core)}`);
});
