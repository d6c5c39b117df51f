// What a user would write where no library does the job: a hash from npm if there is one, and the obvious search.

import { sha1 } from "@noble/hashes/legacy.js";
import CRC32 from "crc-32";
import { md5 } from "js-md5";

const encoder = new TextEncoder();
const scratch = new Uint8Array(1024);
const [signedBytes, words] = [new Int8Array(scratch.buffer), new DataView(scratch.buffer)];
const encode = (key) => encoder.encodeInto(key, scratch).written;

export const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

export function tag(key) {
  const open = key.indexOf("{");
  const close = open < 0 ? -1 : key.indexOf("}", open);
  return close > open + 1 ? key.slice(open + 1, close) : key;
}

/** The place of the first number that is at least `position`. */
export function search(sorted, position) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < position) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Of two nodes that share a point, the first keeps it, unless `lastWins`. */
export function ring(addrs, pointsOf, lastWins = false) {
  const owned = addrs.flatMap((addr, node) => pointsOf(addr, node).map((point) => [point, addr]));
  const ownerOf = new Map(lastWins ? owned : owned.toReversed());
  const points = Float64Array.from(ownerOf.keys()).toSorted();
  const owners = Array.from(points, (point) => ownerOf.get(point));
  return {
    atOrAbove: (position) => owners[search(points, position) % points.length],
    atOrBelow: (position) => owners.at(search(points, position + 1) - 1),
  };
}

/** The address with the highest score. */
export function highest(addrs, score) {
  let [best, most] = [0, -1];
  for (let node = 0; node < addrs.length; node++) {
    const next = score(node);
    if (next > most) [best, most] = [node, next];
  }
  return addrs[best];
}

const wordAt = (bytes, at) => (bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24)) >>> 0;
const bigEndian = (bytes, count) => bytes.slice(0, count).reduce((sum, byte) => sum * 256 + byte, 0);
const digest = (text) => md5.create().update(text).array();

export const crc32 = (key) => CRC32.str(key) >>> 0;
export const md5Word = (key) => wordAt(digest(key), 0);
export const md5Wide = (key) => bigEndian(digest(key), 8);
export const sha1Word = (key) => bigEndian(sha1(scratch.subarray(0, encode(key))), 4);

export function ketamaPoints(label, digests) {
  return times(digests, (i) => digest(`${label}-${i}`)).flatMap((bytes) => times(4, (i) => wordAt(bytes, 4 * i)));
}

export function nginxPoints(addr) {
  const label = CRC32.str(addr.replace(":", "\0"));
  let point = 0;
  return times(160, () => (point = CRC32.buf([point, point >> 8, point >> 16, point >> 24], label) >>> 0));
}

/** twemproxy's `fnv1a_64`, which keeps 32 bits. */
export function fnv1a(key) {
  let hash = 0x84222325;
  for (let i = 0, length = encode(key); i < length; i++) hash = Math.imul(hash ^ signedBytes[i], 0x1b3);
  return hash >>> 0;
}

export function oneAtATime(key) {
  let hash = 0;
  for (let i = 0, length = encode(key); i < length; i++) {
    hash = Math.imul(hash + signedBytes[i], 1025);
    hash ^= hash >>> 6;
  }
  hash = Math.imul(hash, 9);
  return Math.imul(hash ^ (hash >>> 11), 32769) >>> 0;
}

/** Jedis's hash, rounded to a double. */
export function murmur64a(key) {
  const multiply = (value) => BigInt.asUintN(64, value * 0xc6a4a7935bd1e995n);
  const fold = (value) => value ^ (value >> 47n);
  const length = encode(key);
  const whole = length & ~7;
  let hash = 0x1234abcdn ^ multiply(BigInt(length));
  for (let i = 0; i < whole; i += 8) hash = multiply(hash ^ multiply(fold(multiply(words.getBigUint64(i, true)))));
  if (whole < length) hash = multiply(hash ^ BigInt.asUintN(8 * (length - whole), words.getBigUint64(whole, true)));
  return Number(fold(multiply(fold(hash))));
}

/** go-rendezvous's score. */
export function xorshift(value) {
  value ^= value >> 12n;
  value ^= BigInt.asUintN(64, value << 25n);
  return BigInt.asUintN(64, (value ^ (value >> 27n)) * 0x2545f4914f6cdd1dn);
}

export const halves = (value) => [Number(BigInt.asIntN(32, value)), Number(BigInt.asIntN(32, value >> 32n))];

/** The draw of docs/rendezvous.md, which alone decides among equal weights. */
export function draw(low, high) {
  const a = Math.imul(low, 0x9e3779b1);
  const b = Math.imul((a ^ (a >>> 16)) + high, 0x85ebca6b);
  return Math.imul(b ^ (b >>> 15), 0xc2b2ae35) >>> 0;
}
