// Assembles the playground as one file, dist/index.html, from the built package in js/dist.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, posix, resolve } from "node:path";
import { gzipSync } from "node:zlib";

import { EXAMPLES } from "./examples.js";

const root = resolve(import.meta.dirname, "..");
const PACKAGE = "js/dist/index.js";
const ENTRY = "playground/src/main.js";
const IMPORT = /^(import |(?:import|export|\}) [^"'\n]*from )["'](.+)["'];?$/gm;

/** @param {string} path */
const read = (path) => readFileSync(join(root, path), "utf8");

/** The source of the entry and of all that it imports, by path. Each import is made a path too, for an import map. */
function collectModules() {
  /** @type {Record<string, string>} */
  const modules = {};
  const paths = new Set([ENTRY]);
  for (const path of paths) {
    modules[path] = read(path).replace(IMPORT, (_, statement, specifier) => {
      const imported = specifier === "shardroute" ? PACKAGE : posix.join(posix.dirname(path), specifier);
      paths.add(imported);
      return `${statement}"${imported}";`;
    });
  }
  return modules;
}

if (!existsSync(join(root, PACKAGE))) {
  console.error(`shardroute: the playground needs ${PACKAGE}; run \`npm run build\` first`);
  process.exit(1);
}

// A browser hashes a script after it has made every line end a line feed.
const loader = read("playground/src/loader.js").replaceAll("\r\n", "\n");
const examples = EXAMPLES.map(({ title, path, keys }) => ({ title, file: posix.basename(path), text: read(path), keys }));
/** @type {Record<string, string>} */
const parts = {
  hash: createHash("sha256").update(loader).digest("base64"),
  style: `<style>${read("playground/src/style.css")}</style>`,
  examples: JSON.stringify(examples).replaceAll("<", "\\u003c"),
  modules: gzipSync(JSON.stringify(collectModules())).toString("base64"),
  loader,
};
const page = read("playground/src/page.html").replace(/\{\{(\w+)\}\}/g, (_, name) => parts[name]);

const output = join(root, "playground/dist/index.html");
mkdirSync(resolve(output, ".."), { recursive: true });
writeFileSync(output, page);
console.log(output);
