// A workload, as fields of a request to the bridge.

/** @import * as Public from "./types.js" */

import { ShardrouteError } from "./errors.js";
import { checkKey } from "./list.js";
import { withHexBytes } from "./request.js";
import { isBytes, isRecord, toList, wrongType } from "./values.js";

/**
 * @param {Public.Workload | null | undefined} load
 * @returns {{ load?: unknown, keys?: readonly unknown[], files?: readonly unknown[] }}
 */
export function workloadFields(load) {
  if (load === undefined || load === null) return {};
  if (typeof load === "string") return { load };
  if (isBytes(load)) return { files: [refuseUtf16(load)] };
  if (typeof load === "object" && "files" in load) return { files: fileContents(load.files) };
  const items = toList("load", load);
  // Bare keys need not travel as JSON. Ruling strings out first is quicker on a long list of them.
  const isRow = (/** @type {unknown} */ item) => typeof item !== "string" && isRecord(item);
  return items.length === 0 || items.some(isRow) ? { load: Array.from(items, toRow) } : { keys: items };
}

/**
 * An error's code never changes, and the core's for this is `syntax`.
 * @param {Uint8Array} bytes
 */
function refuseUtf16(bytes) {
  if (![0xfffe, 0xfeff].includes((bytes[0] << 8) | bytes[1])) return bytes;
  throw new ShardrouteError("invalid_workload", "load: got a UTF-16 byte-order mark; save the file as UTF-8");
}

/** @param {Iterable<string | Uint8Array>} files */
function fileContents(files) {
  return toList("files", files).map((file, index) => checkKey("files", file, index));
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
