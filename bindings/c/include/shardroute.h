/*
 * shardroute: where a key goes in sharded Redis or memcached, and what a change would move.
 *
 * - A key is a pointer and a length, and may hold any bytes. NULL with length 0 is the empty key, or an empty array.
 * - A `char` string is UTF-8 and ends in a NUL.
 * - Arguments are borrowed: the library keeps no pointer once a call returns. Only a `_free` function takes one over.
 * - A call that can fail returns a status, and writes its results only on success. On failure, if `error` is not
 *   NULL, it sets `*error` to a new handle, which the caller frees with `shardroute_error_free`.
 * - There is no set-up and no state outside the handles. Threads may share a handle for every call but its `_free`.
 *
 * Generated from bindings/c/src by `cargo run -p shardroute-header`. Do not edit.
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */

#ifndef SHARDROUTE_H
#define SHARDROUTE_H

#include <stddef.h>
#include <stdint.h>

#define SHARDROUTE_VERSION "0.1.0"

/* The values of `shardroute_status`. Their numbers never change. */
#define SHARDROUTE_OK 0
#define SHARDROUTE_ERROR_INVALID_ARGUMENT 1
#define SHARDROUTE_ERROR_SYNTAX 2
#define SHARDROUTE_ERROR_UNKNOWN_FORMAT 3
#define SHARDROUTE_ERROR_INVALID_TOPOLOGY 4
#define SHARDROUTE_ERROR_UNSUPPORTED 5
#define SHARDROUTE_ERROR_LIMIT 6
#define SHARDROUTE_ERROR_UNKNOWN_NODE 7
#define SHARDROUTE_ERROR_INVALID_EDIT 8
#define SHARDROUTE_ERROR_UNOWNED 9
#define SHARDROUTE_ERROR_IO 10
#define SHARDROUTE_ERROR_INTERNAL 11
#define SHARDROUTE_ERROR_CROSS_SLOT 12
#define SHARDROUTE_ERROR_UNKNOWN_COMMAND 13
#define SHARDROUTE_ERROR_INVALID_COMMAND 14
#define SHARDROUTE_ERROR_INVALID_WORKLOAD 15
#define SHARDROUTE_ERROR_INVALID_PLAN 16
#define SHARDROUTE_ERROR_UNSAFE 17

/**
 * What `shardroute_slot` gives when its arguments are no key.
 */
#define SHARDROUTE_NO_SLOT 65535

/**
 * Stands in for a node's index where no node owns the key.
 */
#define SHARDROUTE_NO_OWNER -1

/**
 * The state of an index that is no node's.
 */
#define SHARDROUTE_STATE_NONE -1

/**
 * The state of a node that is serving.
 */
#define SHARDROUTE_STATE_UP 0

/**
 * The state of a node that is still configured, but has failed.
 */
#define SHARDROUTE_STATE_DOWN 1

/**
 * The state of a node that was taken out of the configuration.
 */
#define SHARDROUTE_STATE_REMOVED 2

/**
 * Why a call failed. It never changes, so threads may share it.
 */
typedef struct shardroute_error shardroute_error;

/**
 * Says where keys go. It never changes, so any number of threads may use one at once, with no lock.
 */
typedef struct shardroute_router shardroute_router;

/**
 * `SHARDROUTE_OK`, which is 0, or one of the `SHARDROUTE_ERROR_` constants. Later versions may add more.
 */
typedef int32_t shardroute_status;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * The Redis Cluster slot of a key, 0 to 16383, as `CLUSTER KEYSLOT` gives it: 12182 for "foo".
 *
 * NULL with a length other than 0 gives `SHARDROUTE_NO_SLOT`. Allocates nothing; any thread may call it.
 *
 * `key` is `len` bytes, borrowed for the call.
 */
uint16_t shardroute_slot(const uint8_t *key, size_t len);

/**
 * Writes the slot of each of `count` keys. Allocates nothing; any thread may call it.
 *
 * Key `i` is `lens[i]` bytes at `keys[i]`. `slots` has room for `count` results, and overlaps no input. All are
 * borrowed for the call.
 */
shardroute_status shardroute_slot_many(const uint8_t *const *keys,
                                       const size_t *lens,
                                       size_t count,
                                       uint16_t *slots,
                                       shardroute_error **error);

