/* Reads the first module of an archive, which takes the library's zstd, and sends it through both halves of .spvz.
 * With WITH_ZSTD or WITH_NEIGHBOUR it also calls a library that has symbols in common with cargo's libspvmin.a. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "spvmin.h"
#include "spvz.h"

#ifdef WITH_ZSTD
#include <zstd.h>
#endif
int neighbour_catches_panic(void);

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(EXIT_FAILURE)))

int main(int argc, char **argv) {
    static char bytes[1 << 16], scratch[SPVZ_MAX_SCRATCH_SIZE];
    static uint32_t module[1 << 14], decoded[1 << 14];
    spvmin_archive *archive;
    uint8_t *encoded;
    size_t size, encoded_size;

    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    CHECK(file);
    CHECK(spvmin_archive_open(bytes, fread(bytes, 1, sizeof bytes, file), &archive) == SPVMIN_OK);
    CHECK(spvmin_archive_size(archive, 0, &size) == SPVMIN_OK);
    CHECK(spvmin_archive_decode(archive, 0, module, sizeof module) == SPVMIN_OK);
    CHECK(spvmin_spvz_encode(module, size, &encoded, &encoded_size) == SPVMIN_OK);
    CHECK(spvz_decode(encoded, encoded_size, decoded, sizeof decoded, scratch, sizeof scratch) == SPVZ_OK);
    CHECK(memcmp(module, decoded, size) == 0);
    CHECK(spvmin_archive_size(archive, 1, &encoded_size) != SPVMIN_OK && *spvmin_message());
#ifdef WITH_ZSTD
    CHECK(ZSTD_versionNumber() == ZSTD_VERSION_NUMBER);
    CHECK(!ZSTD_isError(ZSTD_compress(bytes, sizeof bytes, module, size, 3)));
#endif
#ifdef WITH_NEIGHBOUR
    CHECK(neighbour_catches_panic());
#endif
    printf("%zu\n", size);
    return EXIT_SUCCESS;
}
