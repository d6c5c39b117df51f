/* Groups, candidates, fields and other programs' files. Run it in the checkout's root. */
#define _POSIX_C_SOURCE 200112L /* setenv */
#include "check.h"

static void groups_keep_positions_and_slots(void) {
    shardroute_router *cluster = parsed(HALVES), *pool = parsed("{scheme: modulo, nodes: ['a:1']}");
    shardroute_groups *found, *slotless, *none;
    Words keys = words_of("foo 123456789 bar {foo}x");
    OK(shardroute_router_group(cluster, SPREAD(keys), &found, &error));
    OK(shardroute_router_group(pool, SPREAD(keys), &slotless, &error));
    OK(shardroute_router_group(pool, NULL, NULL, 0, &none, &error));
    REFUSED(shardroute_router_group(pool, NULL, NULL, 1, &none, &error), INVALID_ARGUMENT, "keys: got NULL");
    shardroute_router_free(cluster), shardroute_router_free(pool);

    const shardroute_group *a = &found->groups[0], *b = &found->groups[1];
    CHECK(found->count == 2 && found->unowned_count == 1 && found->unowned[0] == 1);
    CHECK(a->node == 0 && a->count == 1 && a->positions[0] == 2 && a->slots[0] == 5061);
    CHECK(b->node == 1 && b->count == 2 && b->positions[0] == 0 && b->positions[1] == 3 && b->slots[1] == 12182);
    CHECK(slotless->count == 1 && slotless->groups[0].count == 4 && !slotless->groups[0].slots);
    CHECK(none->count == 0 && none->unowned_count == 0);
    shardroute_groups_free(found), shardroute_groups_free(slotless), shardroute_groups_free(none);
}

static void the_second_candidate_takes_over(void) {
    shardroute_router *pool = parsed("{scheme: go-redis, nodes: ['a:1', 'b:1', 'c:1']}"), *down;
    int32_t next[5] = {7, 7, 7, 7, 7};
    CHECK(shardroute_router_candidates(pool, BYTES("foo"), 1, next) == 1 && next[1] == 7);
    CHECK(shardroute_router_candidates(pool, BYTES("foo"), 5, next) == 3 && next[3] == 7);
    CHECK(next[0] == shardroute_router_route(pool, BYTES("foo")) && (1 << next[0] | 1 << next[1] | 1 << next[2]) == 7);
    const char *owner = shardroute_router_node_addr(pool, next[0]);
    OK(shardroute_router_without(pool, &owner, 1, &down, &error));
    CHECK(shardroute_router_route(down, BYTES("foo")) == next[1]);
    CHECK(!shardroute_router_candidates(pool, BYTES("foo"), 2, NULL));
    CHECK(!shardroute_router_candidates(NULL, BYTES("foo"), 2, next));
    CHECK(shardroute_router_slot(pool, BYTES("foo")) == SHARDROUTE_NO_SLOT && !shardroute_router_slot_count(pool));
    shardroute_router_free(pool), shardroute_router_free(down);
}

/* CRC-16/XMODEM of "foo" is 0xAF96, and of "123456789" 0x31C3. */
static void fields_pick_a_tenants_shard(void) {
    shardroute_router *tenants = parsed(contents("examples/tenants.yaml")), *cluster = parsed(HALVES);
    Words fields = words_of("foo cart 123456789"), too_few = words_of("foo cart");
    int32_t index;
    OK(shardroute_router_route_fields(tenants, SPREAD(fields), &index, &error));
    CHECK(SAME(shardroute_router_node_addr(tenants, index), "shard-6-data-3"));
    CHECK(index == shardroute_router_route(tenants, BYTES("foo:cart:123456789")));
    REFUSED(shardroute_router_route_fields(tenants, SPREAD(too_few), &index, &error), INVALID_ARGUMENT, "expected 3");
    REFUSED(shardroute_router_route_fields(cluster, SPREAD(fields), &index, &error), UNSUPPORTED, "layered");
    shardroute_router_free(tenants), shardroute_router_free(cluster);
}

static int warns(const shardroute_router *router, const char *words) {
    int found = 0;
    for (size_t i = 0; i < shardroute_router_warning_count(router); i++)
        found |= strstr(shardroute_router_warning(router, i), words) != NULL;
    return found;
}

static void other_programs_files_keep_their_warnings(void) {
    shardroute_router *ketama = parsed("10.0.1.1:11211 600\n10.0.1.2:11211 300");
    shardroute_router *nginx = parsed("http { upstream u { hash $uri; server a.example:80; server b.example:80; } }");
    shardroute_router *codis = parsed(contents("tests/samples/codis/slots-status.json"));
    CHECK(shardroute_router_node_weight(ketama, 1) == 30 && warns(ketama, "line 2: libketama reads the weight"));
    CHECK(shardroute_router_node_count(nginx) == 2 && warns(nginx, "a.example"));
    CHECK(shardroute_router_slot_count(codis) == 1024 && shardroute_router_owner(codis, 1024) == SHARDROUTE_NO_OWNER);
    shardroute_router_free(ketama), shardroute_router_free(nginx), shardroute_router_free(codis);
}

#define LOCATION(n) "{addr: 'c" #n ":6379', name: 'redis://app:${CACHE_PASSWORD}@c" #n ":6379/1'},"

/* The owners are from django-redis 7.0.0. */
static void a_django_password_comes_from_the_environment(void) {
    const char *text = "{scheme: django-redis, nodes: [" LOCATION(1) LOCATION(2) LOCATION(3) LOCATION(4) LOCATION(5) "]}";
    shardroute_router *ring;
    CHECK(!unsetenv("CACHE_PASSWORD"));
    REFUSED(shardroute_router_parse(BYTES(text), NULL, &ring, &error), INVALID_TOPOLOGY, "CACHE_PASSWORD is not set");
    CHECK(!setenv("CACHE_PASSWORD", "hunter%40old", 1));
    ring = parsed(text);
    CHECK(shardroute_router_route(ring, BYTES(":1:key0")) == 4 && shardroute_router_route(ring, BYTES(":1:key3")) == 1);
    CHECK(shardroute_router_route(ring, BYTES(":1:key4")) == 0 && shardroute_router_route(ring, BYTES(":1:key6")) == 3);
    shardroute_router_free(ring);
}

int main(void) {
    groups_keep_positions_and_slots();
    the_second_candidate_takes_over();
    fields_pick_a_tenants_shard();
    other_programs_files_keep_their_warnings();
    a_django_password_comes_from_the_environment();
    return 0;
}
