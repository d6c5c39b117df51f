/*
 * shardroute: where a key goes in sharded Redis or memcached, and what a change would move.
 *
 * - A key is a pointer and a length, and may hold any bytes. NULL with length 0 is the empty key, or an empty array.
 * - A `char` string is UTF-8 and ends in a NUL.
 * - Arguments are borrowed for the call, though the parts of a split command point into its arguments. Only a `_free`
 *   function takes one over.
 * - A call that can fail returns a status, and writes its results only on success. On failure, if `error` is not
 *   NULL, it sets `*error` to a new handle, which the caller frees with `shardroute_error_free`.
 * - A struct with a `storage` field is made by the library: read it through its pointer, and neither copy nor change it.
 * - There is no set-up and no state outside the handles. Threads may share a handle in calls that take it as `const`.
 *
 * Generated from bindings/c/src by `cargo run -p shardroute-header`. Do not edit.
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */

#ifndef SHARDROUTE_H
#define SHARDROUTE_H

#include <stdbool.h>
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
 * Stands in for a slot where there is none, as when the arguments of `shardroute_slot` are no key.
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
 * Reads go to the master.
 */
#define SHARDROUTE_READ_MASTER 0

/**
 * Reads go to a replica, or to the master if it has none.
 */
#define SHARDROUTE_READ_REPLICA 1

/**
 * Reads go to the master and its replicas alike.
 */
#define SHARDROUTE_READ_ANY 2

/**
 * Another master owns the slot.
 */
#define SHARDROUTE_REDIRECT_MOVED 0

/**
 * The slot is leaving, and this key is not here.
 */
#define SHARDROUTE_REDIRECT_ASK 1

/**
 * The slot is open, and only some of the keys are here.
 */
#define SHARDROUTE_REDIRECT_TRYAGAIN 2

/**
 * The keys are in different slots.
 */
#define SHARDROUTE_REDIRECT_CROSSSLOT 3

/**
 * A slot has no owner, or its owner has failed.
 */
#define SHARDROUTE_REDIRECT_CLUSTERDOWN 4

/**
 * The command goes to the route's `node`.
 */
#define SHARDROUTE_ROUTE_NODE 0

/**
 * Any one node will do; no key decides.
 */
#define SHARDROUTE_ROUTE_ANY_NODE 1

/**
 * It goes to every master.
 */
#define SHARDROUTE_ROUTE_ALL_MASTERS 2

/**
 * It goes to every master and every replica.
 */
#define SHARDROUTE_ROUTE_ALL_NODES 3

/**
 * Each of the route's `parts` goes to its own node. Together they are not atomic.
 */
#define SHARDROUTE_ROUTE_SPLIT 4

/**
 * It goes to every master, each with a cursor of its own that starts at 0.
 */
#define SHARDROUTE_ROUTE_CURSOR 5

/**
 * There is only one reply.
 */
#define SHARDROUTE_MERGE_NONE 0

/**
 * Each reply is a list with an item for each key; put the items at their part's `positions`.
 */
#define SHARDROUTE_MERGE_KEY_ORDER 1

/**
 * Join the lists, in any order.
 */
#define SHARDROUTE_MERGE_CONCATENATE 2

/**
 * Take any of the replies, if none is an error.
 */
#define SHARDROUTE_MERGE_ALL_SUCCEEDED 3

/**
 * Take any reply that is not an error, if there is one.
 */
#define SHARDROUTE_MERGE_ONE_SUCCEEDED 4

/**
 * Add the numbers.
 */
#define SHARDROUTE_MERGE_SUM 5

/**
 * Take the smallest number.
 */
#define SHARDROUTE_MERGE_MIN 6

/**
 * Take the largest number.
 */
#define SHARDROUTE_MERGE_MAX 7

/**
 * Give 1 where every reply has 1, item by item.
 */
#define SHARDROUTE_MERGE_LOGICAL_AND 8

/**
 * Give 1 where any reply has 1, item by item.
 */
#define SHARDROUTE_MERGE_LOGICAL_OR 9

/**
 * No general rule applies; keep each node's reply apart.
 */
#define SHARDROUTE_MERGE_SPECIAL 10

