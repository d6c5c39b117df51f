/* The routes of commands and transactions. Run it in the checkout's root. */
#include <jansson.h>

#include "check.h"

static shardroute_router *router;
static shardroute_command_table *table;
static shardroute_route *route;

static shardroute_status routed(const char *line) {
    Words words = words_of(line);
    return shardroute_router_route_command(router, table, SPREAD(words), route, &error);
}

static int part_is(size_t at, int32_t node, uint16_t slot, const char *line) {
    const shardroute_part *part = &route->parts[at];
    Words words = words_of(line);
    int same = part->node == node && part->slot == slot && part->command.argc == words.argc;
    for (size_t i = 0; same && i < words.argc; i++)
        same = part->command.lens[i] == words.lens[i] && !memcmp(part->command.argv[i], words.argv[i], words.lens[i]);
    return same;
}

static void each_kind_of_route_is_told_apart(void) {
    OK(routed("get foo"));
    CHECK(route->kind == SHARDROUTE_ROUTE_NODE && route->node == 1 && route->slot == 12182 && route->read_only);
    CHECK(route->key_count == 1 && route->keys[0] == 1 && route->merge == SHARDROUTE_MERGE_NONE && !route->part_count);
    OK(routed("ZUNIONSTORE {bar}a 2 {bar}b {bar}c"));
    CHECK(route->node == 0 && !route->read_only && route->key_count == 3 && route->keys[1] == 3);
    OK(routed("SPUBLISH foo hello"));
    CHECK(route->node == 1 && !route->key_count && route->channel_count == 1 && route->channels[0] == 1);
    OK(routed("TIME"));
    CHECK(route->kind == SHARDROUTE_ROUTE_ANY_NODE && route->node == -1 && route->slot == SHARDROUTE_NO_SLOT);
    OK(routed("DBSIZE"));
    CHECK(route->kind == SHARDROUTE_ROUTE_ALL_MASTERS && route->merge == SHARDROUTE_MERGE_SUM);
    OK(routed("CONFIG SET maxmemory 0"));
    CHECK(route->kind == SHARDROUTE_ROUTE_ALL_NODES && route->merge == SHARDROUTE_MERGE_ALL_SUCCEEDED);
    OK(routed("SCAN 0"));
    REFUSED(routed("MSETNX foo 1 bar 2"), CROSS_SLOT, "12182");
    REFUSED(routed("GET 123456789"), UNOWNED, "12739");
    REFUSED(routed("GETT foo"), UNKNOWN_COMMAND, "GETT");
    REFUSED(routed(""), INVALID_COMMAND, "no arguments");
    REFUSED(shardroute_router_route_command(router, NULL, NULL, NULL, 2, route, &error), INVALID_ARGUMENT, "argv");
    CHECK(route->kind == SHARDROUTE_ROUTE_CURSOR);
}

static void split_commands_can_be_put_back_in_order(void) {
    OK(routed("MGET foo bar {foo}x"));
    CHECK(route->kind == SHARDROUTE_ROUTE_SPLIT && route->merge == SHARDROUTE_MERGE_KEY_ORDER && route->part_count == 2);
    CHECK(part_is(0, 1, 12182, "MGET foo {foo}x") && part_is(1, 0, 5061, "MGET bar"));
    CHECK(route->parts[0].key_count == 2 && route->parts[0].positions[1] == 2 && route->parts[1].positions[0] == 1);
    OK(routed("MSETEX 2 foo 1 bar 2 EX 9"));
    CHECK(part_is(0, 1, 12182, "MSETEX 1 foo 1 EX 9") && part_is(1, 0, 5061, "MSETEX 1 bar 2 EX 9"));

    char line[2048] = "DEL bar";
    for (size_t foos = 1; foos <= 300; foos++) {
        OK(routed(strcat(line, " foo")));
        CHECK(route->key_count == foos + 1 && route->keys[foos] == foos + 1 && route->parts[1].key_count == foos);
    }
}

static void a_transaction_goes_to_one_node(void) {
    Words lines[] = {words_of("MULTI"), words_of("INCR foo"), words_of("GET {foo}x"), words_of("GET bar")};
    shardroute_command commands[] = {{SPREAD(lines[0])}, {SPREAD(lines[1])}, {SPREAD(lines[2])}, {SPREAD(lines[3])}};
    OK(shardroute_router_route_transaction(router, NULL, commands, 3, route, &error));
    CHECK(route->kind == SHARDROUTE_ROUTE_NODE && route->slot == 12182 && !route->read_only && !route->part_count);
    REFUSED(shardroute_router_route_transaction(router, NULL, commands, 4, route, &error), CROSS_SLOT, "commands[3]");
}

static void a_servers_reply_teaches_a_modules_command(void) {
    const char *reply = "*1\r\n*6\r\n$8\r\nJSON.GET\r\n:-2\r\n*1\r\n+readonly\r\n:1\r\n:1\r\n:1\r\n";
    size_t added;
    table = shardroute_command_table_new();
    REFUSED(shardroute_command_table_extend(table, (const uint8_t *)reply, 20, &added, &error), SYNTAX, "");
    REFUSED(routed("json.get foo $"), UNKNOWN_COMMAND, "COMMAND");
    OK(shardroute_command_table_extend(table, BYTES(reply), &added, &error));
    OK(routed("json.get foo $"));
    CHECK(added == 1 && route->node == 1 && route->read_only);
    shardroute_command_table_free(table);
    table = NULL;
}

static void keys_are_those_that_the_servers_find(void) {
    shardroute_router *one_node = parsed("{scheme: modulo, nodes: ['a:1']}");
    json_t *file = json_load_file("tests/samples/commands/getkeys.json", JSON_ALLOW_NUL, NULL), *pair, *item;
    size_t i, at, played = 0;
    json_array_foreach(json_object_get(file, "cases"), i, pair) {
        json_t *args = json_array_get(pair, 0), *keys = json_array_get(pair, 1);
        Words words = {.argc = json_array_size(args)};
        if (!json_array_size(keys))
            continue;
        json_array_foreach(args, at, item) {
            words.argv[at] = (const uint8_t *)json_string_value(item), words.lens[at] = json_string_length(item);
        }
        OK(shardroute_router_route_command(one_node, NULL, SPREAD(words), route, &error));
        CHECK(route->key_count == json_array_size(keys));
        json_array_foreach(keys, at, item) CHECK(json_equal(item, json_array_get(args, route->keys[at])));
        played++;
    }
    CHECK(played > 400);
    json_decref(file), shardroute_router_free(one_node);
}

int main(void) {
    router = parsed(HALVES), route = shardroute_route_new();
    each_kind_of_route_is_told_apart();
    split_commands_can_be_put_back_in_order();
    a_transaction_goes_to_one_node();
    a_servers_reply_teaches_a_modules_command();
    keys_are_those_that_the_servers_find();
    shardroute_route_free(route), shardroute_router_free(router);
    return 0;
}
