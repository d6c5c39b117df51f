// The module imports this file: see bindings/wasm/src/router.rs.

/**
 * The value of a `${NAME}` in a topology. A browser has none.
 * @param {string} name
 */
export function environmentVariable(name) {
  const value = globalThis.process?.env?.[name];
  return typeof value === "string" ? value : undefined;
}
