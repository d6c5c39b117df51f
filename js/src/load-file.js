// For Node itself, where reading the module from disk is the quickest way to start.

// An `import` of node:fs would also load fs/promises and streams, which takes longer than all of this.
const { readFileSync } = process.getBuiltinModule("node:fs");

export const source = readFileSync(new URL("./bindings_bg.wasm", import.meta.url));
