// Reads each [kind, path] on standard input in every way that the package can, and prints the results or errors.

import { readFileSync } from "node:fs";

import { Router, analyze, identify, readPlan } from "../../dist/index.js";

const pool = Router.load(process.argv[2]);
const READERS = {
  topology: [(path) => Router.load(path), (path) => Router.parse(readFileSync(path))],
  workload: [(path) => analyze(pool, readFileSync(path))],
  observed: [(path) => identify(readFileSync(path, "utf8"))],
  plan: [(path) => readPlan(readFileSync(path, "utf8"))],
};

function attempt(read, path) {
  try {
    return { result: read(path) };
  } catch (error) {
    if (error.name !== "ShardrouteError") throw error;
    return { error: error.message };
  }
}

const files = JSON.parse(readFileSync(0, "utf8"));
console.log(JSON.stringify(files.map(([kind, path]) => (READERS[kind] ?? []).map((read) => attempt(read, path)))));
