// Reads a result that bindings/wasm/src/output.rs wrote. It lasts only until the next call into the module.

import { views } from "./module.js";

// Up to this length, a loop is faster than a call to the decoder.
const SHORT_TEXT = 48;
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export class OutputReader {
  /** @param {number} address */
  constructor(address) {
    this.heap = views.heap;
    this.index = address >>> 2;
  }

  next() {
    return this.heap[this.index++];
  }

  optional() {
    const number = this.next();
    return number < 0 ? null : number;
  }

  flag() {
    return this.next() === 1;
  }

  text() {
    const length = this.next();
    const start = 4 * this.index;
    this.index += (length >>> 2) + 1;
    return readText(start, length);
  }

  list() {
    const count = this.next();
    const { heap, index } = this;
    this.index += count;
    if (count === 0) return [];
    /** @type {number[]} */
    const numbers = Array(count);
    for (let i = 0; i < count; i++) numbers[i] = heap[index + i];
    return numbers;
  }
}

/**
 * UTF-8 in the module's memory.
 * @param {number} start
 * @param {number} length
 */
export function readText(start, length) {
  const { heapBytes } = views;
  if (length <= SHORT_TEXT) {
    const codes = Array(length);
    let seenBits = 0;
    for (let i = 0; i < length; i++) {
      const code = heapBytes[start + i];
      codes[i] = code;
      seenBits |= code;
    }
    if (seenBits < 0x80) return String.fromCharCode.apply(null, codes);
  }
  return decoder.decode(heapBytes.subarray(start, start + length));
}
