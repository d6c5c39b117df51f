import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";

import { chromium } from "playwright-core";

export function launchChromium() {
  const paths = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    process.env.PATH.split(delimiter).map((directory) => join(directory, name)),
  );
  const executablePath = paths.find((path) => existsSync(path)) ?? assert.fail("these tests need chromium on PATH");
  return chromium.launch({ executablePath });
}

/** Serves a folder on loopback until the test ends, and gives its URL, at which there is an empty page. */
export async function serve(t, folder) {
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://127.0.0.1");
    const body = pathname === "/" ? "<!doctype html>" : await readFile(join(folder, pathname)).catch(() => null);
    response.writeHead(body === null ? 404 : 200, {
      "content-type": /\.m?js$/.test(pathname) ? "text/javascript" : "text/html",
      // The policy that the manual asks for.
      "content-security-policy": "script-src 'self' 'wasm-unsafe-eval'",
    });
    response.end(body);
  }).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}
