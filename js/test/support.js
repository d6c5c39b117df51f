import { readFileSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";

export const root = resolve(import.meta.dirname, "../..");
export const sample = (path) => join(root, "tests/samples", path);
export const readVector = (path) => readFileSync(join(root, "tests/vectors", path), "utf8");
export const vectorFiles = readdirSync(join(root, "tests/vectors")).filter((file) => file.endsWith(".json"));

export const addresses = (count) => Array.from({ length: count }, (_, i) => `10.0.0.${i + 1}:6379`);
export const modulo = (count) => ({ scheme: "modulo", hash: "crc32", nodes: addresses(count) });
export const ketama = (count) => ({
  scheme: "libketama",
  nodes: addresses(count).map((addr) => ({ addr, weight: 1 })),
});

/** What `assert.throws` expects of a ShardrouteError. */
export const failure = (code, message = /./) => ({ name: "ShardrouteError", code, message });
