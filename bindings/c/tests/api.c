/* The interface, bad input included. This file is both C99 and C++. */
#include <math.h>
#include <pthread.h>
#include <shardroute.h>

#include "check.h"

static const char *const CLUSTER = "{scheme: redis-cluster, nodes: [{addr: 'a:1', name: x, slots: [[0, 9]]},"
                                   " {addr: 'b:1', replicas: ['r:1'], slots: [[12182, 12182]]}]}";
static const char *const POOL = "{scheme: twemproxy, hash: crc32, nodes: [{addr: 'a:1', weight: 3}, 'b:1']}";

#define UNPARSED(text, kind, words) REFUSED(shardroute_router_parse(BYTES(text), NULL, &out, &error), kind, words)

static void nodes_describe_themselves(const shardroute_router *cluster, const shardroute_router *pool) {
    CHECK(shardroute_router_node_count(cluster) == 2 && SAME(shardroute_router_node_addr(cluster, 1), "b:1"));
    CHECK(SAME(shardroute_router_node_name(cluster, 0), "x") && !shardroute_router_node_name(cluster, 1));
    CHECK(shardroute_router_node_replica_count(cluster, 1) == 1 && !shardroute_router_node_replica(cluster, 1, 1));
    CHECK(SAME(shardroute_router_node_replica(cluster, 1, 0), "r:1"));
    CHECK(shardroute_router_node_weight(pool, 0) == 3 && isnan(shardroute_router_node_weight(pool, 1)));
    CHECK(!shardroute_router_node_addr(pool, -1) && !shardroute_router_node_addr(pool, 2));
    CHECK(shardroute_router_node_state(pool, 2) == SHARDROUTE_STATE_NONE && !shardroute_router_node_count(NULL));
    size_t warnings = shardroute_router_warning_count(pool);
    CHECK(warnings > 0 && *shardroute_router_warning(pool, 0) && !shardroute_router_warning(pool, warnings));
}

static void changes_give_new_routers(const shardroute_router *pool) {
    const char *failed = "b:1";
    shardroute_router *down, *edited;
    char *reply;
    CHECK(!shardroute_router_without(pool, &failed, 1, &down, NULL));
    CHECK(shardroute_router_node_state(down, 1) == SHARDROUTE_STATE_DOWN);
    CHECK(!shardroute_router_edit(pool, "{\"add\": [\"c:1\"], \"remove\": [\"a:1\", \"b:1\"]}", &edited, NULL));
    CHECK(shardroute_router_node_count(edited) == 3);
    CHECK(shardroute_router_node_state(edited, 0) == SHARDROUTE_STATE_REMOVED);
    CHECK(shardroute_router_node_state(pool, 0) == SHARDROUTE_STATE_UP);
    const shardroute_router *both[] = {pool, edited};
    CHECK(!shardroute_call("diff", "{\"before\": 0, \"after\": 1}", both, 2, &reply, NULL));
    CHECK(strstr(reply, "\"moved\":1.0") && strstr(reply, "\"to\":\"c:1\""));
    shardroute_string_free(reply);
    shardroute_router_free(down);
    shardroute_router_free(edited);
}

