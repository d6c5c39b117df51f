/** The WebAssembly module in base64, as js/build.js writes it. */
declare const base64: string;
export = base64;
