// The running module, and views of its buffer (bindings/wasm/src/keys.rs).

import { block_free, block_new, buffer_layout, initSync, use_environment } from "./bindings.js";
import { source } from "./loader.js";

export const wasm = initSync({ module: source });

use_environment();

const { memory, __stack_pointer: stackPointer } = wasm;
const STACK_TOP = stackPointer.value;
const [bytesAddress, spansAddress, answersAddress, capacity, maxKeys] = buffer_layout();

// V8 compiles the views as constants until they first change. With some memory taken up front, most programs never
// change them. Untouched pages cost nothing.
const RESERVE = 4 * 2 ** 20;
block_free(block_new(RESERVE), RESERVE);

function createViews() {
  return {
    bytes: new Uint8Array(memory.buffer, bytesAddress, capacity),
    data: new DataView(memory.buffer, bytesAddress, capacity),
    spans: new Uint32Array(memory.buffer, spansAddress, 2 * maxKeys),
    slots: new Uint16Array(memory.buffer, answersAddress, maxKeys),
    indexes: new Int32Array(memory.buffer, answersAddress, maxKeys),
    heap: new Int32Array(memory.buffer),
    heapBytes: new Uint8Array(memory.buffer),
  };
}

/** Growing the memory empties a view, so keep none across a `guarded` call. */
export const views = createViews();

/**
 * Every call that may allocate has to be made through this, which spares the hot calls any check of the views.
 * @template T
 * @param {() => T} call
 */
export function guarded(call) {
  try {
    return call();
  } catch (error) {
    // Running out of memory abandons Rust's frames. No export calls back into another, so none is left running.
    stackPointer.value = STACK_TOP;
    throw error;
  } finally {
    if (views.bytes.length === 0) Object.assign(views, createViews());
  }
}
