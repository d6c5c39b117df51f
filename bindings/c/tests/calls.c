/* The JSON calls. Run it in the checkout's root. */
#include <jansson.h>

#include "check.h"

static json_t *reply;

/* Takes the request over, and keeps the reply until the next call. Topology 0 is `router`. */
static void call(const char *name, const shardroute_router *router, json_t *request) {
    char *text = json_dumps(request, 0), *answer;
    OK(shardroute_call(name, text, &router, router != NULL, &answer, &error));
    json_decref(reply);
    CHECK((reply = json_loads(answer, 0, NULL)));
    shardroute_string_free(answer), free(text), json_decref(request);
}

/* The part of the reply at a path such as "flows.0.to". */
static json_t *at(const char *path) {
    json_t *value = reply;
    for (size_t len; *path; path += len + (path[len] == '.')) {
        len = strcspn(path, ".");
        value = json_is_array(value) ? json_array_get(value, atoi(path)) : json_object_getn(value, path, len);
    }
    CHECK(value);
    return value;
}
#define TEXT(path) json_string_value(at(path))
#define NUMBER(path) json_number_value(at(path))

static void a_tag_lands_where_it_is_asked_to(const shardroute_router *cluster) {
    call("tag", cluster, json_pack("{s:i, s:i}", "topology", 0, "slot", 42));
    CHECK(shardroute_slot(BYTES(TEXT("delimited"))) == 42);
    call("tag", cluster, json_pack("{s:i, s:s}", "topology", 0, "node", "c:1"));
    CHECK(shardroute_router_route(cluster, BYTES(TEXT("delimited"))) == 2);
}

static void a_span_lists_its_nodes_in_order(void) {
    const char *ranges = contents("examples/ranges.yaml");
    call("route_span", NULL, json_pack("{s:s, s:s, s:i, s:i}", "topology", ranges, "prefix", "user:", "first", 30, "last", 40));
    CHECK(json_array_size(reply) == 2 && SAME(TEXT("0.node.addr"), "R0") && SAME(TEXT("0.last"), "33"));
    CHECK(SAME(TEXT("1.node.addr"), "R1") && SAME(TEXT("1.first"), "34"));
}

static void observations_reveal_their_scheme(void) {
    shardroute_router *pool = parsed("{scheme: go-redis, nodes: ['a:1', 'b:1']}");
    json_t *observed = json_array();
    for (int i = 0; i < 60; i++) {
        char key[32];
        sprintf(key, "user:%d", i);
        const char *addr = shardroute_router_node_addr(pool, shardroute_router_route(pool, BYTES(key)));
        json_array_append_new(observed, json_pack("[ss]", key, addr));
    }
    call("identify", NULL, json_pack("{s:o}", "observed", observed));
    CHECK(NUMBER("matches.0.share") == 1 && SAME(TEXT("matches.0.topology.scheme"), "go-redis"));
    shardroute_router_free(pool);
}

static void a_fifth_master_takes_a_fifth(const shardroute_router *cluster) {
    call("diff", cluster, json_pack("{s:i, s:[s]}", "before", 0, "add", "e:1"));
    CHECK(SAME(TEXT("method"), "exact") && NUMBER("moved") * 16384 == 3276 && SAME(TEXT("flows.0.to"), "e:1"));

    call("plan", cluster, json_pack("{s:i, s:[s]}", "before", 0, "add", "e:1"));
    json_t *batch, *move;
    size_t i, j;
    int first, last, moved = 0;
    json_array_foreach(at("batches"), i, batch) json_array_foreach(json_object_get(batch, "moves"), j, move) {
        CHECK(!json_unpack(move, "{s:i, s:i}", "first", &first, "last", &last));
        moved += last - first + 1;
    }
    CHECK(moved == 3276 && json_array_size(at("batches")) >= 7);
}

static void a_workload_is_counted_and_sized(const shardroute_router *cluster) {
    call("analyze", cluster, json_pack("{s:i, s:s}", "router", 0, "load", "key,requests\nbar,2\nfoo,5\n"));
    CHECK(SAME(TEXT("hot_keys.0.key"), "foo") && NUMBER("nodes.1.requests") == 2 && NUMBER("nodes.2.requests") == 5);
    call("capacity", NULL, json_pack("{s:s, s:i}", "data", "40GB", "qps", 120000));
    CHECK(NUMBER("shards") == 6);
}

static void a_dump_is_a_workload(const shardroute_router *cluster) {
    static uint8_t dump[4096];
    FILE *file = fopen("tests/samples/rdb/redis-7.0.rdb.gz", "rb");
    CHECK(file);
    size_t len = fread(dump, 1, sizeof dump, file);
    fclose(file);
    const uint8_t *files[] = {dump};
    const char *request = "{\"router\": 0}";
    char *answer;
    OK(shardroute_call_with_files("analyze", request, &cluster, 1, files, &len, 1, &answer, &error));
    CHECK(strstr(answer, "\"keys\":22,"));
    shardroute_string_free(answer);
}

static void the_higher_epoch_wins_a_merge(void) {
    const char *form = "%040d a:1@2 %s 0 0 1 connected%s\n%040d b:1@2 %s 0 0 %d connected%s\n";
    char stale[256], fresh[256];
    snprintf(stale, sizeof stale, form, 1, "myself,master -", " 0-16383", 2, "master -", 0, "");
    snprintf(fresh, sizeof fresh, form, 1, "master -", " 100-16383", 2, "myself,master -", 2, " 0-99");
    call("merge", NULL, json_pack("{s:[ss]}", "views", stale, fresh));
    CHECK(NUMBER("topology.nodes.0.slots.0.0") == 100 && NUMBER("topology.nodes.1.slots.0.1") == 99);
}

static void a_check_predicts_an_outage(void) {
    const char *view = contents("tests/samples/cluster/healthy-redis7.nodes.txt");
    call("check", NULL, json_pack("{s:[s], s:[s]}", "views", view, "fail", "127.0.0.1:7120"));
    CHECK(NUMBER("owned_slots") == 16384 && json_is_true(at("outage.majority")));
    CHECK(SAME(TEXT("outage.shards.0.promotable.0"), "127.0.0.1:7123"));
    call("check", NULL, json_pack("{s:[s]}", "views", contents("tests/samples/cluster/failed-master-redis8.nodes.txt")));
    CHECK(json_is_false(at("ok")) && SAME(TEXT("findings.0.check"), "failed"));
}

int main(void) {
    shardroute_router *cluster = parsed(
        "{scheme: redis-cluster, nodes: [{addr: 'a:1', slots: [[0, 4095]]}, {addr: 'b:1', slots: [[4096, 8191]]},"
        " {addr: 'c:1', slots: [[8192, 12287]]}, {addr: 'd:1', slots: [[12288, 16383]]}]}");
    a_tag_lands_where_it_is_asked_to(cluster);
    a_span_lists_its_nodes_in_order();
    observations_reveal_their_scheme();
    a_fifth_master_takes_a_fifth(cluster);
    a_workload_is_counted_and_sized(cluster);
    a_dump_is_a_workload(cluster);
    the_higher_epoch_wins_a_merge();
    a_check_predicts_an_outage();
    json_decref(reply), shardroute_router_free(cluster);
    return 0;
}
