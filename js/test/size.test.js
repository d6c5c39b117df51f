import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { buildSync } from "esbuild";

import { root } from "./support.js";

/** The bytes of every file that an entry imports, as shipped, gzipped together. */
function gzippedSize(entry) {
  const options = { absWorkingDir: root, entryPoints: [`js/dist/${entry}`], format: "esm" };
  const { metafile } = buildSync({ ...options, bundle: true, write: false, metafile: true });
  const files = Object.keys(metafile.inputs).map((file) => readFileSync(join(root, file)));
  return gzipSync(Buffer.concat(files), { level: 9 }).length;
}

const [core, full] = ["core/core.js", "index.js"].map(gzippedSize);

test("shardroute/core is no larger than the manual says", (t) => {
  t.diagnostic(`gzipped: shardroute/core ${core} bytes, shardroute ${full} bytes`);
  assert.ok(core <= 290_000, `got ${core} bytes`);
});
