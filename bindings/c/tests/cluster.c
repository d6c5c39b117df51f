/* Real replies and redirects, reads and slot sets. Run it in tests/samples/cluster, with the replies' names. */
#include <jansson.h>

#include "check.h"

static void a_reply_gives_the_recorded_owners(const char *name) {
    char path[256];
    snprintf(path, sizeof path, "%.*s.expected.json", (int)(strchr(name + 1, '.') - name), name);
    json_t *expected = json_load_file(path, 0, NULL), *range;
    const char *reply = contents(name), *addr;
    shardroute_router *router;
    size_t i, owned = 0;
    int first, last;
    CHECK(expected);
    OK(shardroute_router_from_reply(BYTES(reply), NULL, &router, &error));
    json_array_foreach(json_object_get(expected, "owners"), i, range) {
        CHECK(!json_unpack(range, "[iis]", &first, &last, &addr));
        int32_t owner = shardroute_router_owner(router, first);
        CHECK(SAME(shardroute_router_node_addr(router, owner), addr) && shardroute_router_owner(router, last) == owner);
        json_t *replicas = json_object_get(json_object_get(expected, "replicas"), addr);
        CHECK(shardroute_router_node_replica_count(router, owner) == json_array_size(replicas));
        const char *reader = json_array_size(replicas) ? json_string_value(json_array_get(replicas, 0)) : addr;
        CHECK(SAME(shardroute_router_node_reader(router, owner, SHARDROUTE_READ_REPLICA, 0), reader));
        owned += last - first + 1;
    }
    shardroute_slot_set unowned = shardroute_router_node_slots(router, SHARDROUTE_NO_OWNER);
    CHECK(shardroute_slot_set_count(&unowned) == 16384 - owned);
    shardroute_router_free(router);
    json_decref(expected);
}

static void the_host_that_was_asked_fills_an_empty_one(void) {
    const char *reply = "*1\r\n*3\r\n:0\r\n:16383\r\n*2\r\n$0\r\n\r\n:7000\r\n";
    shardroute_router *router;
    OK(shardroute_router_from_reply(BYTES(reply), "asked", &router, &error));
    CHECK(SAME(shardroute_router_node_addr(router, 0), "asked:7000"));
    shardroute_router_free(router);
    REFUSED(shardroute_router_from_reply((const uint8_t *)reply, 12, NULL, &router, &error), SYNTAX, "");
    REFUSED(shardroute_router_from_reply(BYTES("-NOAUTH no\r\n"), NULL, &router, &error), INVALID_ARGUMENT, "password");
}

static void a_redirect_says_what_to_do(const shardroute_router *before, const char *reply) {
    static const char *const KINDS[] = {
        [SHARDROUTE_REDIRECT_MOVED] = "MOVED",         [SHARDROUTE_REDIRECT_ASK] = "ASK",
        [SHARDROUTE_REDIRECT_TRYAGAIN] = "TRYAGAIN",   [SHARDROUTE_REDIRECT_CROSSSLOT] = "CROSSSLOT",
        [SHARDROUTE_REDIRECT_CLUSTERDOWN] = "CLUSTERDOWN"};
    char kind[32], target[128], addr[256];
    unsigned slot = SHARDROUTE_NO_SLOT;
    int has_target = sscanf(reply, "-%31s %u %127s", kind, &slot, target) == 3, is_lost = has_target && *target == '?';
    shardroute_redirect *next;
    shardroute_router *after;
    OK(shardroute_parse_redirect(BYTES(reply), "asked", &next, &error));
    CHECK(next && SAME(KINDS[next->kind], kind) && next->slot == slot);
    CHECK(next->retry == !SAME(kind, "CROSSSLOT") && next->asking == SAME(kind, "ASK"));
    CHECK(next->wait == (is_lost || SAME(kind, "TRYAGAIN") || SAME(kind, "CLUSTERDOWN")));
    CHECK(next->refresh == (is_lost || SAME(kind, "MOVED") || SAME(kind, "CLUSTERDOWN")));
    if (has_target && !is_lost) {
        snprintf(addr, sizeof addr, "%s:%u", next->host, next->port);
        CHECK(SAME(next->addr, addr) && SAME(addr + (strrchr(target, ':') == target ? strlen("asked") : 0), target));
    } else {
        CHECK(!next->addr && !next->host);
    }

    OK(shardroute_router_moved(before, next, &after, &error));
    int moves = SAME(kind, "MOVED") && !is_lost;
    CHECK(shardroute_router_node_count(after) == 2 + moves);
    CHECK(shardroute_router_owner(after, slot) == (moves ? 2 : shardroute_router_owner(before, slot)));
    CHECK(!moves || (SAME(shardroute_router_node_addr(after, 2), addr) && shardroute_router_owner(before, slot) < 2));
    shardroute_router_free(after), shardroute_redirect_free(next);
}

