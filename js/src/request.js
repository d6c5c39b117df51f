// Options, as the bridge's requests spell them.

import { nodeLabel, nodeLabels } from "./node.js";
import { isBytes, isRecord, wrongType } from "./values.js";

/**
 * Options in `snake_case`, with nodes as their labels. The bridge checks the rest.
 * @param {unknown} options
 * @returns {Record<string, unknown>}
 */
export function toRequest(options) {
  if (!isRecord(options)) throw wrongType("options", options, "an object");
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.map(([name, value]) => [snakeCase(name), withLabels(name, value)]));
}

/** @param {string} name */
function snakeCase(name) {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

/**
 * @param {string} name
 * @param {any} value
 */
function withLabels(name, value) {
  if (name === "node") return nodeLabel(name, value);
  return name === "remove" || name === "fail" ? nodeLabels(name, value) : value;
}

/**
 * JSON has no bytes, so a field that holds them becomes `NAME_hex`.
 * @param {Record<string, unknown>} fields
 */
export function withHexBytes(fields) {
  return Object.fromEntries(
    Object.entries(fields).map(([name, value]) => (isBytes(value) ? [`${name}_hex`, toHex(value)] : [name, value])),
  );
}

/** @param {Uint8Array} bytes */
function toHex(bytes) {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