/**
 * Why a call failed. It never changes, so threads may share it.
 */
typedef struct shardroute_error shardroute_error;

/**
 * Private.
 */
typedef struct shardroute_groups_storage shardroute_groups_storage;

/**
 * Private.
 */
typedef struct shardroute_redirect_storage shardroute_redirect_storage;

/**
 * Private.
 */
typedef struct shardroute_route_storage shardroute_route_storage;

/**
 * Says where keys go. It never changes, so any number of threads may use one at once, with no lock.
 */
typedef struct shardroute_router shardroute_router;

/**
 * The commands of Redis and Valkey, and any that it has learnt. NULL stands for the built-in ones alone.
 */
typedef struct shardroute_command_table shardroute_command_table;

/**
 * `SHARDROUTE_OK`, which is 0, or one of the `SHARDROUTE_ERROR_` constants. Later versions may add more.
 */
typedef int32_t shardroute_status;

/**
 * The keys that one node owns.
 */
typedef struct {
  /**
   * The node's index.
   */
  int32_t node;
  /**
   * How many keys it owns.
   */
  size_t count;
  /**
   * Where each is in the original list, ascending.
   */
  const size_t *positions;
  /**
   * The slot of each, or NULL if the scheme has no slots.
   */
  const uint16_t *slots;
} shardroute_group;

/**
 * Some keys' positions, by owner. Its arrays live as long as it does.
 */
typedef struct {
  /**
   * How many nodes own any of the keys.
   */
  size_t count;
  /**
   * A group for each of them, in order of index.
   */
  const shardroute_group *groups;
  /**
   * How many keys have no owner.
   */
  size_t unowned_count;
  /**
   * Where those are in the original list, ascending.
   */
  const size_t *unowned;
  shardroute_groups_storage *storage;
} shardroute_groups;

/**
 * A cluster's reason for not running a command, and what to do next. Its strings live as long as it does.
 */
typedef struct {
  /**
   * One of the `SHARDROUTE_REDIRECT_` constants.
   */
  int32_t kind;
  /**
   * The slot of a `MOVED` or `ASK`, and else `SHARDROUTE_NO_SLOT`.
   */
  uint16_t slot;
  /**
   * The port that the reply names, or 0.
   */
  uint16_t port;
  /**
   * Where to resend, as `host:port`. If it is NULL, resend to wherever the router then says.
   */
  const char *addr;
  /**
   * The host of `addr`, or NULL. Empty means the host that replied, where that was not given.
   */
  const char *host;
  /**
   * Whether resending can help. Cap the tries: a half-open slot redirects in a circle.
   */
  bool retry;
  /**
   * Whether to send `ASKING` first, on the same connection.
   */
  bool asking;
  /**
   * Whether to wait a little before resending.
   */
  bool wait;
  /**
   * Whether to read the topology again soon.
   */
  bool refresh;
  shardroute_redirect_storage *storage;
} shardroute_redirect;

/**
 * A command's name and arguments.
 */
typedef struct {
  /**
   * Where each starts, name first. None needs a NUL.
   */
  const uint8_t *const *argv;
  /**
   * The length of each.
   */
  const size_t *lens;
  /**
   * How many there are.
   */
  size_t argc;
} shardroute_command;

/**
 * One of the commands that a split command becomes.
 */
typedef struct {
  /**
   * The index of its node.
   */
  int32_t node;
  /**
   * Its slot, or `SHARDROUTE_NO_SLOT` if the scheme has none.
   */
  uint16_t slot;
  /**
   * What to send. Keys and values are not copied: they point into the original's arguments.
   */
  shardroute_command command;
  /**
   * How many keys it has.
   */
  size_t key_count;
  /**
   * For each, which of the original's keys it is, from 0: its place in a reply merged in key order.
   */
  const size_t *positions;
} shardroute_part;

/**
 * Where a command goes. Each thread keeps its own, and uses it again and again.
 *
 * Its arrays live until it is next filled, or freed.
 */
