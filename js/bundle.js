// Bundles an entry point's JavaScript into one file for each way of loading its WebAssembly module.

/** @import * as Rolldown from "rolldown" */

import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, parse } from "node:path";

const src = join(import.meta.dirname, "src");

/**
 * Installs the lock file's rolldown and fflate in a folder of their own, since a fresh clone has no node_modules.
 * @param {string} folder
 * @returns {boolean} whether that succeeded
 */
export function installTools(folder) {
  const { packages } = JSON.parse(readFileSync(join(import.meta.dirname, "../package-lock.json"), "utf8"));
  const wanted = ["rolldown", "fflate"].map((name) => `${name}@${packages[`node_modules/${name}`].version}`);
  const flags = ["--prefix=.", "--no-global", "--no-dry-run", "--prefer-offline", "--no-audit", "--loglevel=error"];
  mkdirSync(folder, { recursive: true });
  const { status } = spawnSync("npm", ["install", ...flags, ...wanted], {
    cwd: folder,
    stdio: ["ignore", "ignore", 2],
    // There, npm is a batch file.
    shell: process.platform === "win32",
  });
  return status === 0;
}

/**
 * Rolldown keeps top-level constants, which V8 needs in order to inline the hot calls. esbuild turns them into `var`.
 * @param {object} bundle
 * @param {string} bundle.tools the folder given to `installTools`
 * @param {string} bundle.generated the folder that holds this entry's bindings.js and embedded.js
 * @param {string} bundle.api the file of js/src that exports the public names
 * @param {string} bundle.loader the file of js/src that stands in for loader.js
 * @param {string} bundle.fileName the name of the WebAssembly module, which lies beside `file`
 * @param {string} bundle.file the file to write
 */
export async function bundle({ tools, generated, api, loader, fileName, file }) {
  /** @type {Record<string, Rolldown.ResolveIdResult>} */
  const imports = {
    "./loader.js": join(src, loader),
    "./bindings.js": join(generated, "bindings.js"),
    "./embedded.js": join(generated, "embedded.js"),
    "./bindings_bg.wasm": { id: `./${fileName}`, external: true },
    "./read-module.cjs": false,
    // bindings.js imports these from its own folder.
    "./environment.js": join(src, "environment.js"),
    "./errors.js": join(src, "errors.js"),
  };
  await write(tools, file, `${parse(file).name}-node.js`, {
    input: join(src, api),
    platform: "browser",
    resolve: { modules: [join(tools, "node_modules")] },
    plugins: [{ name: "imports", resolveId: (name) => imports[name] }],
  });
}

/**
 * Bundles the adapter for a client. It imports this package by name, and so gets the same copy as its user does.
 * @param {{ tools: string, client: string, file: string }} bundle
 */
export async function bundleAdapter({ tools, client, file }) {
  await write(tools, file, `${client}.js`, { input: join(src, `${client}.js`), external: ["shardroute", client] });
}

/**
 * @param {string} tools
 * @param {string} file
 * @param {string} esModule the name of the file beside it that Node loads
 * @param {Rolldown.InputOptions} input
 */
async function write(tools, file, esModule, input) {
  /** @type {typeof Rolldown} */
  const { build } = createRequire(join(tools, "package.json"))("rolldown");
  const isCommonJs = file.endsWith(".cjs");
  // Node 20 prefers the ES module even for `require`, but Vercel's tracer would deploy only this file.
  const traced = `function filesToDeploy() { require.resolve("./${esModule}"); }`;
  await build({
    ...input,
    // Its region comments would publish the builder's paths.
    experimental: { attachDebugInfo: "none" },
    output: {
      file,
      format: isCommonJs ? "cjs" : "esm",
      postFooter: isCommonJs ? traced : undefined,
      comments: { legal: true, annotation: false, jsdoc: false },
    },
  });
}
