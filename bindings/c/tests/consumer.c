/* A user's program, in C or C++: consumer FILE POOL prints the owner of each key on standard input. */
#include <shardroute.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    static uint8_t text[1 << 16];
    FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
    if (!file) return 2;
    size_t len = fread(text, 1, sizeof text, file);
    fclose(file);

    shardroute_router *router;
    if (shardroute_router_parse(text, len, argv[2], &router, NULL) != SHARDROUTE_OK) return 1;
    char key[256];
    while (scanf("%255s", key) == 1) {
        int32_t index = shardroute_router_route(router, (const uint8_t *)key, strlen(key));
        printf("%s\t%s\n", key, shardroute_router_node_addr(router, index));
    }
    shardroute_router_free(router);
    return 0;
}
