/* ours KEYS TOPOLOGY: see against_originals.py. */
#include <shardroute.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { ROUND = 1000, MAX_KEYS = 100000, PASSES = 5 };

static const uint8_t *keys[MAX_KEYS];
static size_t lens[MAX_KEYS];
static int32_t called[MAX_KEYS], batched[MAX_KEYS];

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static void keep_least(double *least, double start) {
    double each = (now() - start) / ROUND;
    if (each < *least) *least = each;
}

int main(int argc, char **argv) {
    FILE *file = argc == 3 ? fopen(argv[1], "r") : NULL;
    shardroute_router *router;
    if (!file || shardroute_router_parse((uint8_t *)argv[2], strlen(argv[2]), NULL, &router, NULL)) return 2;
    size_t count = 0;
    for (char line[4096]; count < MAX_KEYS && fgets(line, sizeof line, file); count++) {
        lens[count] = strcspn(line, "\n");
        keys[count] = (uint8_t *)strdup(line);
    }

    double call = 1e9, batch = 1e9;
    for (int pass = 0; pass < PASSES; pass++) {
        for (size_t first = 0; first + ROUND <= count; first += ROUND) {
            double start = now();
            for (size_t i = first; i < first + ROUND; i++) called[i] = shardroute_router_route(router, keys[i], lens[i]);
            keep_least(&call, start);
        }
        for (size_t first = 0; first + ROUND <= count; first += ROUND) {
            double start = now();
            if (shardroute_router_route_many(router, keys + first, lens + first, ROUND, batched + first, NULL)) return 2;
            keep_least(&batch, start);
        }
    }
    printf("%.2f\n%.2f\n", call, batch);
    for (size_t i = 0; i < count; i++) printf("%d\n", called[i]);
    return memcmp(called, batched, sizeof called) != 0;
}
