// Writes keys into the module's buffer (bindings/wasm/src/keys.rs). Moving a key costs more than hashing it, so
// the choices here are those that benches/js/run found fastest.

/** @import { Key } from "./types.js" */

import { block_free, block_new, buffer_layout } from "./bindings.js";
import { ShardrouteError } from "./errors.js";
import { guarded, wasm } from "./module.js";
import { isBytes, wrongType } from "./values.js";

const [BYTES_AT, SPANS_AT, ANSWERS_AT, CAPACITY, MOST_KEYS] = buffer_layout();
// A UTF-16 unit takes up to three bytes.
const TEXT_CAPACITY = Math.floor(CAPACITY / 3);
// Up to this length, a loop is faster than a call into the engine.
const SHORT_TEXT = 32;
const LONGEST_KEY = 512 * 2 ** 20;
const KEY_TYPES = "a string or Uint8Array";

const encoder = new TextEncoder();

function createViews() {
  const { buffer } = wasm.memory;
  return {
    bytes: new Uint8Array(buffer, BYTES_AT, CAPACITY),
    spans: new Uint32Array(buffer, SPANS_AT, 2 * MOST_KEYS),
    slots: new Uint16Array(buffer, ANSWERS_AT, MOST_KEYS),
    indexes: new Int32Array(buffer, ANSWERS_AT, MOST_KEYS),
  };
}

let current = createViews();

/** Views of the buffer, good until the module next allocates: growing its memory empties them. */
export function views() {
  if (current.bytes.length === 0) current = createViews();
  return current;
}

/**
 * Writes a key at the start of the buffer and returns its length in bytes, or -1 if it has to go as a batch.
 * @param {Key} key
 */
export function writeKey(key) {
  if (typeof key !== "string") return writeBytes(key);
  const { bytes } = views();
  const { length } = key;
  if (length <= SHORT_TEXT) {
    let seen = 0;
    for (let i = 0; i < length; i++) {
      const unit = key.charCodeAt(i);
      bytes[i] = unit;
      seen |= unit;
    }
    if (seen < 0x80) return length;
  }
  return length <= TEXT_CAPACITY ? encoder.encodeInto(key, bytes).written : -1;
}

/** @param {unknown} key */
function writeBytes(key) {
  if (!isBytes(key)) throw wrongType("key", key, KEY_TYPES);
  if (key.length > CAPACITY) return -1;
  views().bytes.set(key);
  return key.length;
}

/**
 * A key that `writeKey` had no room for, as a list of one.
 * @param {Key} key
 */
export function asBatch(key) {
  return [toBytes("key", key, LONGEST_KEY)];
}

/**
 * Writes the keys batch by batch, and calls `visit` while each batch is in the buffer.
 * @param {readonly Key[]} keys
 * @param {(count: number, first: number) => void} visit
 */
export function forEachBatch(keys, visit) {
  for (let first = 0; first < keys.length; ) {
    const end = Math.min(keys.length, first + MOST_KEYS);
    const count = typeof keys[first] === "string" ? writeTexts(keys, first, end) : writeByteArrays(keys, first, end);
    if (count > 0) visit(count, first);
    else visitLongKey(toBytes(`keys[${first}]`, keys[first], LONGEST_KEY), first, visit);
    first += Math.max(count, 1);
  }
}

/**
 * Writes as many strings as fit, joined so that one call encodes them all, and returns how many.
 * @param {readonly Key[]} keys
 * @param {number} first
 * @param {number} end
 */
function writeTexts(keys, first, end) {
  const { bytes, spans } = views();
  let text = "";
  let used = 0;
  let count = 0;
  for (; first + count < end; count++) {
    const key = keys[first + count];
    if (typeof key !== "string" || used + key.length > TEXT_CAPACITY) break;
    spans[2 * count] = BYTES_AT + used;
    spans[2 * count + 1] = key.length;
    used += key.length;
    text += key;
  }
  const { written } = encoder.encodeInto(text, bytes);
  if (written === used || wasm.measure_utf8(written, count)) return count;
  // Joining made a pair of two lone surrogates, each of which has to be U+FFFD.
  const repaired = keys.slice(first, first + count).map((key) => String(key).toWellFormed());
  return writeTexts(repaired, 0, count);
}

/**
 * Writes as many byte arrays as fit, and returns how many.
 * @param {readonly Key[]} keys
 * @param {number} first
 * @param {number} end
 */
function writeByteArrays(keys, first, end) {
  const { bytes, spans } = views();
  let used = 0;
  let count = 0;
  for (; first + count < end; count++) {
    const key = keys[first + count];
    if (!isBytes(key) || used + key.length > CAPACITY) break;
    spans[2 * count] = BYTES_AT + used;
    spans[2 * count + 1] = key.length;
    bytes.set(key, used);
    used += key.length;
  }
  return count;
}

/**
 * Makes a batch of one key that does not fit in the buffer.
 * @param {Uint8Array} key
 * @param {number} position
 * @param {(count: number, first: number) => void} visit
 */
function visitLongKey(key, position, visit) {
  const { length } = key;
  const block = guarded(() => block_new(length));
  try {
    new Uint8Array(wasm.memory.buffer, block, length).set(key);
    views().spans.set([block, length]);
    visit(1, position);
  } finally {
    block_free(block, length);
  }
}

/**
 * A string's UTF-8, or a byte array as it is.
 * @param {string} where
 * @param {unknown} value
 * @param {number} limit in bytes
 */
export function toBytes(where, value, limit) {
  if (typeof value !== "string" && !isBytes(value)) throw wrongType(where, value, KEY_TYPES);
  const bytes = typeof value === "string" && value.length <= limit ? encoder.encode(value) : value;
  if (typeof bytes !== "string" && bytes.length <= limit) return bytes;
  const found = `${bytes.length} ${typeof bytes === "string" ? "characters" : "bytes"}`;
  throw new ShardrouteError("limit", `${where}: got ${found}, expected at most ${limit / 2 ** 20} MiB`);
}
