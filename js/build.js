// Builds the package in js/dist. It needs no node_modules, so that `npm pack` works on a fresh clone.

import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { gzipSync } from "node:zlib";

import { bundle, bundleAdapter, installTools } from "./bundle.js";
import { TARGET, findWasmRust } from "./toolchain.js";

const root = resolve(import.meta.dirname, "..");
const src = join(root, "js/src");
const dist = join(root, "js/dist");
// Apart from the native build, which may belong to another compiler.
const targetDir = resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "js");
const tools = join(targetDir, "tools");

const MODULE = "bindings_bg.wasm";
/** The loader of each file that an entry point has, by the end of the file's name. */
const LOADERS = {
  ".js": "load-embedded.js",
  // For loaders that cannot `require` an ES module, such as Jest's.
  ".cjs": "load-embedded.js",
  "-node.js": "load-node.js",
  "-workerd.js": "load-workerd.js",
};

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`shardroute: ${message}`);
  process.exit(1);
}

/**
 * @param {NodeJS.ProcessEnv} env
 * @param {string[]} args
 */
function cargo(env, ...args) {
  // Standard output is left to npm, which prints the tarball's name there.
  const { status, error } = spawnSync("cargo", args, { cwd: root, env, stdio: ["ignore", 2, 2] });
  if (status !== 0) fail(`cargo ${args.join(" ")} failed${error ? `: ${error.message}` : ""}`);
}

/**
 * Builds the module, and returns a folder that holds it with the JavaScript that is generated for it.
 * @param {NodeJS.ProcessEnv} wasmRust
 * @param {{ features: string, profile: string, linking: string[] }} module
 */
function buildModule(wasmRust, { features, profile, linking }) {
  const flags = [
    "-Ctarget-feature=+simd128",
    "-Clink-arg=--export=__stack_pointer",
    // Panic messages would otherwise publish the builder's paths.
    `--remap-path-prefix=${homedir()}=home`,
    `--remap-path-prefix=${root}=.`,
    `--remap-path-prefix=${process.env.CARGO_HOME ?? join(homedir(), ".cargo")}=cargo`,
  ];
  const what = ["--package=shardroute-wasm", "--no-default-features", `--features=${features}`];
  const how = [`--profile=${profile}`, `--target=${TARGET}`, `--target-dir=${targetDir}`];
  const env = { ...wasmRust, CARGO_ENCODED_RUSTFLAGS: flags.join("\x1f") };
  cargo(env, "rustc", "--locked", ...what, ...how, "--", ...linking);

  const native = { ...process.env, PATH: process.env.PATH + delimiter + wasmRust.PATH };
  const module = join(targetDir, TARGET, profile, "shardroute_wasm.wasm");
  const generated = join(targetDir, TARGET, profile, "generated");
  cargo(native, "run", "--locked", "--package=shardroute-wasm-glue", "--", module, generated);
  return generated;
}

/**
 * Writes an entry point's module, and the files that package.json picks from.
 * @param {{ generated: string, api: string, directory: string, name: string }} entry
 */
async function writeEntry({ generated, api, directory, name }) {
  const bytes = readFileSync(join(generated, MODULE));
  const fileName = `${name}-${createHash("sha256").update(bytes).digest("hex").slice(0, 16)}.wasm`;
  const gzipped = gzipSync(bytes, { level: 9 }).toString("base64");
  const lines = Object.entries({ fileName, gzipped }).map(([field, text]) => `export const ${field} = "${text}";\n`);
  writeFileSync(join(generated, "embedded.js"), lines.join(""));

  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, fileName), bytes);
  writeFileSync(join(directory, "base64.cjs"), `module.exports = "${bytes.toString("base64")}";\n`);
  copyFileSync(join(src, "read-module.cjs"), join(directory, "read-module.cjs"));
  for (const [suffix, loader] of Object.entries(LOADERS)) {
    await bundle({ tools, generated, api, loader, fileName, file: join(directory, name + suffix) });
  }
}

/** Copies the types, and writes them again for CommonJS. */
function writeTypes() {
  for (const file of readdirSync(src).filter((name) => /(types|results)\.d\.ts$/.test(name))) {
    const source = readFileSync(join(src, file), "utf8");
    writeFileSync(join(dist, file), source);
    writeFileSync(join(dist, file.replace(/\.ts$/, ".cts")), source.replace(/( from "\.\/[\w-]+)\.js"/g, '$1.cjs"'));
  }
}

const rust =
  findWasmRust(root) ??
  fail(
    `building the package needs Rust with the ${TARGET} target. Run \`rustup target add ${TARGET}\`, ` +
      "or install a tarball made by `npm pack`, which needs no Rust.",
  );
if (!installTools(tools)) fail("npm could not install the bundler");

const full = buildModule(rust, { features: "full", profile: "wasm", linking: [] });
// The linker optimises a second time, and only then are the panics' messages seen to be unused.
const core = buildModule(rust, { features: "", profile: "wasm-small", linking: ["-Clinker-plugin-lto"] });

rmSync(dist, { recursive: true, force: true });
await writeEntry({ generated: full, api: "api.js", directory: dist, name: "index" });
await writeEntry({ generated: core, api: "core-api.js", directory: join(dist, "core"), name: "core" });
for (const name of ["ioredis.js", "ioredis.cjs"]) {
  await bundleAdapter({ tools, client: "ioredis", file: join(dist, name) });
}
writeTypes();
