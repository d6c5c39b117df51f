// What bindings/wasm exports. The build writes bindings.js; this file lets the glue be checked without a build.

type Address = number;

/** The bare exports, which take and give only numbers. */
export interface Exports {
  memory: WebAssembly.Memory;
  __stack_pointer: WebAssembly.Global;
  measure_utf8(length: number, count: number): number;
  slot(length: number): number;
  slot_batch(count: number): void;
  route(router: Address, length: number): number;
  route_batch(router: Address, count: number): void;
}

/** Starts the module. Once it has started, only returns its exports. */
export function initSync(source?: { module: Uint8Array | WebAssembly.Module }): Exports;

export function buffer_layout(): Uint32Array;
export function block_new(length: number): Address;
export function block_free(block: Address, length: number): void;

export function router_new(document: string): Address;
export function router_free(router: Address): void;
export function router_nodes(router: Address): string;
export function router_warnings(router: Address): string;
export function router_fingerprint(router: Address): string;
export function router_document(router: Address): string;
export function router_without(router: Address, nodes: string[]): Address;
export function require_owners(indexes: Int32Array): void;

// Only with the cargo feature `full`.
export function router_parse(text: Uint8Array, pool?: string, host?: string): Address;
export function router_edit(router: Address, request: string): Address;
export function router_explain(router: Address, key: Uint8Array): string;
export function key_list_new(): Address;
export function key_list_append(list: Address, count: number): void;
export function key_list_free(list: Address): void;
export function call(name: string, request: string, routers: Uint32Array, keys: Address): string;