typedef struct {
  /**
   * One of the `SHARDROUTE_ROUTE_` constants.
   */
  int32_t kind;
  /**
   * The node's index if it goes to one node, and else `SHARDROUTE_NO_OWNER`.
   */
  int32_t node;
  /**
   * The slot if it goes to one node of a slot scheme, and else `SHARDROUTE_NO_SLOT`.
   */
  uint16_t slot;
  /**
   * Whether it only reads, so that a replica may answer it.
   */
  bool read_only;
  /**
   * How to make one reply of several: one of the `SHARDROUTE_MERGE_` constants.
   */
  int32_t merge;
  /**
   * How many arguments are keys.
   */
  size_t key_count;
  /**
   * Which they are. The command's name is argument 0.
   */
  const size_t *keys;
  /**
   * How many arguments are hashed without being keys, as the channels of sharded pub/sub are.
   */
  size_t channel_count;
  /**
   * Which they are.
   */
  const size_t *channels;
  /**
   * How many parts it has, which is 0 unless it is split.
   */
  size_t part_count;
  /**
   * The commands to send in its place, in the order of their first keys.
   */
  const shardroute_part *parts;
  shardroute_route_storage *storage;
} shardroute_route;

/**
 * A set of slots. It is a plain value with nothing to free: all zeros is the empty set, and `memcmp` compares two.
 *
 * Functions that only read a set take NULL for the empty one.
 */
typedef struct {
  /**
   * Slot `n` is bit `n % 8` of byte `n / 8`.
   */
  uint8_t bits[2048];
} shardroute_slot_set;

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
 * Writes the indexes of up to `count` distinct nodes for a key, in fallback order, and returns how many it wrote.
 *
 * The first is the key's owner, if that is up. Nodes that are out are skipped. NULL for the router, for `indexes`, or
 * for a key with a length other than 0, gives 0.
 *
 * `key` is `len` bytes. `indexes` has room for `count` results, and overlaps no input.
 */
size_t shardroute_router_candidates(const shardroute_router *router,
                                    const uint8_t *key,
                                    size_t len,
                                    size_t count,
                                    int32_t *indexes);

/**
 * Writes the index of the owner, or `SHARDROUTE_NO_OWNER`, of a key whose fields are given apart.
 *
 * The scheme must be `layered`. The fields are in its order, and any of them may hold its separator.
 *
 * Field `i` is `lens[i]` bytes at `fields[i]`, and there are `count` of them. All are borrowed for the call.
 */
shardroute_status shardroute_router_route_fields(const shardroute_router *router,
                                                 const uint8_t *const *fields,
                                                 const size_t *lens,
                                                 size_t count,
                                                 int32_t *index,
                                                 shardroute_error **error);

/**
 * Sorts `count` keys by owner, keeping where each came from so that replies can be put back in order.
 *
 * The caller owns `*out`, and frees it with `shardroute_groups_free`. It needs neither the router nor the keys.
 *
 * Key `i` is `lens[i]` bytes at `keys[i]`. All are borrowed for the call.
 */
shardroute_status shardroute_router_group(const shardroute_router *router,
                                          const uint8_t *const *keys,
                                          const size_t *lens,
                                          size_t count,
                                          shardroute_groups **out,
                                          shardroute_error **error);

/**
 * Frees some groups and their arrays. NULL does nothing. No other thread may still be using them.
 */
void shardroute_groups_free(shardroute_groups *groups);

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
 * Builds a router from the reply to `CLUSTER NODES`, `SLOTS` or `SHARDS`: its RESP2 or RESP3 bytes, or any printed form.
 *
 * `host` is the host that was asked, which stands in for one that the reply leaves empty; it may be NULL. The caller
 * owns `*out`, and frees it with `shardroute_router_free`. Any thread may call it.
 *
 * `reply` is `len` bytes, and needs no NUL. It and `host` are borrowed for the call.
 */
shardroute_status shardroute_router_from_reply(const uint8_t *reply,
                                               size_t len,
                                               const char *host,
                                               shardroute_router **out,
                                               shardroute_error **error);

/**
 * How many slots the router's scheme has: 16384, 1024 for Codis, and 0 for any other scheme or a NULL router.
 */
size_t shardroute_router_slot_count(const shardroute_router *router);

