#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(holds) ((holds) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #holds), exit(1)))
#define BYTES(text) (const uint8_t *)(text), strlen(text)
#define SAME(a, b) (strcmp(a, b) == 0)
