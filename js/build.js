// Builds the package in js/dist. It imports no npm package, so that `npm pack` works on a fresh clone.

import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";

import { writeCommonJs } from "./commonjs.js";
import { toModule } from "./embed.js";
import { TARGET, findWasmRust } from "./toolchain.js";

const root = resolve(import.meta.dirname, "..");
const src = join(root, "js/src");
const dist = join(root, "js/dist");
// Apart from the native build, which may belong to another compiler.
const targetDir = resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "js");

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
 * Leaves out comments and indentation, which a page that imports the glue with no bundler would download.
 * @param {string} source
 */
function compact(source) {
  return source.replace(/^ *(\/\/.*|\/\*\*([^*]|\*(?!\/))*\*\/)\n|\/\*\* @type .*?\*\/ /gm, "").replace(/^\s+/gm, "");
}

/**
 * Copies these files of js/src, and those that they import.
 * @param {string[]} entries
 * @param {string} directory
 */
function copyGlue(entries, directory) {
  const files = new Set(entries);
  for (const file of files) {
    const source = readFileSync(join(src, file), "utf8");
    writeFileSync(join(directory, file), file.endsWith(".js") ? compact(source) : source);
    for (const [, imported] of source.matchAll(/^(?:import|export|\}) .*"\.\/(.+)";$/gm)) {
      if (existsSync(join(src, imported))) files.add(imported);
    }
  }
}

/**
 * Writes an entry point: a build of the module, and beside it a copy of the glue. A copy binds the glue to its module
 * through plain imports, which the hot calls need in order to be inlined.
 * @param {NodeJS.ProcessEnv} wasmRust
 * @param {{ features: string, profile: string, linking: string[], files: string[], directory: string }} entry
 */
function buildEntry(wasmRust, { features, profile, linking, files, directory }) {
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

  rmSync(directory, { recursive: true, force: true });
  const native = { ...process.env, PATH: process.env.PATH + delimiter + wasmRust.PATH };
  const module = join(targetDir, TARGET, profile, "shardroute_wasm.wasm");
  cargo(native, "run", "--locked", "--package=shardroute-wasm-glue", "--", module, directory);

  copyGlue(files, directory);
  const bindings = join(directory, "bindings.js");
  writeFileSync(bindings, compact(readFileSync(bindings, "utf8")));
  writeFileSync(join(directory, "embedded.js"), toModule(readFileSync(join(directory, "bindings_bg.wasm"))));
}

const rust =
  findWasmRust(root) ??
  fail(
    `building the package needs Rust with the ${TARGET} target. Run \`rustup target add ${TARGET}\`, ` +
      "or install a tarball made by `npm pack`, which needs no Rust.",
  );
const types = readdirSync(src).filter((file) => /(types|results)\.d\.ts$/.test(file));
buildEntry(rust, {
  features: "full",
  profile: "wasm",
  linking: [],
  files: ["index.js", "workerd.js", ...types],
  directory: dist,
});
buildEntry(rust, {
  features: "",
  profile: "wasm-small",
  // The linker optimises a second time, and only then are the panics' messages seen to be unused.
  linking: ["-Clinker-plugin-lto"],
  files: ["core.js", "core-workerd.js"],
  directory: join(dist, "core"),
});
if (!writeCommonJs(root, dist, ["index.js", "core/core.js"], types)) fail("esbuild could not write the CommonJS entries");
