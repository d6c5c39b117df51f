// The WebAssembly module in base64, as js/build.js writes it. A bundle keeps only the form that its loader imports.

export const plain: string;
export const gzipped: string;
