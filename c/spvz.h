/* Decodes a .spvz file: one SPIR-V module, compressed by spvmin. MIT OR Apache-2.0.
 *
 * Add spvz.c to your build. It is C99 that also compiles as C++, and it calls nothing but memcpy, memmove and memset.
 * It never allocates and has no writable globals, so any number of threads may decode at once, each with its own
 * scratch memory. Any bytes are safe to pass in: a damaged file gives a status, and never a wrong module.
 *
 *     size_t size = spvz_decoded_size(file, file_size), scratch_size = spvz_scratch_size(file, file_size);
 *     uint32_t *words = malloc(size);
 *     void *scratch = malloc(scratch_size);
 *     if (spvz_decode(file, file_size, words, size, scratch, scratch_size) == SPVZ_OK) ...
 */
#ifndef SPVZ_H
#define SPVZ_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* No file decodes to more than this, or needs more scratch memory than that. */
#define SPVZ_MAX_DECODED_SIZE (256u << 20)
#define SPVZ_MAX_SCRATCH_SIZE (856u << 10)

typedef enum spvz_status {
    SPVZ_OK = 0,
    SPVZ_NOT_SPVZ = 1,         /* The magic number is missing. The bytes may be a plain module. */
    SPVZ_NEWER_FORMAT = 2,     /* The file needs a newer spvz.c. */
    SPVZ_DAMAGED = 3,          /* The file is cut short, has bytes after its end, or fails its checksum. */
    SPVZ_BUFFER_TOO_SMALL = 4, /* The buffer for the words, or the scratch memory, is null or too small. */
    SPVZ_MISALIGNED = 5        /* The buffer for the words is not aligned to four bytes. */
} spvz_status;

/* The module's size in bytes, which is a multiple of 4; or 0 if the header is bad, and spvz_decode then says why.
 * It reads only the header, so check the size against a limit of your own if the file is not trusted. */
size_t spvz_decoded_size(const void *file, size_t file_size);

/* How many bytes of scratch memory the file needs: about 128 KiB for a typical shader. 0 if the header is bad. */
size_t spvz_scratch_size(const void *file, size_t file_size);

/* Writes the module's exact bytes to `words`, which has room for `capacity` bytes. After a failure they are unspecified.
 * `file_size` is the file's exact size. Neither the file nor the scratch memory needs any alignment, and the scratch
 * memory needs no clearing. */
spvz_status spvz_decode(const void *file, size_t file_size, uint32_t *words, size_t capacity, void *scratch,
                        size_t scratch_size);

#ifdef __cplusplus
}
#endif

#endif
