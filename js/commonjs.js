// Writes the package again as CommonJS, for loaders that cannot `require` an ES module, such as Jest's.

import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";

/**
 * Puts a `.cjs` beside each entry and a `.d.cts` beside each file of types, and says whether that succeeded.
 * @param {string} root
 * @param {string} dist
 * @param {string[]} entries
 * @param {string[]} types
 */
export function writeCommonJs(root, dist, entries, types) {
  for (const file of types) {
    const source = readFileSync(join(dist, file), "utf8");
    writeFileSync(join(dist, file.replace(/\.ts$/, ".cts")), source.replace(/( from "\.\/[\w-]+)\.js"/g, '$1.cjs"'));
  }
  const folder = relative(root, dist);
  const output = ["--format=cjs", "--platform=node", `--outdir=${folder}`, "--out-extension:.js=.cjs"];
  return esbuild(root, [...entries.map((entry) => join(folder, entry)), "--bundle", "--log-level=warning", ...output]);
}

/**
 * Runs the esbuild of the lock file. On a fresh clone, npm fetches it into its own cache.
 * @param {string} root
 * @param {string[]} args
 */
function esbuild(root, args) {
  const { packages } = JSON.parse(readFileSync(join(root, "package-lock.json"), "utf8"));
  const wanted = `--package=esbuild@${packages["node_modules/esbuild"].version}`;
  const { status } = spawnSync("npm", ["exec", "--yes", "--no-dry-run", wanted, "--", "esbuild", ...args], {
    cwd: root,
    stdio: ["ignore", 2, 2],
    // There, npm is a batch file.
    shell: process.platform === "win32",
  });
  return status === 0;
}
