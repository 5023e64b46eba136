/* spvpack: reads the .spvpack archives that `spvmin pack` writes. MIT OR Apache-2.0.
 *
 * Compile spvpack.c as C99 or C++, and link with zstd. Then, with the error checks left out:
 *
 *     spvpack_archive *archive;
 *     spvpack_context *context;
 *     spvpack_open_memory(bytes, byte_count, NULL, &archive);
 *     spvpack_create_context(archive, SPVPACK_DEFAULT_CACHE, &context);
 *
 *     size_t entry = spvpack_find(archive, "sky.frag.spv");
 *     size_t size = spvpack_size(archive, entry);
 *     uint32_t *code = malloc(size);
 *     spvpack_decode(context, entry, code, size);
 *
 *     spvpack_destroy_context(context);
 *     spvpack_close(archive);
 *
 * An open archive never changes, so any number of threads may share it. A context serves one thread at a time.
 * Damaged or hostile input gives a status. Nothing is global, and nothing locks or prints.
 *
 * If zstd is linked statically, define ZSTD_STATIC_LINKING_ONLY when you compile spvpack.c, and zstd then works in
 * memory from spvpack_options.allocate. Otherwise only zstd's stable API is used, which takes one block from malloc
 * while it decompresses.
 *
 * Define SPVPACK_NO_ZSTD when you compile spvpack.c to leave out every mention of zstd. You must then supply
 * spvpack_options.decompress. */
#ifndef SPVPACK_H
#define SPVPACK_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum spvpack_status {
    SPVPACK_OK = 0,
    SPVPACK_BAD_ARGUMENT = 1,
    SPVPACK_NOT_AN_ARCHIVE = 2,
    SPVPACK_NEWER_FORMAT = 3,
    SPVPACK_TRUNCATED = 4,
    SPVPACK_DAMAGED = 5,
    SPVPACK_OVER_LIMIT = 6,
    SPVPACK_OUT_OF_MEMORY = 7,
    SPVPACK_READ_FAILED = 8,
    SPVPACK_NOT_FOUND = 9,
    SPVPACK_BUFFER_TOO_SMALL = 10
} spvpack_status;

/* A few words for a log. Never null. */
const char *spvpack_status_text(spvpack_status status);

/* ---- Opening ---- */

/* A field that is zero has its default, and so have all if you pass null for the options. The options are copied.
 * Their functions run on whichever threads open and decode. */
typedef struct spvpack_options {
    /* The first argument of the three functions below. */
    void *user;

    /* Both or neither; by default malloc and free. With ZSTD_STATIC_LINKING_ONLY they serve zstd as well. `allocate`
     * returns memory that is aligned to eight bytes, or null. It is never asked for zero bytes, and `release` is never
     * given null. */
    void *(*allocate)(void *user, size_t size);
    void (*release)(void *user, void *memory);

    /* Does what ZSTD_decompress does. Any result other than `output_size` counts as damage. */
    size_t (*decompress)(void *user, void *output, size_t output_size, const void *frame, size_t frame_size);

    /* An archive with a larger entry does not open, so spvpack_size is safe to allocate. At most 256 MiB. */
    size_t max_entry_size;
    /* Whatever needs a larger allocation than this fails with SPVPACK_OVER_LIMIT. Beside the cache, an archive and
     * one context never hold more than nine allocations at once. */
    size_t max_allocation;
} spvpack_options;

typedef struct spvpack_archive spvpack_archive;

/* The bytes need not be aligned. They are not copied, and must stay as they are until the archive is closed.
 * After a failure, `*archive` is null. */
spvpack_status spvpack_open_memory(const void *bytes, size_t size, const spvpack_options *options,
                                   spvpack_archive **archive);

/* Fills `buffer` with the `size` bytes at `offset`, which lie within the archive. Returns nonzero if it read them all.
 * Contexts on several threads may call it at once. */
typedef int (*spvpack_read_function)(void *file, uint64_t offset, void *buffer, size_t size);

/* For an archive of `size` bytes that stays where it is. Opening reads the index, and decoding reads one block unless
 * it is cached. `file` is passed to `read`. After a failure, `*archive` is null. */
spvpack_status spvpack_open_callback(spvpack_read_function read, void *file, uint64_t size,
                                     const spvpack_options *options, spvpack_archive **archive);

/* Destroy the archive's contexts first. Takes null too. */
void spvpack_close(spvpack_archive *archive);

/* ---- Entries, which are numbered from 0 in order of name ---- */

#define SPVPACK_NO_ENTRY (~(size_t)0)

/* Here and below, a null archive has no entries. */
size_t spvpack_count(const spvpack_archive *archive);

/* The entry with this name, or SPVPACK_NO_ENTRY, which the functions below accept. */
size_t spvpack_find(const spvpack_archive *archive, const char *name);

/* Lives as long as the archive. Null if there is no such entry. Check it before you use it as a path. */
const char *spvpack_name(const spvpack_archive *archive, size_t entry);

/* In bytes, once decoded. 0 if there is no such entry. */
size_t spvpack_size(const spvpack_archive *archive, size_t entry);

/* A number that entries with equal bytes share, or SPVPACK_NO_ENTRY. Decoding in ascending order of it decompresses
 * each block once, even if the cache holds only one. */
size_t spvpack_content(const spvpack_archive *archive, size_t entry);

/* ---- Decoding ---- */

typedef struct spvpack_context spvpack_context;

#define SPVPACK_DEFAULT_CACHE ((size_t)32 << 20)

/* Between calls, the context keeps up to `cache_limit` bytes of working memory and of the blocks that it used last.
 * With 0, it decompresses a block for each entry. After a failure, `*context` is null. */
spvpack_status spvpack_create_context(const spvpack_archive *archive, size_t cache_limit, spvpack_context **context);

/* Writes the entry's spvpack_size bytes to `buffer`, which need not be aligned. They are the bytes that were packed,
 * whatever the byte order of the module or of this machine. After a failure they are unspecified, and the context
 * can still be used. */
spvpack_status spvpack_decode(spvpack_context *context, size_t entry, void *buffer, size_t capacity);

/* How many bytes the context keeps now. */
size_t spvpack_cache_size(const spvpack_context *context);

/* Releases them all, for instance once a level has loaded. The context can still be used. Takes null too. */
void spvpack_drop_cache(spvpack_context *context);

/* Takes null too. */
void spvpack_destroy_context(spvpack_context *context);

#ifdef __cplusplus
}
#endif

#endif
