// A workload, as fields of a request to the bridge.

/** @import * as Public from "./types.js" */

import { ShardrouteError } from "./errors.js";
import { withHexBytes } from "./request.js";
import { isBytes, isRecord, toList, wrongType } from "./values.js";

const decoder = new TextDecoder("utf-8", { fatal: true });

/**
 * @param {Public.Workload | null | undefined} load
 * @returns {{ load?: unknown, keys?: readonly unknown[] }}
 */
export function workloadFields(load) {
  if (load === undefined || load === null) return {};
  if (typeof load === "string") return { load };
  if (isBytes(load)) return { load: fileText(load) };
  const items = toList("load", load);
  // Bare keys need not travel as JSON.
  return items.length === 0 || items.some(isRecord) ? { load: Array.from(items, toRow) } : { keys: items };
}

/** @param {Uint8Array} bytes */
function fileText(bytes) {
  try {
    return decoder.decode(bytes);
  } catch {
    const message = "load: got bytes that are not UTF-8, expected a text file (not UTF-16); give other keys in a list";
    throw new ShardrouteError("invalid_workload", message);
  }
}

/**
 * @param {unknown} item
 * @param {number} position
 */
function toRow(item, position) {
  if (typeof item === "string") return item;
  if (isBytes(item)) return withHexBytes({ key: item });
  if (isRecord(item)) return withHexBytes(item);
  throw wrongType(`load[${position}]`, item, "a key, or { key, bytes, requests }");
}
