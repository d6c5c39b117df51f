// Finds a Rust that can build for WebAssembly.

import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";

export const TARGET = "wasm32-unknown-unknown";

// rustup waits for ever when it cannot reach its server.
const RUSTUP_SECONDS = 60;

/** @param {NodeJS.ProcessEnv} env */
function hasTarget(env) {
  // This succeeds even when the target is missing, so look for the library itself.
  const { status, stdout } = spawnSync("rustc", ["--print", "target-libdir", "--target", TARGET], { env });
  const directory = String(stdout).trim();
  return status === 0 && existsSync(directory) && readdirSync(directory).some((file) => file.startsWith("libcore-"));
}

/**
 * Runs an installer, if this machine has it, and tells whether it succeeded.
 * @param {string} notice
 * @param {string} program
 * @param {string[]} args
 * @param {number} [timeout]
 */
function install(notice, program, args, timeout) {
  if (spawnSync(program, ["--version"]).error) return false;
  console.error(`shardroute: ${notice}`);
  return spawnSync(program, args, { stdio: ["ignore", 2, 2], timeout }).status === 0;
}

/**
 * The environment in which `cargo` builds for WebAssembly, or null if there is none to be had.
 * @param {string} root
 * @returns {NodeJS.ProcessEnv | null}
 */
export function findWasmRust(root) {
  const prefix = join(root, ".toolchain");
  const local = { ...process.env, PATH: join(prefix, "bin") + delimiter + process.env.PATH };
  if (hasTarget(process.env)) return process.env;
  if (hasTarget(local)) return local;

  const adding = `adding Rust's ${TARGET} target with rustup (for up to ${RUSTUP_SECONDS} s)`;
  if (install(adding, "rustup", ["target", "add", TARGET], RUSTUP_SECONDS * 1000) && hasTarget(process.env)) {
    return process.env;
  }

  // npm also runs the build when someone installs from git, and they have not asked for a 2 GB compiler.
  if (process.env.npm_command !== "pack") return null;
  const creating = `installing a Rust for WebAssembly in ${prefix} with micromamba (about 2 GB)`;
  const create = ["create", "--yes", "--quiet", "--prefix", prefix, "--file", join(root, "environment.yml")];
  return install(creating, "micromamba", create) && hasTarget(local) ? local : null;
}
