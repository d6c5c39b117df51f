/* What the tests share. This file is both C99 and C++. */
#include <shardroute.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(holds) ((holds) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #holds), exit(1)))
#define BYTES(text) (const uint8_t *)(text), strlen(text)
#define SAME(a, b) (strcmp(a, b) == 0)
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* These take a call whose last argument is `&error`. */
#define OK(call) expect(__FILE__, __LINE__, call, SHARDROUTE_OK, "")
#define REFUSED(call, kind, words) expect(__FILE__, __LINE__, call, SHARDROUTE_ERROR_##kind, words)
static shardroute_error *error;

static inline void expect(const char *file, int line, shardroute_status status, shardroute_status expected,
                          const char *words) {
    if (status != expected || shardroute_error_status(error) != status || !*shardroute_error_code(error) != !status ||
        !strstr(shardroute_error_message(error), words)) {
        fprintf(stderr, "%s:%d: got status %d: %s\n", file, line, status, shardroute_error_message(error));
        exit(1);
    }
    shardroute_error_free(error);
    error = NULL;
}

static inline shardroute_router *parsed(const char *text) {
    shardroute_router *router;
    OK(shardroute_router_parse(BYTES(text), NULL, &router, &error));
    return router;
}

/* A file's text, until the next call. */
static inline char *contents(const char *path) {
    static char text[1 << 18];
    FILE *file = fopen(path, "rb");
    CHECK(file);
    text[fread(text, 1, sizeof text - 1, file)] = 0;
    CHECK(feof(file) && !fclose(file));
    return text;
}

/* The words of a line, which must outlive them, as pointers and lengths. */
typedef struct {
    const uint8_t *argv[320];
    size_t lens[320], argc;
} Words;
#define SPREAD(words) (words).argv, (words).lens, (words).argc

static inline Words words_of(const char *line) {
    Words words;
    for (words.argc = 0; *line; line += *line == ' ') {
        CHECK(words.argc < COUNT(words.argv));
        words.argv[words.argc] = (const uint8_t *)line;
        line += words.lens[words.argc++] = strcspn(line, " ");
    }
    return words;
}

/* "bar" (slot 5061) is the first node's, and "foo" (12182) the second's. "123456789" (12739) has no owner. */
#define HALVES                                                                    \
    "{scheme: redis-cluster, nodes: [{addr: 'a:1', slots: [[0, 8191]]},"         \
    " {addr: 'b:1', replicas: ['r:1', 's:1'], slots: [[8192, 12738], [12740, 16383]]}]}"
