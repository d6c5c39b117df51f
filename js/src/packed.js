// Keys that lie end to end in one byte array, as in an Arrow column. A batch of them takes a single copy.

/** @import { Keys, PackedKeys } from "./types.js" */

import { ShardrouteError } from "./errors.js";
import { MAX_KEY_BYTES, forEachBatch, toBytes, visitLongKey } from "./keys.js";
import { views } from "./module.js";
import { isBytes, isRecord, typeName, toList, wrongType } from "./values.js";

/** @typedef {(count: number, first: number) => void} Visit called while a batch is in the buffer */

const OFFSET_TYPES = ["Int32Array", "Uint32Array", "BigInt64Array", "BigUint64Array", "Array"];

/**
 * Keys in either form.
 * @param {Keys | PackedKeys} keys
 * @returns {{ length: number, forEach: (visit: Visit) => void }}
 */
export function toBatches(keys) {
  if (Array.isArray(keys) || !isRecord(keys) || Symbol.iterator in keys) {
    const list = toList("keys", /** @type {Keys} */ (keys));
    const { length } = list;
    return { length, forEach: (visit) => forEachBatch(list, visit, length) };
  }
  const { bytes, offsets } = keys;
  if (bytes === undefined) throw wrongType("keys", keys, "an array or other iterable, or { bytes, offsets }");
  if (!isBytes(bytes)) throw wrongType("keys.bytes", bytes, "a Uint8Array");
  const checked = checkOffsets(offsets, bytes.length);
  return { length: checked.length - 1, forEach: (visit) => forEachPacked(bytes, checked, visit) };
}

/**
 * @param {PackedKeys["offsets"]} offsets
 * @param {number} size
 */
function checkOffsets(offsets, size) {
  const type = typeName(offsets);
  if (!OFFSET_TYPES.includes(type)) throw wrongType("keys.offsets", offsets, `one of ${OFFSET_TYPES.join(", ")}`);
  let numbers = /** @type {ArrayLike<number>} */ (offsets);
  if (type.startsWith("Big")) numbers = Float64Array.from(/** @type {ArrayLike<bigint>} */ (offsets), Number);
  // An array may have getters, which must not run in the middle of a batch.
  else if (type === "Array") numbers = Array.from(numbers);
  if (numbers.length === 0) {
    throw new ShardrouteError("invalid_argument", "keys.offsets: got none, expected one more than there are keys");
  }
  for (let i = 0, previous = 0; i < numbers.length; i++) {
    const offset = numbers[i];
    if (!Number.isInteger(offset)) throw wrongType(`keys.offsets[${i}]`, offset, "a whole number");
    if (offset < previous || offset > size) {
      const message = `keys.offsets[${i}]: got ${offset}, expected ${previous} to ${size}`;
      throw new ShardrouteError("invalid_argument", message);
    }
    previous = offset;
  }
  return numbers;
}

/**
 * @param {Uint8Array} bytes
 * @param {ArrayLike<number>} offsets
 * @param {Visit} visit
 */
function forEachPacked(bytes, offsets, visit) {
  for (let first = 0; first < offsets.length - 1; ) {
    const count = writePacked(bytes, offsets, first);
    if (count > 0) visit(count, first);
    else {
      const key = bytes.subarray(offsets[first], offsets[first + 1]);
      visitLongKey(toBytes(`keys[${first}]`, key, MAX_KEY_BYTES), first, visit);
    }
    first += Math.max(count, 1);
  }
}

/**
 * Writes as many keys as fit, and returns how many.
 * @param {Uint8Array} bytes
 * @param {ArrayLike<number>} offsets
 * @param {number} first
 */
function writePacked(bytes, offsets, first) {
  const { bytes: buffer, spans, indexes } = views;
  const max = Math.min(indexes.length, offsets.length - 1 - first);
  const start = offsets[first];
  const shift = buffer.byteOffset - start;
  const limit = start + buffer.length;
  let end = start;
  let count = 0;
  for (; count < max; count++) {
    const next = offsets[first + count + 1];
    if (next > limit) break;
    spans[2 * count] = shift + end;
    spans[2 * count + 1] = next - end;
    end = next;
  }
  buffer.set(bytes.subarray(start, end));
  return count;
}
