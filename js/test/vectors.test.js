import assert from "node:assert/strict";
import { test } from "node:test";

import * as shardroute from "shardroute";
import * as core from "shardroute/core";

import { readVector, vectorFiles } from "./support.js";
import { playVectors } from "./vectors.js";

for (const file of vectorFiles) {
  test(`answers match ${file}`, async () => {
    for (const entry of [shardroute, core]) assert.ok((await playVectors(entry, readVector, file)) > 0);
  });
}

test("the runner fails on a wrong answer, and on a case that it does not understand", async () => {
  const file = "redis-cluster.json";
  const [vector] = JSON.parse(readVector(file)).cases;
  const play = (change) => {
    const changed = JSON.stringify({ cases: [{ ...vector, ...change }] });
    return playVectors(shardroute, (path) => (path === file ? changed : readVector(path)), file);
  };
  await assert.rejects(play({ slots: vector.slots.with(7, -1) }), /key 7 gave/);
  await assert.rejects(play({ candidates: [] }), /does not understand candidates/);
});