/**
 * A key's slot in the router's scheme, or `SHARDROUTE_NO_SLOT` if the scheme has none.
 *
 * A NULL router, or a NULL key with a length other than 0, has no slot either. Allocates nothing.
 *
 * `key` is `len` bytes, borrowed for the call.
 */
uint16_t shardroute_router_slot(const shardroute_router *router, const uint8_t *key, size_t len);

/**
 * The index of the node that owns a slot, or `SHARDROUTE_NO_OWNER` if none does or there is no such slot.
 *
 * Allocates nothing.
 */
int32_t shardroute_router_owner(const shardroute_router *router, uint16_t slot);

/**
 * The address that takes a read of a node's keys. A replica can lag, and in a cluster it needs `READONLY` first.
 *
 * `from` is one of the `SHARDROUTE_READ_` constants; any other value, or no such node, gives NULL. Count `turn` up, or
 * draw it at random, to spread reads. The string lives as long as the router. Allocates nothing.
 */
const char *shardroute_router_node_reader(const shardroute_router *router, int32_t index, int32_t from, size_t turn);

/**
 * `shardroute_router_node_reader` for the owner of a key, or NULL if it has none.
 *
 * `key` is `len` bytes, borrowed for the call.
 */
const char *shardroute_router_route_read(const shardroute_router *router,
                                         const uint8_t *key,
                                         size_t len,
                                         int32_t from,
                                         size_t turn);

/**
 * Reads an error reply, with or without its `-` and CRLF. `*out` is NULL if it is no redirect, which is no failure.
 *
 * `host` is the host that replied, and may be NULL. The caller owns `*out`, and frees it with
 * `shardroute_redirect_free`. Any thread may call it.
 *
 * `reply` is `len` bytes, and needs no NUL. It and `host` are borrowed for the call.
 */
shardroute_status shardroute_parse_redirect(const uint8_t *reply,
                                            size_t len,
                                            const char *host,
                                            shardroute_redirect **out,
                                            shardroute_error **error);

/**
 * Frees a redirect and its strings. NULL does nothing. No other thread may still be using it.
 */
void shardroute_redirect_free(shardroute_redirect *redirect);

/**
 * The router after a redirect. `MOVED` gives one slot to its new owner, which is appended if it is new.
 *
 * After any other redirect, or a `MOVED` with no `addr`, the new router answers as the old one does. The caller owns
 * `*out`, and frees it with `shardroute_router_free`. `router` is unchanged, and other threads may go on using it.
 */
shardroute_status shardroute_router_moved(const shardroute_router *router,
                                          const shardroute_redirect *redirect,
                                          shardroute_router **out,
                                          shardroute_error **error);

/**
 * A table of the built-in commands. The caller owns it, and frees it with `shardroute_command_table_free`.
 */
shardroute_command_table *shardroute_command_table_new(void);

/**
 * Learns the commands in the RESP2 or RESP3 bytes of a reply to `COMMAND` or `COMMAND INFO`, such as a module's.
 *
 * `added` may be NULL, or else receives how many were new. After a failure the table is as it was. No other thread may
 * use the table meanwhile.
 *
 * `reply` is `len` bytes, borrowed for the call.
 */
shardroute_status shardroute_command_table_extend(shardroute_command_table *table,
                                                  const uint8_t *reply,
                                                  size_t len,
                                                  size_t *added,
                                                  shardroute_error **error);

/**
 * Frees a table. NULL does nothing. No other thread may still be using it.
 */
void shardroute_command_table_free(shardroute_command_table *table);

/**
 * A route to be filled. The caller owns it, and frees it with `shardroute_route_free`.
 */
shardroute_route *shardroute_route_new(void);

/**
 * Frees a route and its arrays. NULL does nothing.
 */
void shardroute_route_free(shardroute_route *route);

/**
 * Fills `route` with where a command goes, given its name and arguments. `table` may be NULL.
 *
 * Keys that must stay together and do not are `SHARDROUTE_ERROR_CROSS_SLOT`, and a key with no owner is
 * `SHARDROUTE_ERROR_UNOWNED`. A command with one key and up to 256 arguments allocates nothing. Threads may share the
 * router and the table, but not the route.
 *
 * Argument `i` is `lens[i]` bytes at `argv[i]`, and there are `argc` of them. The parts of a split command point into
 * those bytes, so keep them until the parts are sent. To route a part again, fill another route.
 */
