// Reads a result that bindings/wasm/src/words.rs wrote. It lasts only until the next call into the module.

import { views } from "./module.js";

export class Words {
  /** @param {number} address */
  constructor(address) {
    this.heap = views.heap;
    this.at = address >>> 2;
  }

  next() {
    return this.heap[this.at++];
  }

  optional() {
    const number = this.next();
    return number < 0 ? null : number;
  }

  list() {
    const count = this.next();
    const { heap, at } = this;
    this.at += count;
    if (count === 0) return [];
    /** @type {number[]} */
    const numbers = Array(count);
    for (let i = 0; i < count; i++) numbers[i] = heap[at + i];
    return numbers;
  }
}
