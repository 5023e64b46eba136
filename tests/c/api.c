/* Calls every function, rightly and wrongly. Usage: api MODULE ARCHIVE; prints the module's fingerprint and key. */
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "spvmin.h"

static uint32_t *module, *shrunk;
static size_t module_size, shrunk_count;
static spvmin_archive *archive;

static void *load(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    void *bytes = malloc(1 << 16);
    *size = fread(bytes, 1, 1 << 16, file);
    fclose(file);
    return bytes;
}

static void *decode(void *unused) {
    size_t index, size;
    assert(spvmin_archive_find(archive, "a.spv", &index) == SPVMIN_OK);
    assert(spvmin_archive_size(archive, index, &size) == SPVMIN_OK && size == 4 * shrunk_count);
    void *buffer = malloc(size);
    assert(spvmin_archive_decode(archive, index, buffer, size - 1) == SPVMIN_BUFFER_TOO_SMALL);
    assert(spvmin_archive_decode(archive, index, buffer, size) == SPVMIN_OK && memcmp(buffer, shrunk, size) == 0);
    free(buffer);
    return unused;
}

int main(int argc, char **argv) {
    size_t archive_size, length;
    assert(argc == 3);
    module = load(argv[1], &module_size);
    void *bytes = load(argv[2], &archive_size);

    assert(spvmin_shrink(module, 40, SPVMIN_STRIP, &shrunk, &shrunk_count) == SPVMIN_BAD_MODULE && !shrunk);
    assert(strstr(spvmin_message(), "truncated"));
    assert(spvmin_shrink(NULL, 9, SPVMIN_STRIP, &shrunk, &shrunk_count) == SPVMIN_BAD_ARGUMENT);
    assert(spvmin_shrink(module, module_size / 4, 1u << 30, &shrunk, &shrunk_count) == SPVMIN_BAD_ARGUMENT);
    assert(spvmin_shrink(module, module_size / 4, SPVMIN_STRIP, NULL, NULL) == SPVMIN_BAD_ARGUMENT);
    const uint32_t all = SPVMIN_DO_EVERYTHING | SPVMIN_DEEP | SPVMIN_DENSE_IDS;
    assert(spvmin_shrink(module, module_size / 4, all, &shrunk, &shrunk_count) == SPVMIN_OK && !*spvmin_message());

    spvmin_fingerprint_t fingerprint;
    assert(spvmin_fingerprint(module, module_size / 4, &fingerprint) == SPVMIN_OK);
    printf("v%u-", fingerprint.scheme);
    for (int i = 0; i < 32; ++i) printf("%02x", fingerprint.hash[i]);

    spvmin_key_t key;
    assert(spvmin_key(module, 40, &key) == SPVMIN_BAD_MODULE);
    assert(spvmin_key(module, module_size / 4, NULL) == SPVMIN_BAD_ARGUMENT);
    assert(spvmin_key(module, module_size / 4, &key) == SPVMIN_OK);
    printf(" key-");
    for (int i = 0; i < 32; ++i) printf("%02x", key.hash[i]);

    uint8_t *file;
    size_t file_size;
    assert(spvmin_spvz_encode(module, 160, &file, &file_size) == SPVMIN_BAD_MODULE && !file);
    assert(spvmin_spvz_encode(module, module_size, &file, &file_size) == SPVMIN_OK);
    assert(spvmin_spvz_decoded_size(file, file_size, &length) == SPVMIN_OK && length == module_size);
    void *decoded = malloc(length);
    assert(spvmin_spvz_decode(file, file_size, decoded, length - 1) == SPVMIN_BUFFER_TOO_SMALL);
    assert(spvmin_spvz_decode(file, file_size - 1, decoded, length) == SPVMIN_BAD_MODULE);
    assert(spvmin_spvz_decode(file, file_size, decoded, length) == SPVMIN_OK && !memcmp(decoded, module, length));
    free(decoded);
    spvmin_free_bytes(file, file_size);

    const char *name;
    assert(spvmin_archive_open(bytes, archive_size - 1, &archive) == SPVMIN_BAD_ARCHIVE && !archive);
    assert(spvmin_archive_open(bytes, archive_size, &archive) == SPVMIN_OK && spvmin_archive_count(archive) == 2);
    assert(spvmin_archive_find(archive, "c.spv", &length) == SPVMIN_NOT_FOUND);
    assert(spvmin_archive_size(archive, 2, &length) == SPVMIN_NOT_FOUND);
    assert(spvmin_archive_name(archive, 1, &name, &length) == SPVMIN_OK && !strncmp(name, "deep/b.spv", length));
    pthread_t threads[4];
    for (int i = 0; i < 4; ++i) assert(pthread_create(&threads[i], NULL, decode, NULL) == 0);
    for (int i = 0; i < 4; ++i) pthread_join(threads[i], NULL);

    spvmin_archive_close(archive);
    spvmin_archive_close(NULL);
    spvmin_free(shrunk, shrunk_count);
    free(module);
    free(bytes);
    return 0;
}
