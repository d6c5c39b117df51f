/** The WebAssembly module, a character for each byte, which the build writes to embedded.js. */
declare const text: string;
export default text;
