import assert from "node:assert/strict";
import { test } from "node:test";

import * as shardroute from "shardroute";

import { readVector, vectorFiles } from "./support.js";
import { playVectors } from "./vectors.js";

for (const file of vectorFiles) {
  test(`answers match ${file}`, async () => {
    assert.ok((await playVectors(shardroute, readVector, file)) > 0);
  });
}

test("the runner fails on a wrong answer, and on a case that it does not understand", async () => {
  const [vector] = JSON.parse(readVector("redis-cluster.json")).cases;
  const play = (change) => {
    const changed = JSON.stringify({ cases: [{ ...vector, ...change }] });
    return playVectors(shardroute, (path) => (path === "changed" ? changed : readVector(path)), "changed");
  };
  await assert.rejects(play({ slots: vector.slots.with(7, -1) }), /key 7 gave/);
  await assert.rejects(play({ candidates: [] }), /does not understand candidates/);
});