/**
 * `shardroute_slot_many` for keys that lie end to end in one buffer.
 *
 * `bytes` is `len` bytes, and `offsets` has `count + 1` items: key `i` runs from `offsets[i]` up to `offsets[i + 1]`.
 * `slots` has room for `count` results, and overlaps no input. All are borrowed for the call.
 */
shardroute_status shardroute_slot_many_packed(const uint8_t *bytes,
                                              size_t len,
                                              const size_t *offsets,
                                              size_t count,
                                              uint16_t *slots,
                                              shardroute_error **error);

/**
 * Builds a router from a topology in any format that shardroute reads, recognised by its content.
 *
 * `pool` picks one where the text holds several, and may be NULL. The caller owns `*out`, and frees it with
 * `shardroute_router_free`. Any thread may call it.
 *
 * `text` is `len` bytes, and needs no NUL. It and `pool` are borrowed for the call.
 */
shardroute_status shardroute_router_parse(const uint8_t *text,
                                          size_t len,
                                          const char *pool,
                                          shardroute_router **out,
                                          shardroute_error **error);

/**
 * `shardroute_router_parse`, for a cluster reply that may leave out the host of the node that gave it.
 *
 * `host` is the host that was asked, and may be NULL.
 *
 * `text` is `len` bytes, and needs no NUL. It, `pool` and `host` are borrowed for the call.
 */
shardroute_status shardroute_router_parse_with_host(const uint8_t *text,
                                                    size_t len,
                                                    const char *pool,
                                                    const char *host,
                                                    shardroute_router **out,
                                                    shardroute_error **error);

/**
 * Frees a router and every string that it lent. Routers derived from it stay valid. NULL does nothing.
 *
 * No other thread may still be using it.
 */
void shardroute_router_free(shardroute_router *router);

/**
 * The router's fingerprint, `1:<hex>`: two routers that have the same one send every key to the same address.
 *
 * The string lives as long as the router. A NULL router gives NULL.
 */
const char *shardroute_router_fingerprint(const shardroute_router *router);

/**
 * How many warnings the topology has: traps, such as a hash that sends every key to one node. A NULL router has 0.
 */
size_t shardroute_router_warning_count(const shardroute_router *router);

/**
 * One warning, counted from 0, or NULL if there is no such warning. The string lives as long as the router.
 */
const char *shardroute_router_warning(const shardroute_router *router, size_t position);

/**
 * The index of the node that owns a key, or `SHARDROUTE_NO_OWNER`.
 *
 * A NULL router, or a NULL key with a length other than 0, has no owner either. Allocates nothing; threads may share
 * the router.
 *
 * `key` is `len` bytes, borrowed for the call.
 */
int32_t shardroute_router_route(const shardroute_router *router, const uint8_t *key, size_t len);

/**
 * Writes the index of the owner of each of `count` keys, or `SHARDROUTE_NO_OWNER`, which is no failure.
 *
 * Much faster than a loop where the hash is MD5. Allocates nothing; threads may share the router.
 *
 * Key `i` is `lens[i]` bytes at `keys[i]`. `indexes` has room for `count` results, and overlaps no input. All are
 * borrowed for the call.
 */
shardroute_status shardroute_router_route_many(const shardroute_router *router,
                                               const uint8_t *const *keys,
                                               const size_t *lens,
                                               size_t count,
                                               int32_t *indexes,
                                               shardroute_error **error);

/**
 * `shardroute_router_route_many` for keys that lie end to end in one buffer.
 *
 * `bytes` is `len` bytes, and `offsets` has `count + 1` items: key `i` runs from `offsets[i]` up to `offsets[i + 1]`.
 * `indexes` has room for `count` results, and overlaps no input. All are borrowed for the call.
 */
shardroute_status shardroute_router_route_many_packed(const shardroute_router *router,
                                                      const uint8_t *bytes,
                                                      size_t len,
                                                      const size_t *offsets,
                                                      size_t count,
                                                      int32_t *indexes,
                                                      shardroute_error **error);

/**
 * How many nodes there are, those that are down or removed included. A NULL router has 0.
 *
 * Indexes start at 0 and follow the topology's order. A derived router keeps every index, and appends new nodes.
 */
