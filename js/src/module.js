// The running module, which the entry's loader has started.

import { initSync } from "./bindings.js";

export const wasm = initSync();

const { __stack_pointer: stackPointer } = wasm;

/**
 * Makes a call that may allocate. Running out of memory abandons Rust's frames, so this gives their stack back.
 * @template T
 * @param {() => T} call
 */
export function guarded(call) {
  const top = stackPointer.value;
  try {
    return call();
  } finally {
    stackPointer.value = top;
  }
}
