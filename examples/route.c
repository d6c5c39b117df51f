/*
 * Prints the node that owns each key.
 *
 *     cc examples/route.c $(pkg-config --cflags --libs shardroute) -o route
 *     ./route examples/nutcracker.yml user:1000
 */
#include <shardroute.h>
#include <stdio.h>
#include <string.h>

/* One byte past the library's limit, so that a longer file is refused and not cut short. */
static uint8_t text[(64 << 20) + 1];

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: route TOPOLOGY KEY...\n", stderr);
        return 2;
    }
    FILE *file = fopen(argv[1], "rb");
    size_t len = file ? fread(text, 1, sizeof text, file) : 0;
    if (!file || ferror(file)) {
        perror(argv[1]);
        return 2;
    }
    fclose(file);

    shardroute_router *router;
    shardroute_error *error;
    if (shardroute_router_parse(text, len, NULL, &router, &error) != SHARDROUTE_OK) {
        fprintf(stderr, "%s: %s\n", argv[1], shardroute_error_message(error));
        shardroute_error_free(error);
        return 2;
    }
    for (size_t i = 0; i < shardroute_router_warning_count(router); i++)
        fprintf(stderr, "warning: %s\n", shardroute_router_warning(router, i));

    int unowned = 0;
    for (int i = 2; i < argc; i++) {
        int32_t index = shardroute_router_route(router, (const uint8_t *)argv[i], strlen(argv[i]));
        unowned |= index == SHARDROUTE_NO_OWNER;
        printf("%s\t%s\n", argv[i], index == SHARDROUTE_NO_OWNER ? "-" : shardroute_router_node_addr(router, index));
    }
    shardroute_router_free(router);
    return unowned;
}
