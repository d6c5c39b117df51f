// Import this before shardroute, which does not export the memory of its WebAssembly module.

/** The memory of each module that has been started, in order. */
export const memories = [];

WebAssembly.Instance = class extends WebAssembly.Instance {
  constructor(module, imports) {
    super(module, imports);
    memories.push(this.exports.memory);
  }
};
