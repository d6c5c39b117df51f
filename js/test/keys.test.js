import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import { crc32 } from "node:zlib";

import { Router, slot, slotMany } from "shardroute";

import { failure, modulo } from "./support.js";

// CRC-32 modulo a prime sees every byte, and Node can work it out without us.
const NODES = 251;
const router = new Router(modulo(NODES));

function assertHashedAsNodeEncodes(keys) {
  const expected = keys.map((key) => crc32(Buffer.from(key)) % NODES);
  const indexOf = (key) => router.route(key).index;
  assert.deepEqual(keys.map(indexOf), expected);
  assert.deepEqual([...router.routeIndexes(keys)], expected);
  const slots = keys.map((key) => slot(Buffer.from(key)));
  assert.deepEqual(keys.map(slot), slots);
  assert.deepEqual(slotMany(keys), slots);
}

test("text is hashed as UTF-8, at every length around the glue's thresholds", () => {
  const lengths = [...Array(40).keys(), ...[8192, 16384, 24576, 49152].flatMap((length) => [length, length + 1])];
  const units = ["a", "\0", "\x7f", "\x80", "é", "Ā", "用", "😀"];
  const texts = units.flatMap((unit) => lengths.map((length) => unit.repeat(length)));
  assertHashedAsNodeEncodes(texts);
  assertHashedAsNodeEncodes(texts.map((text) => Buffer.from(text)));
  assertHashedAsNodeEncodes(texts.flatMap((text) => [text, Buffer.from(text), `${text}x`]));
});

test("one character past ASCII is noticed wherever it stands", () => {
  for (let length = 1; length < 40; length++) {
    const ascii = Array.from({ length }, (_, i) => String.fromCharCode(48 + i));
    assertHashedAsNodeEncodes([ascii, ...ascii.map((_, i) => ascii.with(i, "Ł"))].map((units) => units.join("")));
  }
});

test("a lone surrogate is U+FFFD, even beside its other half in the next key", () => {
  assert.equal(slot("a\ud83d"), slot("a\ufffd"));
  assertHashedAsNodeEncodes(["a\ud83d", "\ude00b", "\ud83d", "", "\ude00", "😀", "\ude00\ud83d", "é"]);
});

test("every UTF-16 unit, and the ends of each plane, are encoded as Node encodes them", () => {
  const planes = Array.from({ length: 16 }, (_, i) => [0x10000 * (i + 1), 0x10000 * (i + 2) - 1]);
  const characters = [...Array(0x10000).keys(), ...planes.flat()].map((code) => String.fromCodePoint(code));
  assertHashedAsNodeEncodes(characters.map((character) => `é${character}x${character}`));
  assertHashedAsNodeEncodes(["ascii", "a\ud83d", "\ude00b", "é"]);
});

test("lists of any length keep their order", () => {
  for (const length of [0, 1, 1023, 1024, 1025, 5000]) {
    assertHashedAsNodeEncodes(Array.from({ length }, (_, i) => `user:${i}`));
    assertHashedAsNodeEncodes(Array.from({ length }, (_, i) => `${i % 7 ? "user" : "用户"}:${i}`.repeat(i % 9)));
  }
});

test("bytes may be a view, shared, or from another realm", () => {
  const shared = new Uint8Array(new SharedArrayBuffer(3));
  shared.set(Buffer.from("foo"));
  const keys = [Buffer.from("[foo]").subarray(1, 4), shared, runInNewContext("new Uint8Array([102, 111, 111])")];
  assert.deepEqual([...keys.map(slot), ...slotMany(keys)], Array(6).fill(12182));
});

test("keys may come from any iterable, even one that routes keys itself", () => {
  function* keys() {
    yield "foo";
    yield `{foo}${slot("bar")}`;
  }
  assert.deepEqual(slotMany(keys()), [12182, 12182]);
  assert.deepEqual(slotMany(new Set(["foo"])), [12182]);
});

test("a key of another type is a TypeError that says where", () => {
  const others = [5, 5n, null, undefined, true, {}, ["a"], Symbol(), new Uint16Array(1), new ArrayBuffer(1)];
  for (const key of others) {
    for (const call of [() => slot(key), () => router.route(key), () => router.explain(key)]) {
      assert.throws(call, /^TypeError: key: got .+, expected a string or Uint8Array$/);
    }
    assert.throws(() => slotMany(["a", key]), /^TypeError: keys\[1\]: got /);
    assert.throws(() => router.routeMany([Buffer.from("a"), "b", key]), /^TypeError: keys\[2\]: got /);
  }
  assert.equal(slot("foo"), 12182);
});

test("one key where a list belongs is a TypeError", () => {
  for (const keys of ["foo", "", Buffer.from("foo"), 5, undefined, { length: 1 }]) {
    for (const call of [() => slotMany(keys), () => router.routeMany(keys), () => router.routeIndexes(keys)]) {
      assert.throws(call, /^TypeError: keys: got /);
    }
  }
});

test("keys work up to 512 MiB, and short ones still work once memory has grown", () => {
  const past = Buffer.alloc(512 * 2 ** 20 + 1);
  past.write("{foo}", past.length - 5);
  assert.deepEqual(slotMany(["bar", past.subarray(1), "foo"]), [5061, 12182, 12182]);
  assert.throws(() => slot(past), failure("limit", /^key: .*512 MiB/));
  assert.throws(() => router.explain(past), failure("limit"));
  assertHashedAsNodeEncodes(["foo", Buffer.from("bar"), "é".repeat(1_000_000)]);
});
