/** The WebAssembly module. In each bundle, one of the load-*.js files stands in for this one. */
export const source: BufferSource | WebAssembly.Module;
