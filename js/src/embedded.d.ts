// What js/build.js writes about the WebAssembly module. A bundle keeps only what its loader imports.

export const fileName: string;
/** The module, gzipped and then in base64. */
export const gzipped: string;
