// The peers are bundled, and shardroute is served as it ships.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";

import { buildSync } from "esbuild";

import { launchChromium } from "../../js/test/browsers.js";

const [bundle] = buildSync({
  absWorkingDir: import.meta.dirname,
  entryPoints: ["matrix.js"],
  bundle: true,
  format: "esm",
  write: false,
  external: ["../../js/*"],
  alias: { crypto: "./browser-crypto.js" },
}).outputFiles;

const pages = { "/": "<!doctype html>", "/matrix.js": bundle.text };
const server = createServer(async (request, response) => {
  const { pathname } = new URL(request.url, "http://127.0.0.1");
  const body = pages[pathname] ?? (await readFile(join(import.meta.dirname, "../..", pathname)).catch(() => null));
  response.writeHead(body === null ? 404 : 200, {
    "content-type": pathname === "/" ? "text/html" : "text/javascript",
    // An isolated page's clock has steps of 5 µs, not 100.
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-embedder-policy": "require-corp",
  });
  response.end(body);
});
await once(server.listen(0, "127.0.0.1"), "listening");
const browser = await launchChromium();

/** Each page has a cache of its own. */
async function openPage() {
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  return page;
}

/** @param {string} file */
async function timeImport(file) {
  const page = await openPage();
  const milliseconds = await page.evaluate(async (path) => {
    const start = performance.now();
    await import(path);
    return performance.now() - start;
  }, `/js/dist/${file}`);
  await page.close();
  return milliseconds;
}

try {
  const page = await openPage();
  const devtools = await page.context().newCDPSession(page);
  const host = {
    print: console.log,
    readKeys: (workload) => readFile(join(process.argv[2], `${workload}.txt`), "utf8"),
    async heapUsed() {
      await devtools.send("HeapProfiler.collectGarbage");
      return (await devtools.send("Runtime.getHeapUsage")).usedSize;
    },
    async timeImports() {
      const rows = [];
      for (const [entry, file] of Object.entries({ shardroute: "index.js", "shardroute/core": "core/core.js" })) {
        let fastest = Infinity;
        for (let run = 0; run < 3; run++) fastest = Math.min(fastest, await timeImport(file));
        rows.push({ job: `import ${entry}`, ours: fastest * 1e6 });
      }
      return rows;
    },
  };
  for (const [name, call] of Object.entries(host)) await page.exposeFunction(`host_${name}`, call);
  await page.evaluate(
    async ([names, full]) => {
      if (!crossOriginIsolated) throw new Error("the page is not isolated, so its clock is too coarse");
      const calls = Object.fromEntries(names.map((name) => [name, globalThis[`host_${name}`]]));
      await (await import("/matrix.js")).runMatrix({ name: "Chromium", full, clockStep: 0.005, ...calls });
    },
    [Object.keys(host), process.env.BENCH_FULL === "1"],
  );
} finally {
  await browser.close();
  server.close();
}
