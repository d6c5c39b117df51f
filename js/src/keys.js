// Writes keys into the module's buffer (bindings/wasm/src/keys.rs). Moving a key costs more than hashing it, so
// the choices here are those that benches/js/run found fastest.

/** @import { Key } from "./types.js" */

import { block_free, block_new } from "./bindings.js";
import { tooLong } from "./errors.js";
import { guarded, views as importedViews, wasm } from "./module.js";
import { isBytes, wrongType } from "./values.js";

// V8 treats a local `const` as a constant, but not an import.
const views = importedViews;
const encoder = new TextEncoder();

const BYTES_ADDRESS = views.bytes.byteOffset;
const CAPACITY = views.bytes.length;
const MAX_KEYS = views.indexes.length;
// A UTF-16 unit takes up to three bytes.
const TEXT_CAPACITY = Math.floor(CAPACITY / 3);
// Up to this length, a loop is faster than a call into the engine. In Chromium that call costs four times Node's.
const SHORT_TEXT = globalThis.process?.versions?.node ? 28 : 256;
// The same, where that call also needs a new view.
const SHORT_ARGUMENT = Math.max(SHORT_TEXT, 64);
export const MAX_KEY_BYTES = 512 * 2 ** 20;
export const KEY_TYPES = "a string or Uint8Array";

/**
 * Writes a key at the start of the buffer and returns its length in bytes, or -1 if it has to go as a batch.
 * @param {Key} key
 */
export function writeKey(key) {
  if (typeof key !== "string") return writeBytes(key);
  const { length } = key;
  if (length <= SHORT_TEXT) return writeAscii(key, 0) ? length : writeUtf8(key, 0);
  return length <= TEXT_CAPACITY ? encoder.encodeInto(key, views.bytes).written : -1;
}

/**
 * Copies text four characters at a time, unless it is shorter than that or turns out not to be ASCII.
 * @param {string} text
 * @param {number} offset
 */
function writeAscii(text, offset) {
  if (text.length < 4) return false;
  // The last word overlaps the one before, which leaves no tail.
  const last = text.length - 4;
  for (let i = 0; ; i = Math.min(i + 4, last)) {
    const a = text.charCodeAt(i);
    const b = text.charCodeAt(i + 1);
    const c = text.charCodeAt(i + 2);
    const d = text.charCodeAt(i + 3);
    if ((a | b | c | d) >= 0x80) return false;
    views.data.setInt32(offset + i, a | (b << 8) | (c << 16) | (d << 24), true);
    if (i === last) return true;
  }
}

/**
 * Does what `encodeInto` does, without the cost of calling it, and returns how many bytes it wrote.
 * @param {string} text
 * @param {number} offset with room for three bytes a unit
 */
function writeUtf8(text, offset) {
  const { bytes } = views;
  let end = offset;
  for (let i = 0; i < text.length; i++) {
    let code = text.charCodeAt(i);
    if (code < 0x80) {
      bytes[end++] = code;
      continue;
    }
    if ((code & 0xf800) === 0xd800) {
      code = /** @type {number} */ (text.codePointAt(i));
      if (code > 0xffff) i++;
      else code = 0xfffd;
    }
    if (code < 0x800) bytes[end++] = 0xc0 | (code >> 6);
    else {
      if (code < 0x10000) bytes[end++] = 0xe0 | (code >> 12);
      else {
        bytes[end++] = 0xf0 | (code >> 18);
        bytes[end++] = 0x80 | ((code >> 12) & 0x3f);
      }
      bytes[end++] = 0x80 | ((code >> 6) & 0x3f);
    }
    bytes[end++] = 0x80 | (code & 0x3f);
  }
  return end - offset;
}

/**
 * Writes a few keys as one batch, unless they do not fit.
 * @param {readonly Key[]} keys in an array of our own, which has no getters
 */
export function writeOneBatch(keys) {
  if (keys.length > MAX_KEYS) return false;
  const { bytes, spans } = views;
  let used = 0;
  for (let i = 0; i < keys.length; i++) {
    const key = keys[i];
    let { length } = key;
    if (used + (typeof key === "string" ? 3 * length : length) > CAPACITY) return false;
    if (typeof key !== "string") bytes.set(key, used);
    else if (length > SHORT_ARGUMENT) length = encoder.encodeInto(key, bytes.subarray(used)).written;
    else if (!writeAscii(key, used)) length = writeUtf8(key, used);
    spans[2 * i] = BYTES_ADDRESS + used;
    spans[2 * i + 1] = length;
    used += length;
  }
  return true;
}

/** @param {unknown} key */
function writeBytes(key) {
  if (!isBytes(key)) throw wrongType("key", key, KEY_TYPES);
  const { length } = key;
  if (length > CAPACITY) return -1;
  views.bytes.set(key);
  return length;
}

/**
 * A key that `writeKey` had no room for, as a list of one.
 * @param {Key} key
 */
