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
  router_slot(router: Address): number;
  mark_batch(router: Address, count: number): void;
  /** Only with the cargo feature `full`. */
  route_only_key(router: Address, length: number): number;
}

export function use_environment(): void;

/** Starts the module. Once it has started, only returns its exports. */
export function initSync(source: { module: BufferSource | WebAssembly.Module }): Exports;

export function buffer_layout(): Uint32Array;
export function block_new(length: number): Address;
export function block_free(block: Address, length: number): void;

export function router_new(document: string): Address;
export function router_free(router: Address): void;
export function router_nodes(router: Address, parent: Address): string;
export function router_document(router: Address): string;
export function router_without(router: Address, nodes: string[]): Address;

export function list_new(): Address;
export function list_append(list: Address, count: number): void;
export function list_free(list: Address): void;

export function require_owners(indexes: Int32Array): void;
export function router_group(router: Address, marks: Int32Array): Address;
export function router_candidates(router: Address, key: Address, max: number): Address;
export function router_field_names(router: Address): string;
export function router_route_fields(router: Address, fields: Address, count: number): number;

export function router_from_reply(reply: string, host?: string): Address;
export function router_owner(router: Address, slot: number): number;
export function router_moved(router: Address, isMoved: boolean, slot?: number, addr?: string): Address;
export function router_reader(router: Address, index: number, from: string, turn: number): number;
export function parse_redirect(texts: Address, count: number): Address;

// Only with the cargo feature `full`.
export function pool_names(text: Uint8Array): string;
export function router_parse(text: Uint8Array, pool?: string, host?: string): Address;
export function router_from_replies(request: string): Address;
export function router_warnings(router: Address): string;
export function router_redis_urls(router: Address, db: number | undefined): string;
export function router_fingerprint(router: Address): string;
export function router_edit(router: Address, request: string): Address;
export function router_hide_credentials(router: Address, before: Address): Address;
export function router_explain(router: Address, key: Uint8Array): string;
export function counted_new(): Address;
export function counted_free(counted: Address): void;
export function call(
  name: string,
  request: string,
  routers: Uint32Array,
  keys: Address,
  areFiles: boolean,
  counted: Address,
): string;

export function table_new(): Address;
export function table_extend(table: Address, reply: string): number;
export function table_free(table: Address): void;
export function command_keys(table: Address, args: Address, count: number): Address;
export function route_command(router: Address, table: Address, args: Address, count: number): Address;
export function route_transaction(router: Address, table: Address, args: Address, lengths: Uint32Array): Address;
