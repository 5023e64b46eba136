/* What the test programs and benchmarks of the C decoders share. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Aborts, so that a fuzzer keeps the input. */
#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

typedef struct Bytes {
    uint8_t *data;
    size_t size;
} Bytes;

/* Has no byte to spare, so that a sanitizer sees any overrun. Release `data` with free. */
static inline Bytes new_bytes(size_t size) {
    const Bytes bytes = {(uint8_t *)malloc(size ? size : 1), size};
    CHECK(bytes.data);
    return bytes;
}

static inline Bytes read_file(const char *path) {
    FILE *const stream = fopen(path, "rb");
    CHECK(stream && fseek(stream, 0, SEEK_END) == 0);
    const Bytes bytes = new_bytes((size_t)ftell(stream));
    rewind(stream);
    CHECK(fread(bytes.data, 1, bytes.size, stream) == bytes.size);
    fclose(stream);
    return bytes;
}

#endif