static void every_recorded_redirect_is_read(const shardroute_router *router) {
    size_t count = 0;
    strtok(contents("errors.tsv"), "\n");
    for (const char *line; (line = strtok(NULL, "\n")); count++)
        a_redirect_says_what_to_do(router, strrchr(line, '\t') + 1);
    CHECK(count > 50);

    shardroute_redirect *next;
    shardroute_router *after;
    OK(shardroute_parse_redirect(BYTES("-MOVED 16384 a:1\r\n"), NULL, &next, &error));
    CHECK(!next);
    REFUSED(shardroute_router_moved(router, next, &after, &error), INVALID_ARGUMENT, "redirect: got NULL");
}

static void reads_take_turns(const shardroute_router *router) {
    const char *replicas[] = {"r:1", "s:1", "r:1"}, *any[] = {"r:1", "s:1", "b:1"};
    for (size_t turn = 0; turn < 3; turn++) {
        CHECK(SAME(shardroute_router_route_read(router, BYTES("foo"), SHARDROUTE_READ_MASTER, turn), "b:1"));
        CHECK(SAME(shardroute_router_route_read(router, BYTES("foo"), SHARDROUTE_READ_REPLICA, turn), replicas[turn]));
        CHECK(SAME(shardroute_router_route_read(router, BYTES("foo"), SHARDROUTE_READ_ANY, turn), any[turn]));
    }
    CHECK(!shardroute_router_route_read(router, BYTES("123456789"), SHARDROUTE_READ_ANY, 0));
    CHECK(!shardroute_router_route_read(router, BYTES("foo"), 3, 0));
}

static int is(shardroute_slot_set set, const char *text) {
    shardroute_slot_set expected;
    OK(shardroute_slot_set_parse(text, &expected, &error));
    return !memcmp(&set, &expected, sizeof set);
}

static void slot_sets_combine(const shardroute_router *router) {
    shardroute_slot_set a = {{0}}, b = shardroute_router_node_slots(router, 1);
    uint16_t ranges[2][2] = {{0}};
    OK(shardroute_slot_set_add(&a, 8000, 9000, &error));
    OK(shardroute_slot_set_remove(&a, 8001, 8099, &error));
    REFUSED(shardroute_slot_set_add(&a, 0, 16384, &error), INVALID_ARGUMENT, "16383");
    REFUSED(shardroute_slot_set_parse("9-1", &a, &error), SYNTAX, "9-1");
    CHECK(sizeof a == 2048 && a.bits[1000] == 1 && shardroute_slot_set_count(&a) == 902);
    CHECK(shardroute_slot_set_contains(&a, 9000) && !shardroute_slot_set_contains(&a, 9001));
    CHECK(!shardroute_slot_set_contains(&b, SHARDROUTE_NO_SLOT) && shardroute_slot_set_ranges(&b, NULL, 0) == 2);
    CHECK(shardroute_slot_set_ranges(&b, ranges, 1) == 2 && ranges[0][1] == 12738 && ranges[1][0] == 0);
    CHECK(is(shardroute_slot_set_union(&a, &b), "8000 8100-12738 12740-16383"));
    CHECK(is(shardroute_slot_set_intersection(&a, &b), "8192-9000"));
    CHECK(is(shardroute_slot_set_difference(&a, &b), "8000, 8100-8191"));
    CHECK(is(shardroute_slot_set_symmetric_difference(&a, &b), "8000 8100-8191 9001-12738 12740-16383"));
    CHECK(is(shardroute_slot_set_complement(&b), "0-8191 12739") && is(shardroute_slot_set_complement(NULL), "0-16383"));
}

int main(int argc, char **argv) {
    shardroute_router *router = parsed(HALVES);
    CHECK(argc > 35);
    for (int arg = 1; arg < argc; arg++)
        a_reply_gives_the_recorded_owners(argv[arg]);
    the_host_that_was_asked_fills_an_empty_one();
    every_recorded_redirect_is_read(router);
    reads_take_turns(router);
    slot_sets_combine(router);
    shardroute_router_free(router);
    return 0;
}