int32_t shardroute_router_node_count(const shardroute_router *router);

/**
 * A node's address as written, or NULL if there is no such node, as for `SHARDROUTE_NO_OWNER`.
 *
 * The string lives as long as the router.
 */
const char *shardroute_router_node_addr(const shardroute_router *router, int32_t index);

/**
 * A node's name, which in a cluster is its ID, or NULL if it has none or there is no such node.
 *
 * The string lives as long as the router.
 */
const char *shardroute_router_node_name(const shardroute_router *router, int32_t index);

/**
 * A node's weight as written, or NaN if it has none or there is no such node.
 */
double shardroute_router_node_weight(const shardroute_router *router, int32_t index);

/**
 * A node's state: one of the `SHARDROUTE_STATE_` constants. Only a node that is up owns keys.
 */
int32_t shardroute_router_node_state(const shardroute_router *router, int32_t index);

/**
 * How many replicas a node has, or 0 if there is no such node.
 */
size_t shardroute_router_node_replica_count(const shardroute_router *router, int32_t index);

/**
 * The address of one of a node's replicas, counted from 0, or NULL if there is no such node or replica.
 *
 * The string lives as long as the router.
 */
const char *shardroute_router_node_replica(const shardroute_router *router, int32_t index, size_t position);

/**
 * The router that the real system has while some nodes, given by name or address, are down.
 *
 * This is a failure, not an edit: many systems leave a dead node's keys with no owner. The caller owns `*out`, and
 * frees it with `shardroute_router_free`. `router` is unchanged, and other threads may go on using it.
 *
 * `nodes` is `count` strings, borrowed for the call.
 */
shardroute_status shardroute_router_without(const shardroute_router *router,
                                            const char *const *nodes,
                                            size_t count,
                                            shardroute_router **out,
                                            shardroute_error **error);

/**
 * The router after a change of configuration.
 *
 * `edit` is a JSON object with any of `add`, `remove`, `replace`, `weights` and `options`, such as
 * `{"add": [{"addr": "redis3:6379", "name": "server3"}]}`. The caller owns `*out`, and frees it with
 * `shardroute_router_free`. `router` is unchanged, and other threads may go on using it.
 *
 * `edit` is a string, borrowed for the call.
 */
shardroute_status shardroute_router_edit(const shardroute_router *router,
                                         const char *edit,
                                         shardroute_router **out,
                                         shardroute_error **error);

/**
 * Makes a call by name, such as "explain" or "diff", with a JSON request, and gives its JSON reply.
 *
 * Wherever the request takes a topology it may have a document, the text of a file, or an index into `routers`:
 * `{"before": 0, "after": 1}`. The caller owns `*reply`, and frees it with `shardroute_string_free`. Threads may
 * share the routers.
 *
 * `name` and `request` are strings, and `routers` is `count` routers (NULL if none). All are borrowed for the call.
 */
shardroute_status shardroute_call(const char *name,
                                  const char *request,
                                  const shardroute_router *const *routers,
                                  size_t count,
                                  char **reply,
                                  shardroute_error **error);

/**
 * Frees a reply of `shardroute_call`. NULL does nothing.
 *
 * `string` still has the length that it came with, and no thread uses it again.
 */
void shardroute_string_free(char *string);

/**
 * The status that the failed call returned. NULL gives `SHARDROUTE_OK`.
 */
shardroute_status shardroute_error_status(const shardroute_error *error);

/**
 * The status's lasting name, such as "invalid_topology", which is the same in every language.
 *
 * The string lives as long as the error. NULL gives "".
 */
const char *shardroute_error_code(const shardroute_error *error);

/**
 * Where the input is wrong, what was found and what would work.
 *
 * The string lives as long as the error. NULL gives "".
 */
const char *shardroute_error_message(const shardroute_error *error);

/**
 * Frees an error and its strings. NULL does nothing. No other thread may still be using it.
 */
void shardroute_error_free(shardroute_error *error);

/**
 * The version of the library that is running, such as "0.1.0". `SHARDROUTE_VERSION` is the header's.
 *
 * The string is static. Any thread may call it.
 */
const char *shardroute_version(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SHARDROUTE_H */
