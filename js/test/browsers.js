import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";

import { chromium, firefox } from "playwright-core";

function findProgram(...names) {
  const paths = names.flatMap((name) => process.env.PATH.split(delimiter).map((directory) => join(directory, name)));
  return paths.find((path) => existsSync(path)) ?? assert.fail(`these tests need ${names[0]} on PATH`);
}

export function launchChromium(options) {
  return chromium.launch({ ...options, executablePath: findProgram("chromium", "chromium-browser", "google-chrome") });
}

/** Stock Firefox, over WebDriver BiDi. From 1.65 on, Playwright sends a command that Firefox ESR 153 does not have. */
export function launchFirefox(options) {
  return firefox.launch({ ...options, channel: "moz-firefox", executablePath: findProgram("firefox-esr", "firefox") });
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

/** The words on the paper, if the page were printed. */
export async function printedText(page) {
  return execFileSync("pdftotext", ["-layout", "-", "-"], { input: await page.pdf(), encoding: "utf8" });
}