export function asBatch(key) {
  return [toBytes("key", key, MAX_KEY_BYTES)];
}

/**
 * Writes the keys batch by batch, and calls `visit` while each batch is in the buffer.
 *
 * Reading an item can run a getter that uses the buffer too, so all of a batch is read before any of it is written.
 * @param {readonly Key[]} keys
 * @param {(count: number, first: number) => void} visit
 */
export function forEachBatch(keys, visit, length = keys.length) {
  for (let first = 0; first < length; ) {
    const end = Math.min(length, first + MAX_KEYS);
    const key = keys[first];
    let write = writeByteArrays;
    if (typeof key === "string") write = isShortNonAscii(key) ? writeEachText : writeTexts;
    const count = write(keys, first, end);
    if (count > 0) visit(count, first);
    else visitLongKey(toBytes(`keys[${first}]`, key, MAX_KEY_BYTES), first, visit);
    first += Math.max(count, 1);
  }
}

/**
 * Whether a batch that starts with this key is likely to be quicker key by key, since engines are slow to encode
 * text that is not ASCII.
 * @param {string} key
 */
function isShortNonAscii(key) {
  return key.length <= SHORT_TEXT && !writeAscii(key, 0) && writeUtf8(key, 0) > key.length;
}

/**
 * Writes as many strings as fit, one by one, and returns how many.
 * @param {readonly Key[]} keys
 * @param {number} first
 * @param {number} end
 */
function writeEachText(keys, first, end) {
  const texts = [];
  let room = TEXT_CAPACITY;
  for (let i = first; i < end; i++) {
    const key = keys[i];
    if (typeof key !== "string" || key.length > room) break;
    texts.push(key);
    room -= key.length;
  }
  const { spans } = views;
  let used = 0;
  for (let i = 0; i < texts.length; i++) {
    const length = writeUtf8(texts[i], used);
    spans[2 * i] = BYTES_ADDRESS + used;
    spans[2 * i + 1] = length;
    used += length;
  }
  return texts.length;
}

/**
 * Where a batch is gathered. A call that is made meanwhile finds the pool empty, and makes its own.
 * @type {{ bytes: Uint8Array, lengths: Uint32Array }[]}
 */
const stagingPool = [];

function takeStagingBuffer() {
  return stagingPool.pop() ?? { bytes: new Uint8Array(CAPACITY), lengths: new Uint32Array(MAX_KEYS) };
}

/**
 * Says where keys lie that are end to end in the buffer.
 * @param {Uint32Array} lengths
 * @param {number} count
 */
function writeSpans(lengths, count) {
  const { spans } = views;
  let address = BYTES_ADDRESS;
  for (let i = 0; i < count; i++) {
    const length = lengths[i];
    spans[2 * i] = address;
    spans[2 * i + 1] = length;
    address += length;
  }
}

/**
 * Writes as many strings as fit, joined so that one call encodes them all, and returns how many.
 * @param {readonly Key[]} keys
 * @param {number} first
 * @param {number} end
 */
function writeTexts(keys, first, end) {
  const staging = takeStagingBuffer();
  const { lengths } = staging;
  let text = "";
  let used = 0;
  let count = 0;
  for (; first + count < end; count++) {
    const key = keys[first + count];
    if (typeof key !== "string" || used + key.length > TEXT_CAPACITY) break;
    lengths[count] = key.length;
    used += key.length;
    text += key;
  }
  writeSpans(lengths, count);
  stagingPool.push(staging);
  const { written } = encoder.encodeInto(text, views.bytes);
  // Joining may have made a pair of two lone surrogates, each of which has to be U+FFFD.
  return written === used || wasm.measure_utf8(written, count) ? count : writeEachText(keys, first, end);
}

/**
 * Writes as many byte arrays as fit, and returns how many.
 * @param {readonly Key[]} keys
 * @param {number} first
 * @param {number} end
 */
function writeByteArrays(keys, first, end) {
  const staging = takeStagingBuffer();
  const { bytes, lengths } = staging;
  let used = 0;
  let count = 0;
  for (; first + count < end; count++) {
    const key = keys[first + count];
    if (!isBytes(key) || used + key.length > CAPACITY) break;
    bytes.set(key, used);
    lengths[count] = key.length;
    used += key.length;
  }
  views.bytes.set(bytes.subarray(0, used));
  writeSpans(lengths, count);
  stagingPool.push(staging);
  return count;
}

/**
 * Makes a batch of one key that does not fit in the buffer.
 * @param {Uint8Array} key
 * @param {number} position
 * @param {(count: number, first: number) => void} visit
 */
export function visitLongKey(key, position, visit) {
  const { length } = key;
  const block = guarded(() => block_new(length));
  try {
    new Uint8Array(wasm.memory.buffer, block, length).set(key);
    views.spans.set([block, length]);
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
  throw tooLong(where, `${bytes.length} ${typeof bytes === "string" ? "characters" : "bytes"}`, limit);
}
