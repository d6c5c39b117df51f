/** The WebAssembly module, which the build writes to embedded.js. */
declare const base64: string;
export default base64;
