/* Plays vector files, per call, in both batch forms and in groups. Run it in their directory, with their names. */
#include <jansson.h>
#include <shardroute.h>

#include "check.h"

enum { MAX_KEYS = 1 << 15, MAX_BYTES = 1 << 22 };
static uint8_t bytes[MAX_BYTES];
static const uint8_t *keys[MAX_KEYS];
static size_t count, lens[MAX_KEYS], offsets[MAX_KEYS + 1];
static int32_t expected[MAX_KEYS], indexes[2][MAX_KEYS];
static uint16_t slots[2][MAX_KEYS];

static void add_key(const char *text, size_t len, int is_hex, const json_t *answer) {
    CHECK(count < MAX_KEYS && offsets[count] + len <= MAX_BYTES && json_is_integer(answer));
    uint8_t *key = bytes + offsets[count];
    len /= is_hex ? 2 : 1;
    for (size_t i = 0; i < len; i++)
        key[i] = is_hex ? strtol((char[]){text[2 * i], text[2 * i + 1], 0}, NULL, 16) : text[i];
    keys[count] = key, lens[count] = len, expected[count] = json_integer_value(answer);
    offsets[count + 1] = offsets[count] + len;
    count++;
}

static void read_keys(const char *set, const json_t *answers) {
    static char line[1 << 18];
    int is_hex = SAME(set, "binary");
    CHECK(is_hex || SAME(set, "text"));
    FILE *file = fopen(is_hex ? "keys/binary.hex" : "keys/text.txt", "rb");
    CHECK(file);
    for (count = 0; fgets(line, sizeof line, file);)
        add_key(line, strcspn(line, "\n"), is_hex, json_array_get(answers, count));
    CHECK(count > 0 && count == json_array_size(answers));
    fclose(file);
}

static shardroute_router *codis_with_a_node_for_each_slot(void) {
    static char text[1 << 16];
    char *end = text + sprintf(text, "{\"scheme\": \"codis\", \"nodes\": [");
    for (int slot = 0; slot < 1024; slot++)
        end += sprintf(end, "{\"addr\": \"n%d\", \"slots\": [[%d, %d]]}%s", slot, slot, slot, slot < 1023 ? "," : "]}");
    return parsed(text);
}

static void groups_agree(const shardroute_router *router) {
    shardroute_groups *groups;
    OK(shardroute_router_group(router, keys, lens, count, &groups, &error));
    size_t seen = groups->unowned_count;
    for (size_t i = 0; i < groups->unowned_count; i++)
        CHECK(expected[groups->unowned[i]] == SHARDROUTE_NO_OWNER);
    for (const shardroute_group *group = groups->groups; group < groups->groups + groups->count; group++) {
        for (size_t i = 0; i < group->count; i++, seen++)
            CHECK(expected[group->positions[i]] == group->node && (!i || group->positions[i - 1] < group->positions[i]));
    }
    CHECK(seen == count);
    shardroute_groups_free(groups);
}

static void play(const char *path, json_t *vector) {
    const char *name, *set, *hex, *why;
    json_t *topology = json_object_get(vector, "topology"), *answers, *extras = NULL, *extra, *answer;
    size_t i;
    CHECK(!json_unpack(vector, "{s:s, s?o, s:s, s:o, s?o !}", "name", &name, "topology", &topology, "keys", &set,
                       topology ? "owners" : "slots", &answers, "extra", &extras));
    read_keys(set, answers);
    json_array_foreach(extras, i, extra) {
        CHECK(!json_unpack(extra, "{s:s, s:o, s:s !}", "key_hex", &hex, topology ? "owner" : "slot", &answer, "why", &why));
        add_key(hex, strlen(hex), 1, answer);
    }

    shardroute_router *router = NULL;
    if (topology) {
        char *text = json_dumps(topology, 0);
        router = parsed(text);
        free(text);
    } else if (strstr(path, "codis")) {
        router = codis_with_a_node_for_each_slot();
        for (i = 0; i < count; i++)
            CHECK(shardroute_router_slot(router, keys[i], lens[i]) == expected[i]);
    }
    if (router) {
        groups_agree(router);
        CHECK(!shardroute_router_route_many(router, keys, lens, count, indexes[0], NULL));
        CHECK(!shardroute_router_route_many_packed(router, bytes, offsets[count], offsets, count, indexes[1], NULL));
    } else {
        CHECK(!shardroute_slot_many(keys, lens, count, slots[0], NULL));
        CHECK(!shardroute_slot_many_packed(bytes, offsets[count], offsets, count, slots[1], NULL));
    }
    for (i = 0; i < count; i++) {
        int single = router ? shardroute_router_route(router, keys[i], lens[i]) : shardroute_slot(keys[i], lens[i]);
        int many = router ? indexes[0][i] : slots[0][i], packed = router ? indexes[1][i] : slots[1][i];
        if (single != expected[i] || many != expected[i] || packed != expected[i]) {
            fprintf(stderr, "%s, %s, key %zu: got %d, %d and %d, expected %d\n", path, name, i, single, many, packed,
                    expected[i]);
            exit(1);
        }
    }
    shardroute_router_free(router);
}

int main(int argc, char **argv) {
    CHECK(argc > 1);
    for (int arg = 1; arg < argc; arg++) {
        json_t *file = json_load_file(argv[arg], 0, NULL), *cases = json_object_get(file, "cases");
        CHECK(json_array_size(cases) > 0);
        for (size_t i = 0; i < json_array_size(cases); i++)
            play(argv[arg], json_array_get(cases, i));
        printf("%s: %zu cases match\n", argv[arg], json_array_size(cases));
        json_decref(file);
    }
    return 0;
}
