/* Prints each entry's name, a newline and its bytes. If the archive is refused, it prints why and exits with 1.
 *
 * usage: spvpack_dump memory|callback ARCHIVE */
#include <string.h>

#include "spvpack.h"
#include "support.h"

#ifdef SPVPACK_NO_ZSTD
#include <zstd.h>

static size_t decompress(void *user, void *output, size_t output_size, const void *frame, size_t frame_size) {
    (void)user;
    return ZSTD_decompress(output, output_size, frame, frame_size);
}
#endif

static int read_at(void *file, uint64_t offset, void *buffer, size_t size) {
    return fseek((FILE *)file, (long)offset, SEEK_SET) == 0 && fread(buffer, 1, size, (FILE *)file) == size;
}

static spvpack_status dump(const spvpack_archive *archive) {
    spvpack_context *context;
    spvpack_status status = spvpack_create_context(archive, SPVPACK_DEFAULT_CACHE, &context);
    for (size_t entry = 0; status == SPVPACK_OK && entry < spvpack_count(archive); entry++) {
        const size_t size = spvpack_size(archive, entry), misalignment = entry % 4;
        const Bytes buffer = new_bytes(misalignment + size);
        CHECK(spvpack_find(archive, spvpack_name(archive, entry)) == entry);
        status = spvpack_decode(context, entry, buffer.data + misalignment, size);
        if (status == SPVPACK_OK) {
            puts(spvpack_name(archive, entry));
            CHECK(fwrite(buffer.data + misalignment, 1, size, stdout) == size);
        }
        free(buffer.data);
    }
    spvpack_destroy_context(context);
    return status;
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    spvpack_options options;
    memset(&options, 0, sizeof options);
#ifdef SPVPACK_NO_ZSTD
    options.decompress = decompress;
#endif
    const Bytes bytes = read_file(argv[2]), misaligned = new_bytes(1 + bytes.size);
    memcpy(misaligned.data + 1, bytes.data, bytes.size);
    FILE *const file = fopen(argv[2], "rb");
    CHECK(file);

    spvpack_archive *archive;
    spvpack_status status = strcmp(argv[1], "memory") == 0
                                ? spvpack_open_memory(misaligned.data + 1, bytes.size, &options, &archive)
                                : spvpack_open_callback(read_at, file, bytes.size, &options, &archive);
    if (status == SPVPACK_OK) status = dump(archive);
    if (status != SPVPACK_OK) fprintf(stderr, "%s\n", spvpack_status_text(status));
    spvpack_close(archive);
    fclose(file);
    free(bytes.data);
    free(misaligned.data);
    return status != SPVPACK_OK;
}
