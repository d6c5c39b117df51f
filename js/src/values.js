// Checks on arguments. The module reads raw memory, so nothing unchecked may reach it.

import { ShardrouteError } from "./errors.js";

/**
 * @param {string} where
 * @param {unknown} value
 * @param {string} expected
 */
export function wrongType(where, value, expected) {
  return new TypeError(`${where}: got ${describe(value)}, expected ${expected}`);
}

/** @param {unknown} value */
function describe(value) {
  if (value === null || value === undefined) return String(value);
  if (typeof value === "number") return `the number ${value}`;
  const type = typeof value === "object" ? typeName(value) : typeof value;
  return `${/^[aeio]/i.test(type) ? "an" : "a"} ${type}`;
}

/**
 * A built-in type's name. Unlike `instanceof`, it holds for values from other realms: frames, `node:vm`, Jest.
 * @param {unknown} value
 */
export function typeName(value) {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

/**
 * @param {unknown} value
 * @returns {value is Uint8Array}
 */
export function isBytes(value) {
  return value instanceof Uint8Array || (ArrayBuffer.isView(value) && typeName(value) === "Uint8Array");
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export function isRecord(value) {
  return Object.prototype.toString.call(value) === "[object Object]";
}

/**
 * Any iterable as an array, except a lone string or byte array, which would be taken apart.
 * @template T
 * @param {string} where
 * @param {Iterable<T>} values
 * @param {(item: T) => T} [take] keeps an item that the iterable may go on to change
 * @returns {readonly T[]}
 */
export function toList(where, values, take = snapshot) {
  if (Array.isArray(values)) return values;
  if (ArrayBuffer.isView(values) || typeName(values) === "String") {
    throw wrongType(where, values, "a list; put a single one in an array");
  }
  if (typeof values?.[Symbol.iterator] !== "function") throw wrongType(where, values, "an array or other iterable");
  // A set holds each of its items at once, so none can be the last one refilled.
  return typeName(values) === "Set" ? Array.from(values) : Array.from(values, take);
}

/**
 * An item of an iterable as it is now, since a generator may refill one buffer, pair or row for every item.
 * @template T
 * @param {T} item
 * @returns {T}
 */
export function snapshot(item) {
  if (typeof item !== "object" || item === null) return item;
  if (Array.isArray(item)) return /** @type {T} */ (item.map(copyIfBytes));
  if (Object.getPrototypeOf(item) !== Object.prototype) return copyIfBytes(item);
  return /** @type {T} */ (Object.fromEntries(Object.entries(item).map(([name, value]) => [name, copyIfBytes(value)])));
}

/**
 * @template T
 * @param {T} value
 */
function copyIfBytes(value) {
  // A Buffer's own `slice` shares its memory.
  return isBytes(value) ? /** @type {T} */ (Uint8Array.prototype.slice.call(value)) : value;
}

/**
 * @param {string} where
 * @param {unknown} value
 */
export function optionalText(where, value) {
  if (value === undefined || value === null) return undefined;
  if (typeof value !== "string") throw wrongType(where, value, "a string");
  return value;
}

/**
 * @param {string} where
 * @param {unknown} value
 */
export function int32(where, value) {
  if (typeof value !== "number" || (value | 0) !== value) throw wrongType(where, value, "a 32-bit integer");
  return value;
}

/**
 * @param {string} where
 * @param {unknown} value
 */
export function wholeNumber(where, value) {
  if (typeof value === "number" && Number.isInteger(value) && value >= 0) return value;
  throw wrongType(where, value, "a whole number, 0 or more");
}

/**
 * Refuses a misspelt option, which would otherwise be a silent default.
 * @param {unknown} options
 * @param {string[]} known
 */
export function checkOptions(options, known, where = "options") {
  if (!isRecord(options)) throw wrongType(where, options, `an object such as { ${known.join(", ")} }`);
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new TypeError(`${where}: got ${JSON.stringify(unknown)}, expected ${known.join(" or ")}`);
  }
}

/**
 * `JSON.stringify`, but nothing is dropped in silence: it would write NaN as null, and a Map as `{}`.
 * @param {object} request
 */
export function toJson(request) {
  /** @type {unknown[]} */
  const parents = [];
  let values = 0;
  let bytes = 0;
  return JSON.stringify(request, function (field, given) {
    // The module checks its limits too, but a small object can stand for text that no stack or string would hold.
    while (parents.length > 0 && parents.at(-1) !== this) parents.pop();
    if (parents.length > 32) throw limitError("32 levels of nesting");
    values++;
    if (values > 2 ** 21) throw limitError("2097152 values in a document");
    bytes += typeof given === "string" ? given.length : 0;
    if (bytes > 2 ** 26) throw limitError("67108864 bytes of topology text");
    const value = toJsonValue(field, given);
    if (typeof value === "object") parents.push(value);
    return value;
  });
}

/** @param {string} limit */
function limitError(limit) {
  return new ShardrouteError("limit", `more than the limit of ${limit}`);
}

/**
 * @param {string} field
 * @param {any} value
 */
function toJsonValue(field, value) {
  if (typeof value === "number" && !Number.isFinite(value)) throw wrongType(field, value, "a finite number");
  if ((field === "first" || field === "last") && typeof value === "number" && value > Number.MAX_SAFE_INTEGER) {
    throw wrongType(field, value, "a bigint or a string, since a number that large has been rounded");
  }
  const type = typeName(value);
  if (type === "BigInt") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (type === "Map") return Object.fromEntries(value);
  if (type === "Set") return Array.from(value);
  if (["Object", "Array", "String", "Number", "Boolean", "Null", "Undefined"].includes(type)) return value;
  throw wrongType(field, value, "a string, number, boolean, array or plain object");
}
