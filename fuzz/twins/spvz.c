/* c/spvz.c must accept what the Rust decoder accepts, refuse the rest, and write the same words either way.
 *
 * The checksum is checked last, so a mutated file runs through the whole decoder, and the words are compared even when
 * it fails. An input that is a module is compressed first, which gives files with true checksums. */
#include "spvz.h"

#include <string.h>

#include "spvmin.h"
#include "support.h"

/* Padding lets a few bytes stand for a large module, so this is what bounds the work. */
enum { MAX_DECODED_BYTES = 1 << 18, BOUND_OFFSET = 12 };

/* `expected` is the module, if it is known. */
static void compare(const uint8_t *file, size_t file_size, const uint8_t *expected) {
    size_t size = 0;
    const int has_size = spvmin_spvz_decoded_size(file, file_size, &size) == SPVMIN_OK;
    CHECK(spvz_decoded_size(file, file_size) == (has_size ? size : 0));
    if (!has_size || size > MAX_DECODED_BYTES) return;

    const Bytes ours = new_bytes(size), theirs = new_bytes(size), scratch = new_bytes(spvz_scratch_size(file, file_size));
    memset(ours.data, 0, size);
    const int is_good = spvz_decode(file, file_size, (uint32_t *)(void *)ours.data, size, scratch.data, scratch.size) == SPVZ_OK;
    CHECK(is_good == (spvmin_spvz_decode(file, file_size, theirs.data, size) == SPVMIN_OK));
    /* The bound comes last, and a decoder that has failed need not get that far. */
    if (!is_good) memcpy(ours.data + BOUND_OFFSET, theirs.data + BOUND_OFFSET, 4);
    CHECK(memcmp(ours.data, theirs.data, size) == 0);
    CHECK(!expected || (is_good && memcmp(ours.data, expected, size) == 0));
    free(ours.data);
    free(theirs.data);
    free(scratch.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    uint8_t *file;
    size_t file_size;
    if (spvmin_spvz_encode(input, size, &file, &file_size) == SPVMIN_OK) {
        CHECK(spvz_decoded_size(file, file_size) == size);
        compare(file, file_size, input);
        spvmin_free_bytes(file, file_size);
    } else {
        compare(input, size, NULL);
    }
    return 0;
}
