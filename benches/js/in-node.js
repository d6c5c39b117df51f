import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";

import { runMatrix } from "./matrix.js";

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
  async timeImport(file) {
    const url = JSON.stringify(new URL(`../../js/dist/${file.replace(".js", "-node.js")}`, import.meta.url));
    const script = `const start = performance.now(); await import(${url}); console.log(performance.now() - start);`;
    return Number(execFileSync(process.execPath, ["--input-type=module", "--eval", script]));
  },
});