static void bad_input_is_named_and_leaves_results_alone(const shardroute_router *pool) {
    shardroute_router *out = NULL;
    UNPARSED("{scheme: twemproxy, hsah: md5, nodes: ['a:1']}", INVALID_TOPOLOGY, "hash");
    UNPARSED("{scheme: modulo, nodes: []}", INVALID_TOPOLOGY, "nodes");
    UNPARSED("{scheme: twemproxy, nodes: ['a:1', 'a:1']}", INVALID_TOPOLOGY, "nodes[1]");
    UNPARSED("{scheme: twemproxy, nodes: [{addr: 'a:1', weight: 0}]}", INVALID_TOPOLOGY, "nodes[0].weight");
    UNPARSED("{scheme: redis-cluster, nodes: [{addr: 'a:1', slots: [[0, 5]]}, {addr: 'b:1', slots: [[5, 9]]}]}",
             INVALID_TOPOLOGY, "slots");
    UNPARSED("hello", UNKNOWN_FORMAT, "nutcracker.yml");
    CHECK(shardroute_router_parse(BYTES("{\"scheme\": \"modulo\", \"nodes\": [\"a\\u0000\"]}"), NULL, &out, NULL));
    REFUSED(shardroute_router_parse(NULL, 3, NULL, &out, &error), INVALID_ARGUMENT, "text: got NULL");
    REFUSED(shardroute_router_parse(BYTES(POOL), NULL, NULL, &error), INVALID_ARGUMENT, "out: got NULL");
    REFUSED(shardroute_router_parse_with_host(BYTES(POOL), NULL, "\xff", &out, &error), INVALID_ARGUMENT, "UTF-8");
    const char *unknown = "z:1";
    REFUSED(shardroute_router_without(pool, &unknown, 1, &out, &error), UNKNOWN_NODE, "z:1");
    REFUSED(shardroute_router_edit(NULL, "{}", &out, &error), INVALID_ARGUMENT, "router: got NULL");
    char *reply = NULL;
    REFUSED(shardroute_call("dif", "{}", NULL, 0, &reply, &error), INVALID_ARGUMENT, "diff");
    REFUSED(shardroute_call("explain", "{\"topology\": 0, \"key\": 5}", &pool, 1, &reply, &error), INVALID_ARGUMENT, "key");

    const uint8_t *keys[] = {NULL, NULL};
    size_t lens[] = {0, 3}, offsets[] = {0, 2, 4};
    uint16_t slots[] = {7, 7};
    REFUSED(shardroute_slot_many(keys, lens, 2, slots, &error), INVALID_ARGUMENT, "keys[1]: got NULL");
    REFUSED(shardroute_slot_many_packed(BYTES("foo"), offsets, 2, slots, &error), INVALID_ARGUMENT, "offsets[2]");
    CHECK(!out && !reply && slots[0] == 7);
    CHECK(!shardroute_slot_many(keys, lens, 1, slots, NULL) && slots[0] == 0);
    CHECK(!shardroute_router_route_many_packed(pool, NULL, 0, NULL, 0, NULL, NULL));
    CHECK(shardroute_slot(NULL, 0) == 0 && shardroute_slot(NULL, 1) == SHARDROUTE_NO_SLOT);
    CHECK(shardroute_router_route(NULL, BYTES("foo")) == SHARDROUTE_NO_OWNER);
    shardroute_router_free(NULL), shardroute_error_free(NULL), shardroute_string_free(NULL);
}

static void *route_on_a_thread(void *shared) {
    const shardroute_router *cluster = (const shardroute_router *)shared;
    for (int i = 0; i < 1000; i++) {
        CHECK(shardroute_router_route(cluster, BYTES("foo")) == 1);
        CHECK(shardroute_router_route(cluster, BYTES("123456789")) == SHARDROUTE_NO_OWNER);
        CHECK(strncmp(shardroute_router_fingerprint(cluster), "1:", 2) == 0);
    }
    return NULL;
}

int main(void) {
    shardroute_router *cluster, *pool;
    pthread_t threads[4];
    CHECK(SAME(shardroute_version(), SHARDROUTE_VERSION));
    CHECK(!shardroute_router_parse(BYTES(CLUSTER), NULL, &cluster, NULL));
    CHECK(!shardroute_router_parse(BYTES(POOL), NULL, &pool, NULL));
    for (int i = 0; i < 4; i++)
        CHECK(!pthread_create(&threads[i], NULL, route_on_a_thread, cluster));
    for (int i = 0; i < 4; i++)
        CHECK(!pthread_join(threads[i], NULL));
    nodes_describe_themselves(cluster, pool);
    changes_give_new_routers(pool);
    bad_input_is_named_and_leaves_results_alone(pool);
    shardroute_router_free(cluster);
    shardroute_router_free(pool);
    return 0;
}
