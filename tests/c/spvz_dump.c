/* Decodes each .spvz file to standard output, and checks the calls that must fail. Usage: spvz_dump FILE... */
#include "spvz.h"

#include <string.h>

#include "support.h"

static spvz_status dump(Bytes file) {
    const size_t size = spvz_decoded_size(file.data, file.size), needed = spvz_scratch_size(file.data, file.size);
    const Bytes module = new_bytes(size), scratch = new_bytes(needed + 1);
    uint32_t *const words = (uint32_t *)(void *)module.data;
    CHECK(needed <= SPVZ_MAX_SCRATCH_SIZE && (size == 0) == (needed == 0));
    memset(scratch.data, 0xA5, scratch.size);
    if (size != 0) {
        CHECK(spvz_decode(file.data, file.size, words, size - 1, scratch.data, needed) == SPVZ_BUFFER_TOO_SMALL);
        CHECK(spvz_decode(file.data, file.size, words, size, scratch.data, needed - 1) == SPVZ_BUFFER_TOO_SMALL);
        CHECK(spvz_decode(file.data, file.size, NULL, size, scratch.data, needed) == SPVZ_BUFFER_TOO_SMALL);
    }
    const spvz_status status = spvz_decode(file.data, file.size, words, size, scratch.data + 1, needed);
    if (status == SPVZ_OK) CHECK(fwrite(words, 1, size, stdout) == size);
    free(module.data);
    free(scratch.data);
    return status;
}

int main(int argc, char **argv) {
    CHECK(spvz_decode(NULL, 0, NULL, 0, NULL, 0) == SPVZ_NOT_SPVZ);
    for (int at = 1; at < argc; at++) {
        const Bytes file = read_file(argv[at]);
        const spvz_status status = dump(file);
        free(file.data);
        if (status != SPVZ_OK) return (int)status;
    }
    return 0;
}
