// For Cloudflare Workers: workerd may refuse to compile bytes, but it imports a compiled module.

// @ts-expect-error: only workerd can resolve this file.
export { default as source } from "./bindings_bg.wasm";
