/* Counts the library's allocations by standing in front of glibc's allocator.
 * Run it in the checkout's root, with the number of routers to make and drop. */
#include <errno.h>

#include "check.h"

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t), __libc_free(void *);

/* Volatile, since a compiler may take it that an allocation changes nothing that it can see. */
static volatile long allocations, live;

static void *counted(void *block) {
    allocations++, live += block != NULL;
    return block;
}
void *malloc(size_t size) { return counted(__libc_malloc(size)); }
void *calloc(size_t count, size_t size) { return counted(__libc_calloc(count, size)); }
void *realloc(void *block, size_t size) { return live -= block != NULL, counted(__libc_realloc(block, size)); }
int posix_memalign(void **out, size_t align, size_t size) {
    return (*out = counted(__libc_memalign(align, size))) ? 0 : ENOMEM;
}
void free(void *block) { live -= block != NULL, __libc_free(block); }

static void lookups_allocate_nothing(const char *topology) {
    long before = allocations;
    shardroute_router *router = parsed(topology);
    shardroute_route *route = shardroute_route_new();
    Words keys = words_of("user:1:a user:40:b user:70:{c}"), set = words_of("SET user:1:a 1 EX 10");
    Words hset = words_of("HSET user:1:a a 1 b 2 c 3 d 4 e 5 f 6");
    int32_t indexes[3];
    uint16_t slots[3];
    CHECK(allocations > before);

    before = allocations;
    CHECK(shardroute_router_route(router, BYTES("user:1:a")) != SHARDROUTE_NO_OWNER);
    CHECK(shardroute_router_route_read(router, BYTES("user:1:a"), SHARDROUTE_READ_ANY, 1));
    shardroute_router_owner(router, shardroute_router_slot(router, BYTES("user:1:a")));
    OK(shardroute_router_route_many(router, SPREAD(keys), indexes, &error));
    OK(shardroute_slot_many(SPREAD(keys), slots, &error));
    CHECK(shardroute_slot(BYTES("user:1:a")) == slots[0]);
    OK(shardroute_router_route_command(router, NULL, SPREAD(set), route, &error));
    OK(shardroute_router_route_command(router, NULL, SPREAD(hset), route, &error));
    if (allocations != before)
        fprintf(stderr, "lookups allocated with %s\n", topology), exit(1);
    shardroute_route_free(route), shardroute_router_free(router);
}

static void dropped_routers_leak_nothing(long count) {
    shardroute_router *first = parsed(HALVES), *next;
    shardroute_redirect *moved;
    OK(shardroute_parse_redirect(BYTES("MOVED 42 c:1"), NULL, &moved, &error));
    long before = live;
    for (long i = 0; i < count; i++) {
        if (i % 100) {
            next = parsed("{\"scheme\": \"modulo\", \"nodes\": [\"a:1\", \"b:1\"]}");
        } else if (i % 1000) {
            OK(shardroute_router_moved(first, moved, &next, &error));
        } else {
            REFUSED(shardroute_router_parse(BYTES("{scheme: modulo}"), NULL, &next, &error), INVALID_TOPOLOGY, "nodes");
            next = parsed("{scheme: twemproxy, hash: crc32, nodes: ['a:1', 'b:1']}");
            CHECK(shardroute_router_fingerprint(next) && shardroute_router_warning(next, 0));
        }
        CHECK(live > before);
        shardroute_router_free(next);
    }
    CHECK(live == before);
    shardroute_redirect_free(moved), shardroute_router_free(first);
}

int main(int argc, char **argv) {
    CHECK(argc == 2 && atol(argv[1]) > 0);
    const char *pools[] = {"twemproxy", "libmemcached", "libketama", "jedis", "modulo", "nginx", "spymemcached", "dalli",
                           "node-hashring", "uhashring", "pymemcache", "go-redis", "predis", "phpredis", "jump", "rendezvous",
                           "mcrouter", "memcached-proxy", "redis-rb", "django-redis", "memjs", "php-memcache",
                           "python-memcached", "gomemcache"};
    for (size_t i = 0; i < COUNT(pools); i++) {
        char topology[128];
        snprintf(topology, sizeof topology, "{scheme: %s, nodes: ['10.0.0.1:1', '10.0.0.2:1']}", pools[i]);
        lookups_allocate_nothing(topology);
    }
    lookups_allocate_nothing(HALVES);
    lookups_allocate_nothing(contents("tests/samples/codis/slots-status.json"));
    lookups_allocate_nothing(contents("examples/ranges.yaml"));
    lookups_allocate_nothing(contents("examples/tenants.yaml"));
    dropped_routers_leak_nothing(atol(argv[1]));
    return 0;
}
