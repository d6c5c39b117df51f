import { readFile } from "node:fs/promises";
import { join } from "node:path";

import { runMatrix } from "./matrix.js";
import { timeImports } from "./start-up.js";

await runMatrix({
  name: "Node",
  full: process.env.BENCH_FULL === "1",
  clockStep: 0,
  print: console.log,
  readKeys: (workload) => readFile(join(process.argv[2], `${workload}.txt`), "utf8"),
  async heapUsed() {
    globalThis.gc();
    return process.memoryUsage().heapUsed;
  },
  timeImports,
});
