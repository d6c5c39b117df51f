/** The WebAssembly module, gzipped and in base64. js/build.js writes it. */
declare const base64: string;
export default base64;
