// Builds the package in js/dist. It uses no npm package, so that `npm pack` works on a fresh clone.

import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";

import { TARGET, findWasmRust } from "./toolchain.js";

const root = resolve(import.meta.dirname, "..");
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
 * Writes an entry point: the module built with these cargo features, and beside it a copy of the glue. A copy binds
 * the glue to its module through plain imports, which the hot calls need in order to be inlined.
 * @param {NodeJS.ProcessEnv} wasmRust
 * @param {string} features
 * @param {string} directory
 */
function buildEntry(wasmRust, features, directory) {
  const flags = [
    "-Ctarget-feature=+simd128",
    "-Clink-arg=--export=__stack_pointer",
    // Panic messages would otherwise publish the builder's paths.
    `--remap-path-prefix=${homedir()}=home`,
    `--remap-path-prefix=${root}=.`,
    `--remap-path-prefix=${process.env.CARGO_HOME ?? join(homedir(), ".cargo")}=cargo`,
  ];
  const what = ["--package=shardroute-wasm", "--no-default-features", `--features=${features}`];
  const how = ["--profile=wasm", `--target=${TARGET}`, `--target-dir=${targetDir}`];
  cargo({ ...wasmRust, CARGO_ENCODED_RUSTFLAGS: flags.join("\x1f") }, "build", "--locked", ...what, ...how);

  rmSync(directory, { recursive: true, force: true });
  const native = { ...process.env, PATH: process.env.PATH + delimiter + wasmRust.PATH };
  const module = join(targetDir, TARGET, "wasm/shardroute_wasm.wasm");
  cargo(native, "run", "--locked", "--package=xtask", "--", module, directory);

  cpSync(join(root, "js/src"), directory, { recursive: true });
  const base64 = readFileSync(join(directory, "bindings_bg.wasm"), "base64");
  writeFileSync(join(directory, "embedded.js"), `export default "${base64}";\n`);
}

const rust =
  findWasmRust(root) ??
  fail(
    `building the package needs Rust with the ${TARGET} target. Run \`rustup target add ${TARGET}\`, ` +
      "or install a tarball made by `npm pack`, which needs no Rust.",
  );
buildEntry(rust, "full", dist);
