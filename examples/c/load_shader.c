/* Loads one shader from an archive that is compiled in, as an engine would before vkCreateShaderModule. */
#include <stdio.h>
#include <stdlib.h>

#include "shaders.h"
#include "spvmin.h"

int main(int argc, char **argv) {
    spvmin_archive *archive = NULL;
    uint32_t *code = NULL;
    size_t index = 0, size = 0;

    int loaded = spvmin_archive_open(shaders_spvpack, sizeof shaders_spvpack, &archive) == SPVMIN_OK &&
                 spvmin_archive_find(archive, argc > 1 ? argv[1] : "skin.vert.spv", &index) == SPVMIN_OK &&
                 spvmin_archive_size(archive, index, &size) == SPVMIN_OK && (code = malloc(size)) != NULL &&
                 spvmin_archive_decode(archive, index, code, size) == SPVMIN_OK;
    if (loaded) {
        printf("%zu bytes, magic %08x\n", size, (unsigned)code[0]);
    } else {
        fprintf(stderr, "%s\n", spvmin_message());
    }
    free(code);
    spvmin_archive_close(archive);
    return loaded ? EXIT_SUCCESS : EXIT_FAILURE;
}
