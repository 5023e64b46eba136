/* spvmin: shrinks and compresses SPIR-V modules, and reads .spvpack archives. MIT OR Apache-2.0.
 *
 * Every function may be called from any thread, and one archive may be read from many at once.
 * None starts a thread or lets a panic out. */
#ifndef SPVMIN_H
#define SPVMIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum spvmin_status {
    SPVMIN_OK = 0,
    SPVMIN_BAD_ARGUMENT = 1,
    SPVMIN_BAD_MODULE = 2,
    SPVMIN_BAD_ARCHIVE = 3,
    SPVMIN_NOT_FOUND = 4,
    SPVMIN_BUFFER_TOO_SMALL = 5,
    SPVMIN_INTERNAL_ERROR = 6
} spvmin_status;

/* Why this thread's last call that returned a status failed; after a success, its warnings or "".
 * UTF-8, never null, and valid until this thread's next such call. */
const char *spvmin_message(void);

enum {
    /* The values of glslang's spv::spirvbin_t::Options. Its experimental bit 8 is accepted and ignored. */
    SPVMIN_NONE = 0,
    SPVMIN_STRIP = 1 << 0,
    SPVMIN_MAP_TYPES = 1 << 1,
    SPVMIN_MAP_NAMES = 1 << 2,
    SPVMIN_MAP_FUNCS = 1 << 3,
    SPVMIN_DCE_FUNCS = 1 << 4,
    SPVMIN_DCE_VARS = 1 << 5,
    SPVMIN_DCE_TYPES = 1 << 6,
    SPVMIN_OPT_LOADSTORE = 1 << 7,
    SPVMIN_MAP_ALL = SPVMIN_MAP_TYPES | SPVMIN_MAP_NAMES | SPVMIN_MAP_FUNCS,
    SPVMIN_DCE_ALL = SPVMIN_DCE_FUNCS | SPVMIN_DCE_VARS | SPVMIN_DCE_TYPES,
    SPVMIN_OPT_ALL = SPVMIN_OPT_LOADSTORE,
    SPVMIN_ALL_BUT_STRIP = SPVMIN_MAP_ALL | SPVMIN_DCE_ALL | SPVMIN_OPT_ALL,
    SPVMIN_DO_EVERYTHING = SPVMIN_STRIP | SPVMIN_ALL_BUT_STRIP,

    /* Our own. SPVMIN_DO_EVERYTHING | SPVMIN_DEEP is what `spvmin shrink` does. */
    SPVMIN_DEEP = 1 << 16,
    SPVMIN_DENSE_IDS = 1 << 17,
    SPVMIN_KEEP_REFLECTION = 1 << 18
};

/* Shrinks `count` words. Release the result with spvmin_free; after a failure it is null. */
spvmin_status spvmin_shrink(const uint32_t *words, size_t count, uint32_t options, uint32_t **shrunk,
                            size_t *shrunk_count);
/* Takes exactly what spvmin_shrink gave, or null. */
void spvmin_free(uint32_t *shrunk, size_t shrunk_count);

typedef struct spvmin_fingerprint_t {
    uint32_t scheme;
    uint8_t hash[32];
} spvmin_fingerprint_t;

/* What `spvmin hash` prints. It changes with the scheme, so store the key instead. */
spvmin_status spvmin_fingerprint(const uint32_t *words, size_t count, spvmin_fingerprint_t *result);

typedef struct spvmin_key_t {
    uint8_t hash[32];
} spvmin_key_t;

/* What `spvmin hash --key` prints. No release changes it. A module that holds something unknown has no key, and
 * gives SPVMIN_BAD_MODULE. */
spvmin_status spvmin_key(const uint32_t *words, size_t count, spvmin_key_t *result);

/* Compresses a module of `size` bytes into a .spvz file, without loss. Release that with spvmin_free_bytes; after a
 * failure it is null. To decode without this library, use spvz.c. */
spvmin_status spvmin_spvz_encode(const void *module, size_t size, uint8_t **file, size_t *file_size);
/* Takes exactly what this library gave, or null. */
void spvmin_free_bytes(uint8_t *bytes, size_t size);
/* In bytes. It reads only the header. */
spvmin_status spvmin_spvz_decoded_size(const void *file, size_t file_size, size_t *size);
/* A damaged file gives SPVMIN_BAD_MODULE. A buffer that is aligned to four bytes saves a copy. */
spvmin_status spvmin_spvz_decode(const void *file, size_t file_size, void *buffer, size_t capacity);

typedef struct spvmin_archive spvmin_archive;

/* The bytes are not copied: they must stay as they are until the archive is closed. */
spvmin_status spvmin_archive_open(const void *bytes, size_t size, spvmin_archive **archive);
/* Takes null too. */
void spvmin_archive_close(spvmin_archive *archive);
/* Entries are numbered from 0, in order of name. */
size_t spvmin_archive_count(const spvmin_archive *archive);
spvmin_status spvmin_archive_find(const spvmin_archive *archive, const char *name, size_t *index);
/* The name is not terminated, and lives as long as the archive. */
spvmin_status spvmin_archive_name(const spvmin_archive *archive, size_t index, const char **name, size_t *length);
/* In bytes. */
spvmin_status spvmin_archive_size(const spvmin_archive *archive, size_t index, size_t *size);
/* A buffer that is aligned to four bytes saves a copy. */
spvmin_status spvmin_archive_decode(const spvmin_archive *archive, size_t index, void *buffer, size_t capacity);

#ifdef __cplusplus
}

#include <vector>

namespace spvmin {
/* In place of spv::spirvbin_t().remap(words, options). After a failure, `words` is unchanged. */
inline spvmin_status remap(std::vector<uint32_t> &words, uint32_t options = SPVMIN_DO_EVERYTHING) {
    struct Owned {
        uint32_t *words;
        size_t count;
        ~Owned() { spvmin_free(words, count); }
    } shrunk = {nullptr, 0};
    const spvmin_status status = spvmin_shrink(words.data(), words.size(), options, &shrunk.words, &shrunk.count);
    if (status == SPVMIN_OK) words.assign(shrunk.words, shrunk.words + shrunk.count);
    return status;
}

/* In place of smolv::Encode: appends a .spvz file to `file`. After a failure, `file` is unchanged. */
inline spvmin_status compress(const void *module, size_t size, std::vector<uint8_t> &file) {
    struct Owned {
        uint8_t *bytes;
        size_t size;
        ~Owned() { spvmin_free_bytes(bytes, size); }
    } encoded = {nullptr, 0};
    const spvmin_status status = spvmin_spvz_encode(module, size, &encoded.bytes, &encoded.size);
    if (status == SPVMIN_OK) file.insert(file.end(), encoded.bytes, encoded.bytes + encoded.size);
    return status;
}
}
#endif

#endif
