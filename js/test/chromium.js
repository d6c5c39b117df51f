import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium } from "playwright-core";

export function launchChromium() {
  const paths = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    process.env.PATH.split(delimiter).map((directory) => join(directory, name)),
  );
  const executablePath = paths.find((path) => existsSync(path)) ?? assert.fail("these tests need chromium on PATH");
  return chromium.launch({ executablePath });
}