shardroute_status shardroute_router_route_command(const shardroute_router *router,
                                                  const shardroute_command_table *table,
                                                  const uint8_t *const *argv,
                                                  const size_t *lens,
                                                  size_t argc,
                                                  shardroute_route *route,
                                                  shardroute_error **error);

/**
 * Fills `route` with where a transaction goes as a whole: to one node, or to any if it has no keys.
 *
 * `WATCH`, `MULTI` and `EXEC` may be among the commands, or be left out. The route is never split, and lists no keys.
 * `table` may be NULL. Threads may share the router and the table, but not the route.
 *
 * `commands` is `count` commands. They and their arguments are borrowed for the call.
 */
shardroute_status shardroute_router_route_transaction(const shardroute_router *router,
                                                      const shardroute_command_table *table,
                                                      const shardroute_command *commands,
                                                      size_t count,
                                                      shardroute_route *route,
                                                      shardroute_error **error);

/**
 * The slots that a node owns, or, for `SHARDROUTE_NO_OWNER`, those that no node does.
 *
 * It is empty if there is no such node, or the scheme has no slots.
 */
shardroute_slot_set shardroute_router_node_slots(const shardroute_router *router, int32_t index);

/**
 * Reads slots and ranges with spaces or commas between them, such as "0-5460 7000".
 *
 * `text` is a string, borrowed for the call.
 */
shardroute_status shardroute_slot_set_parse(const char *text, shardroute_slot_set *out, shardroute_error **error);

/**
 * Adds the slots from `first` to `last`, both included.
 */
shardroute_status shardroute_slot_set_add(shardroute_slot_set *set,
                                          uint16_t first,
                                          uint16_t last,
                                          shardroute_error **error);

/**
 * Takes out the slots from `first` to `last`, both included.
 */
shardroute_status shardroute_slot_set_remove(shardroute_slot_set *set,
                                             uint16_t first,
                                             uint16_t last,
                                             shardroute_error **error);

/**
 * Whether a set holds a slot.
 */
bool shardroute_slot_set_contains(const shardroute_slot_set *set, uint16_t slot);

/**
 * How many slots a set holds.
 */
size_t shardroute_slot_set_count(const shardroute_slot_set *set);

/**
 * How many runs of slots a set has, which is at most 8192. Writes the first and last slot of up to `room` of them.
 *
 * `ranges` is NULL, or has room for `room` pairs and does not overlap the set.
 */
size_t shardroute_slot_set_ranges(const shardroute_slot_set *set, uint16_t (*ranges)[2], size_t room);

/**
 * The slots in either set.
 */
shardroute_slot_set shardroute_slot_set_union(const shardroute_slot_set *set, const shardroute_slot_set *other);

/**
 * The slots in both sets. The sets are disjoint if there are none.
 */
shardroute_slot_set shardroute_slot_set_intersection(const shardroute_slot_set *set, const shardroute_slot_set *other);

/**
 * The slots in `set` that are not in `other`. It is a subset of `other` if there are none.
 */
shardroute_slot_set shardroute_slot_set_difference(const shardroute_slot_set *set, const shardroute_slot_set *other);

/**
 * The slots in just one of the sets.
 */
shardroute_slot_set shardroute_slot_set_symmetric_difference(const shardroute_slot_set *set,
                                                             const shardroute_slot_set *other);

/**
 * The slots, of all 16384, that a set does not hold.
 */
shardroute_slot_set shardroute_slot_set_complement(const shardroute_slot_set *set);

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
 * Like `shardroute_call`, with the contents of some workload files in place of the request's `load`.
 *
 * A file may be anything that `--load` takes, such as an RDB file, plain or gzipped. None is copied, so a large one
 * can be mapped into memory.
 *
 * As for `shardroute_call`. File `i` is `lens[i]` bytes at `files[i]`, and is borrowed for the call.
 */
shardroute_status shardroute_call_with_files(const char *name,
                                             const char *request,
                                             const shardroute_router *const *routers,
                                             size_t count,
                                             const uint8_t *const *files,
                                             const size_t *lens,
                                             size_t file_count,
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
