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

export const example = (path) => join(root, "examples", path);

/** Three masters with the slots that redis-cli gives them. The first has two replicas, and the second one. */
export const cluster = {
  scheme: "redis-cluster",
  nodes: [
    { addr: "a:1", slots: [[0, 5460]], replicas: ["a:2", "a:3"] },
    { addr: "b:1", slots: [[5461, 10922]], replicas: ["b:2"] },
    { addr: "c:1", slots: [[10923, 16383]] },
  ],
};
