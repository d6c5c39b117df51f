// A set is kept as its ranges, so it needs no freeing. The module's bitmaps read and combine them.

/** @import * as Public from "./types.js" */

import { callBridge } from "./bridge.js";
import { int32, toList } from "./values.js";

/**
 * @param {string} op
 * @param {Public.Slots[]} sets
 * @returns {{ count: number, ranges: [number, number][] }}
 */
function combine(op, ...sets) {
  return callBridge("slot_set", {}, { op, sets: sets.map(toJsonValue) });
}

/** @param {Public.Slots} slots */
function toJsonValue(slots) {
  if (slots instanceof SlotSet) return slots.ranges;
  if (typeof slots === "string") return slots;
  return ArrayBuffer.isView(slots) ? Array.from(slots) : toList("slots", slots);
}

/** @implements {Public.SlotSet} */
export class SlotSet {
  /** @param {Public.Slots} slots */
  constructor(slots = []) {
    const { count, ranges } = combine("union", slots);
    this.size = count;
    this.ranges = Object.freeze(ranges.map((range) => Object.freeze(range)));
    Object.freeze(this);
  }

  /** @param {number} slot */
  has(slot) {
    int32("slot", slot);
    return this.ranges.some(([first, last]) => first <= slot && slot <= last);
  }

  /** @param {Public.Slots} other */
  union(other) {
    return new SlotSet(combine("union", this, other).ranges);
  }

  /** @param {Public.Slots} other */
  intersection(other) {
    return new SlotSet(combine("intersection", this, other).ranges);
  }

  /** @param {Public.Slots} other */
  difference(other) {
    return new SlotSet(combine("difference", this, other).ranges);
  }

  /** @param {Public.Slots} other */
  symmetricDifference(other) {
    return new SlotSet(combine("symmetric_difference", this, other).ranges);
  }

  complement() {
    return new SlotSet(combine("complement", this).ranges);
  }

  /** @param {Public.Slots} other */
  isSubsetOf(other) {
    return this.difference(other).size === 0;
  }

  /** @param {Public.Slots} other */
  isSupersetOf(other) {
    return this.union(other).size === this.size;
  }

  /** @param {Public.Slots} other */
  isDisjointFrom(other) {
    return this.intersection(other).size === 0;
  }

  /** @param {Public.Slots} other */
  equals(other) {
    return this.symmetricDifference(other).size === 0;
  }

  *[Symbol.iterator]() {
    for (const [first, last] of this.ranges) {
      for (let slot = first; slot <= last; slot++) yield slot;
    }
  }

  toString() {
    return this.ranges.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(" ");
  }

  toJSON() {
    return this.ranges;
  }
}
