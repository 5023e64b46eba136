/* c/spvpack.c must accept what the Rust reader accepts, give the same bytes, and refuse the rest.
 *
 * The input is an archive, whose header gets a true checksum, or else is laid out as in fuzz/src/unsealed.rs. */
#include "spvpack.h"

#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "spvmin.h"
#include "support.h"

/* Padding lets a few bytes stand for a large entry, so these are what bounds the work. */
enum { MAX_DECODED_ENTRIES = 64, MAX_DECODED_BYTES = 1 << 19 };
enum { HEADER_BYTES = 20 };

static void append(Bytes *to, const void *bytes, size_t size) {
    to->data = realloc(to->data, to->size + size + !(to->size + size));
    CHECK(to->data);
    memcpy(to->data + to->size, bytes, size);
    to->size += size;
}

static void store_word(uint8_t *at, size_t word) {
    for (int byte = 0; byte < 4; byte++) at[byte] = (uint8_t)(word >> 8 * byte);
}

static void append_number(Bytes *to, size_t number) {
    const uint8_t bytes[] = {0xFF, (uint8_t)(number >> 24), (uint8_t)(number >> 16), (uint8_t)(number >> 8),
                             (uint8_t)number};
    append(to, bytes, sizeof bytes);
}

static Bytes frame_of(const uint8_t *bytes, size_t size) {
    Bytes frame = new_bytes(ZSTD_compressBound(size));
    frame.size = ZSTD_compress(frame.data, frame.size, bytes, size, -100);
    CHECK(!ZSTD_isError(frame.size));
    return frame;
}

/* All but the header's checksum. It is empty if the input is too short. */
static Bytes sealed(const uint8_t *input, size_t size) {
    Bytes archive = new_bytes(0);
    if (size < 4) return archive;
    const size_t names_size = input[0] | input[1] << 8, table_size = input[2] | input[3] << 8;
    const size_t block_start = 4 + names_size + table_size;
    if (block_start > size) return archive;
    const Bytes names = frame_of(input + 4, names_size), block = frame_of(input + block_start, size - block_start);

    Bytes table = new_bytes(0);
    uint8_t checksum[4];
    store_word(checksum, crc32_z(0, block.data, block.size));
    append_number(&table, 1);
    append_number(&table, block.size);
    append(&table, checksum, sizeof checksum);
    append(&table, input + 4 + names_size, table_size);
    const Bytes table_frame = frame_of(table.data, table.size);

    append(&archive, "\x89SPVPACK\1\0\0\0sizecrc.", HEADER_BYTES);
    append_number(&archive, names.size);
    append(&archive, names.data, names.size);
    append(&archive, table_frame.data, table_frame.size);
    store_word(archive.data + 12, archive.size - HEADER_BYTES);
    append(&archive, block.data, block.size);
    free(names.data);
    free(block.data);
    free(table.data);
    free(table_frame.data);
    return archive;
}

static void make_header_checksum_true(Bytes archive) {
    if (archive.size < HEADER_BYTES) return;
    size_t index_size = 0;
    for (int byte = 15; byte >= 12; byte--) index_size = index_size << 8 | archive.data[byte];
    if (index_size > archive.size - HEADER_BYTES) return;
    store_word(archive.data + 16, crc32_z(crc32_z(0, archive.data, 16), archive.data + HEADER_BYTES, index_size));
}

static int read_bytes(void *file, uint64_t offset, void *buffer, size_t size) {
    const Bytes *const bytes = file;
    CHECK(offset <= bytes->size && size <= bytes->size - offset);
    memcpy(buffer, bytes->data + offset, size);
    return 1;
}

static void compare_entry(const spvpack_archive *ours, spvpack_context *context, const spvmin_archive *twin,
                          size_t entry) {
    const char *name;
    size_t length, size;
    CHECK(spvmin_archive_name(twin, entry, &name, &length) == SPVMIN_OK);
    CHECK(strlen(spvpack_name(ours, entry)) == length && memcmp(spvpack_name(ours, entry), name, length) == 0);
    CHECK(spvpack_find(ours, spvpack_name(ours, entry)) == entry);
    CHECK(spvmin_archive_size(twin, entry, &size) == SPVMIN_OK && spvpack_size(ours, entry) == size);
    if (size > MAX_DECODED_BYTES) return;

    const size_t misalignment = entry % 4;
    const Bytes expected = new_bytes(size), found = new_bytes(misalignment + size);
    const int is_good = spvmin_archive_decode(twin, entry, expected.data, size) == SPVMIN_OK;
    CHECK(spvpack_decode(context, entry, found.data + misalignment, size) == (is_good ? SPVPACK_OK : SPVPACK_DAMAGED));
    CHECK(!is_good || memcmp(found.data + misalignment, expected.data, size) == 0);
    free(expected.data);
    free(found.data);
}

static void compare(Bytes file) {
    spvmin_archive *twin = NULL;
    spvpack_archive *ours;
    const spvpack_status status = file.size % 2 ? spvpack_open_memory(file.data, file.size, NULL, &ours)
                                                : spvpack_open_callback(read_bytes, &file, file.size, NULL, &ours);
    CHECK((status == SPVPACK_OK) == (spvmin_archive_open(file.data, file.size, &twin) == SPVMIN_OK));
    if (status != SPVPACK_OK) return;

    const size_t count = spvpack_count(ours), cache_limit = file.size % 3 ? SPVPACK_DEFAULT_CACHE : 0;
    spvpack_context *context;
    CHECK(count == spvmin_archive_count(twin));
    CHECK(spvpack_create_context(ours, cache_limit, &context) == SPVPACK_OK);
    for (size_t entry = 0; entry < count && entry < MAX_DECODED_ENTRIES; entry++) {
        compare_entry(ours, context, twin, entry);
        CHECK(spvpack_cache_size(context) <= cache_limit);
    }
    spvpack_destroy_context(context);
    spvpack_close(ours);
    spvmin_archive_close(twin);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    const int is_archive = size > 0 && input[0] == 0x89 && (size == 1 || input[1] == 'S');
    const Bytes file = is_archive ? new_bytes(size) : sealed(input, size);
    if (is_archive) memcpy(file.data, input, size);
    make_header_checksum_true(file);
    compare(file);
    free(file.data);
    return 0;
}
