/* Writes the named entry of the embedded archive to a file. */
#include <stdio.h>
#include <stdlib.h>

#include "embedded.h"
#include "spvpack.h"

extern const unsigned entry_count, generated_entry;

int main(int argc, char **argv) {
    spvpack_archive *archive;
    spvpack_context *context;
    if (argc != 3 || spvpack_open_memory(all, sizeof all, NULL, &archive) != SPVPACK_OK) return 2;
    if (spvpack_count(archive) != entry_count || spvpack_find(archive, "generated.spv") != generated_entry) return 3;
    if (spvpack_create_context(archive, 0, &context) != SPVPACK_OK) return 4;

    const size_t entry = spvpack_find(archive, argv[1]), size = spvpack_size(archive, entry);
    void *code = malloc(size);
    if (spvpack_decode(context, entry, code, size) != SPVPACK_OK) return 1;
    FILE *file = fopen(argv[2], "wb");
    return file && fwrite(code, 1, size, file) == size && fclose(file) == 0 ? 0 : 5;
}
