/* The .spvpack reader. MIT OR Apache-2.0.
 *
 * spvpack.h has the interface, and spvmin's docs/reference/archive-format.md has the format and the terms used here.
 * The file goes from the bottom up: numbers, memory and input, the index, blocks, modules, and the cache.
 * A function that returns false has met malformed data. */
#include "spvpack.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#ifndef SPVPACK_NO_ZSTD
#include <zstd.h>
#endif

/* For the loop over instructions, whose state has to stay in registers even in a build for size. */
#if defined(__GNUC__)
#define IN_LINE static inline __attribute__((always_inline))
#define OUT_OF_LINE static __attribute__((noinline))
#define USUALLY(condition) __builtin_expect(!!(condition), 1)
#elif defined(_MSC_VER)
#define IN_LINE static __forceinline
#define OUT_OF_LINE static __declspec(noinline)
#define USUALLY(condition) (condition)
#else
#define IN_LINE static inline
#define OUT_OF_LINE static
#define USUALLY(condition) (condition)
#endif

#define TRY(call)                                \
    do {                                         \
        const spvpack_status tried = (call);     \
        if (tried != SPVPACK_OK) return tried;   \
    } while (0)

#define FORMAT_VERSION 1u
#define HEADER_BYTES 20u

/* The format's limits. Within them, every size and offset inside the index or a block fits in 32 bits. */
#define MAX_ENTRIES (1u << 22)
#define MAX_CONTENTS (2 * MAX_ENTRIES)
#define MAX_NAME_BYTES 4096u
#define MAX_ALL_NAMES_BYTES (256u << 20)
#define MAX_INDEX_BYTES (MAX_ALL_NAMES_BYTES + 3 * MAX_ENTRIES)
#define MAX_BLOCK_BYTES (256u << 20)
#define MAX_SHAPES (1u << 20)
#define MAX_TAGS (1u << 16)

/* ---- Numbers and strings ---- */

/* The bytes that are still to be read. */
typedef struct Cursor {
    const uint8_t *at, *end;
} Cursor;

static Cursor cursor_over(const uint8_t *bytes, size_t size) {
    const Cursor cursor = {bytes, bytes + size};
    return cursor;
}

IN_LINE size_t bytes_left(Cursor cursor) { return (size_t)(cursor.end - cursor.at); }

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

IN_LINE uint32_t little_endian(const uint8_t *bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* Turns 0, 1, 2, 3 into 0, -1, 1, -2, to be added with wrap-around. */
IN_LINE uint32_t step_of(uint32_t number) { return (number >> 1) ^ (0u - (number & 1)); }

/* Of a number that starts with this byte. */
IN_LINE size_t number_length(uint8_t first) { return first < 0xE0 ? 1 : first < 0xFD ? 2 : first < 0xFF ? 3 : 5; }

/* One of three or five bytes. */
OUT_OF_LINE uint32_t long_number(const uint8_t *at) {
    const uint32_t half = (uint32_t)at[1] << 8 | at[2];
    return at[0] == 0xFD ? half : at[0] == 0xFE ? half << 16 : half << 16 | (uint32_t)at[3] << 8 | at[4];
}

/* For a block's streams. It checks only that the number starts within `from`: the separator after each stream makes
 * four more bytes safe to read. The caller finds such an overrun by `at > end`. */
IN_LINE bool take_number(Cursor *from, uint32_t *number) {
    const uint8_t *const at = from->at;
    if (!USUALLY(at < from->end)) return false;
    if (USUALLY(at[0] < 0xE0)) {
        *number = at[0];
        from->at += 1;
    } else if (USUALLY(at[0] < 0xFD)) {
        *number = (at[0] - 0xE0u) << 8 | at[1];
        from->at += 2;
    } else {
        *number = long_number(at);
        from->at += at[0] == 0xFF ? 5 : 3;
    }
    return true;
}

/* For all other bytes. */
static bool read_number(Cursor *from, uint32_t *number) {
    return from->at != from->end && number_length(*from->at) <= bytes_left(*from) && take_number(from, number);
}

static bool read_bytes(Cursor *from, size_t size, Cursor *bytes) {
    if (size > bytes_left(*from)) return false;
    *bytes = cursor_over(from->at, size);
    from->at += size;
    return true;
}

static bool read_string(Cursor *from, Cursor *string) {
    uint32_t size;
    return read_number(from, &size) && read_bytes(from, size, string);
}

/* The bytes up to a zero, which is skipped. */
static bool read_text(Cursor *from, Cursor *text) {
    text->at = from->at;
    text->end = (const uint8_t *)memchr(from->at, 0, bytes_left(*from));
    if (!text->end) return false;
    from->at = text->end + 1;
    return true;
}

/* ---- Checksums ---- */

/* Row n has each byte's effect on the CRC-32 after n more bytes, so that eight bytes take one step. */
typedef struct CrcTable {
    uint32_t rows[8][256];
} CrcTable;

static void fill_crc_table(CrcTable *table) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++) crc = (crc >> 1) ^ (crc & 1 ? 0xEDB88320u : 0);
        table->rows[0][byte] = crc;
    }
    for (int row = 1; row < 8; row++) {
        for (int byte = 0; byte < 256; byte++) {
            const uint32_t crc = table->rows[row - 1][byte];
            table->rows[row][byte] = (crc >> 8) ^ table->rows[0][crc & 0xFF];
        }
    }
}

/* Continues `crc`, which starts as 0. */
static uint32_t checksum_of(const CrcTable *table, uint32_t crc, Cursor bytes) {
    const uint32_t(*const rows)[256] = table->rows;
    const uint8_t *at = bytes.at;
    for (crc = ~crc; bytes.end - at >= 8; at += 8) {
        crc ^= little_endian(at);
        crc = rows[0][at[7]] ^ rows[1][at[6]] ^ rows[2][at[5]] ^ rows[3][at[4]] ^ rows[4][crc >> 24] ^
              rows[5][crc >> 16 & 0xFF] ^ rows[6][crc >> 8 & 0xFF] ^ rows[7][crc & 0xFF];
    }
    for (; at != bytes.end; at++) crc = (crc >> 8) ^ rows[0][(crc ^ *at) & 0xFF];
    return ~crc;
}

/* ---- The archive, its memory and its input ---- */

typedef struct Entry {
    uint32_t name; /* An offset in `names`. */
    uint32_t content;
} Entry;

typedef struct Content {
    uint32_t size, block;
} Content;

/* What the index says about a block. */
typedef struct BlockInfo {
    uint64_t offset;
    uint32_t stored_size, checksum;
    uint32_t first_content, content_count, decoded_size;
} BlockInfo;

struct spvpack_archive {
    spvpack_options options; /* With the defaults filled in. */

    /* The input is `bytes`, unless there is a `read`. */
    const uint8_t *bytes;
    spvpack_read_function read;
    void *file;
    uint64_t size;

    char *names;
    Entry *entries;
    Content *contents;
    BlockInfo *blocks;
    uint32_t entry_count, content_count, block_count;

    CrcTable crc;
};

/* Bytes that are released when `memory` is, which is null if they are the caller's. */
typedef struct Buffer {
    void *memory;
    Cursor bytes;
} Buffer;

static void *default_allocate(void *user, size_t size) {
    (void)user;
    return malloc(size);
}

static void default_release(void *user, void *memory) {
    (void)user;
    free(memory);
}

/* Sizes come in 64 bits, so that no product wraps on a smaller machine. */
static spvpack_status allocate(const spvpack_options *options, uint64_t size, void **memory) {
    if (size > options->max_allocation) return SPVPACK_OVER_LIMIT;
    *memory = options->allocate(options->user, size ? (size_t)size : 1);
    return *memory ? SPVPACK_OK : SPVPACK_OUT_OF_MEMORY;
}

static void release(const spvpack_options *options, void *memory) {
    if (memory) options->release(options->user, memory);
}

/* The range must lie within the archive. The caller releases the buffer, after a failure too. */
static spvpack_status fetch(const spvpack_archive *archive, uint64_t offset, uint32_t size, Buffer *buffer) {
    if (!archive->read) {
        buffer->bytes = cursor_over(archive->bytes + (size_t)offset, size);
        return SPVPACK_OK;
    }
    TRY(allocate(&archive->options, size, &buffer->memory));
    buffer->bytes = cursor_over((const uint8_t *)buffer->memory, size);
    return size == 0 || archive->read(archive->file, offset, buffer->memory, size) ? SPVPACK_OK : SPVPACK_READ_FAILED;
}

/* The content size in a zstd frame's header (RFC 8878, section 3.1.1.1). A skippable frame has none, and gives 0. */
static bool read_frame_size(Cursor frame, uint64_t *size) {
    Cursor start, skipped, field;
    if (!read_bytes(&frame, 5, &start)) return false;
    const uint32_t magic = little_endian(start.at), flags = start.at[4];
    *size = 0;
    if (magic != 0xFD2FB528u) return magic >> 4 == 0x184D2A5u;

    const uint32_t window_bytes = flags & 0x20 ? 0 : 1, dictionary_bytes = (1u << (flags & 3)) >> 1;
    const uint32_t size_bytes = 1u << (flags >> 6);
    if (size_bytes == 1 && window_bytes == 1) return false; /* The size is not stated. */
    if (!read_bytes(&frame, window_bytes + dictionary_bytes, &skipped)) return false;
    if (!read_bytes(&frame, size_bytes, &field)) return false;
    while (field.end != field.at) *size = *size << 8 | *--field.end;
    if (size_bytes == 2) *size += 256;
    return true;
}

#ifndef SPVPACK_NO_ZSTD
#ifdef ZSTD_STATIC_LINKING_ONLY
/* Only zstd's experimental functions can work in the caller's memory, and a shared library does not promise them. */
static spvpack_status run_zstd(const spvpack_options *options, Cursor frame, void *output, size_t size) {
    const size_t workspace_size = ZSTD_estimateDCtxSize();
    void *workspace;
    TRY(allocate(options, workspace_size, &workspace));
    ZSTD_DCtx *const zstd = ZSTD_initStaticDCtx(workspace, workspace_size);
    const bool is_whole = zstd && ZSTD_decompressDCtx(zstd, output, size, frame.at, bytes_left(frame)) == size;
    release(options, workspace);
    return is_whole ? SPVPACK_OK : SPVPACK_DAMAGED;
}
#else
/* ZSTD_decompress would make a lack of memory look like damage. */
static spvpack_status run_zstd(const spvpack_options *options, Cursor frame, void *output, size_t size) {
    (void)options;
    ZSTD_DCtx *const zstd = ZSTD_createDCtx();
    if (!zstd) return SPVPACK_OUT_OF_MEMORY;
    const bool is_whole = ZSTD_decompressDCtx(zstd, output, size, frame.at, bytes_left(frame)) == size;
    ZSTD_freeDCtx(zstd);
    return is_whole ? SPVPACK_OK : SPVPACK_DAMAGED;
}
#endif
#endif

/* The caller releases the buffer, after a failure too. */
static spvpack_status decompress(const spvpack_options *options, Cursor frame, uint32_t limit, Buffer *buffer) {
    const uint64_t max_ratio = 1u << 15; /* A zstd block of 128 KiB takes at least four bytes. */
    uint64_t stated;
    if (!read_frame_size(frame, &stated) || stated > limit || stated > max_ratio * bytes_left(frame)) {
        return SPVPACK_DAMAGED;
    }
    const size_t size = (size_t)stated;
    TRY(allocate(options, size, &buffer->memory));
    buffer->bytes = cursor_over((const uint8_t *)buffer->memory, size);
#ifndef SPVPACK_NO_ZSTD
    if (!options->decompress) return run_zstd(options, frame, buffer->memory, size);
#endif
    const size_t written = options->decompress(options->user, buffer->memory, size, frame.at, bytes_left(frame));
    return written == size ? SPVPACK_OK : SPVPACK_DAMAGED;
}

/* ---- The index ---- */

/* `offset` is where the first block starts. */
static spvpack_status read_block_infos(spvpack_archive *archive, Cursor *table, uint64_t offset) {
    const size_t least_bytes_each = 6;
    void *memory;
    if (!read_number(table, &archive->block_count)) return SPVPACK_DAMAGED;
    if (archive->block_count > bytes_left(*table) / least_bytes_each) return SPVPACK_DAMAGED;
    if (archive->block_count > MAX_ENTRIES) return SPVPACK_OVER_LIMIT;
    TRY(allocate(&archive->options, (uint64_t)archive->block_count * sizeof(BlockInfo), &memory));
    archive->blocks = (BlockInfo *)memory;

    for (uint32_t number = 0; number < archive->block_count; number++) {
        BlockInfo *const block = &archive->blocks[number];
        Cursor checksum;
        if (!read_number(table, &block->stored_size) || !read_bytes(table, 4, &checksum) ||
            !read_number(table, &block->content_count)) {
            return SPVPACK_DAMAGED;
        }
        if (block->content_count > MAX_CONTENTS - archive->content_count) return SPVPACK_OVER_LIMIT;
        block->offset = offset;
        block->checksum = little_endian(checksum.at);
        block->first_content = archive->content_count;
        block->decoded_size = 0;
        offset += block->stored_size;
        archive->content_count += block->content_count;
    }
    if (offset > archive->size) return SPVPACK_TRUNCATED;
    return offset == archive->size ? SPVPACK_OK : SPVPACK_DAMAGED;
}

static spvpack_status read_contents(spvpack_archive *archive, Cursor *table) {
    void *memory;
    if (archive->content_count > bytes_left(*table)) return SPVPACK_DAMAGED;
    TRY(allocate(&archive->options, (uint64_t)archive->content_count * sizeof(Content), &memory));
    Content *content = archive->contents = (Content *)memory;

    for (uint32_t number = 0; number < archive->block_count; number++) {
        BlockInfo *const block = &archive->blocks[number];
        for (uint32_t left = block->content_count; left > 0; left--, content++) {
            uint32_t rotated;
            if (!read_number(table, &rotated)) return SPVPACK_DAMAGED;
            content->size = rotated << 2 | rotated >> 30;
            content->block = number;
            if (content->size > MAX_BLOCK_BYTES - block->decoded_size) return SPVPACK_OVER_LIMIT;
            block->decoded_size += content->size;
        }
    }
    return SPVPACK_OK;
}

/* Counts the entries, and makes room for them and their names. */
static spvpack_status allocate_entries(spvpack_archive *archive, Cursor names) {
    size_t length = 0, all_lengths = 0;
    void *memory;
    while (bytes_left(names) > 0) {
        uint32_t shared;
        Cursor rest;
        if (!read_number(&names, &shared) || shared > length || !read_text(&names, &rest)) return SPVPACK_DAMAGED;
        length = shared + bytes_left(rest);
        all_lengths += length;
        archive->entry_count++;
        if (length > MAX_NAME_BYTES || all_lengths > MAX_ALL_NAMES_BYTES || archive->entry_count > MAX_ENTRIES) {
            return SPVPACK_OVER_LIMIT;
        }
    }
    TRY(allocate(&archive->options, (uint64_t)all_lengths + archive->entry_count, &memory));
    archive->names = (char *)memory;
    TRY(allocate(&archive->options, (uint64_t)archive->entry_count * sizeof(Entry), &memory));
    archive->entries = (Entry *)memory;
    return SPVPACK_OK;
}

static spvpack_status read_entries(spvpack_archive *archive, Cursor names, Cursor table) {
    TRY(allocate_entries(archive, names));
    const char *previous = "";
    char *name = archive->names;
    uint32_t content = 0;
    for (uint32_t number = 0; number < archive->entry_count; number++) {
        uint32_t shared, step;
        Cursor rest;
        if (!read_number(&names, &shared) || !read_text(&names, &rest) || !read_number(&table, &step)) {
            return SPVPACK_DAMAGED;
        }
        memcpy(name, previous, shared);
        memcpy(name + shared, rest.at, bytes_left(rest) + 1);
        content += step_of(step);
        if (strcmp(name + shared, previous + shared) <= 0 || content >= archive->content_count) return SPVPACK_DAMAGED;
        if (archive->contents[content].size > archive->options.max_entry_size) return SPVPACK_OVER_LIMIT;
        archive->entries[number].name = (uint32_t)(name - archive->names);
        archive->entries[number].content = content;
        previous = name;
        name += shared + bytes_left(rest) + 1;
    }
    return bytes_left(table) == 0 ? SPVPACK_OK : SPVPACK_DAMAGED;
}

/* What opening needs for a while. */
typedef struct IndexBuffers {
    Buffer header, frames, names, table;
} IndexBuffers;

static spvpack_status read_index(spvpack_archive *archive, IndexBuffers *buffers) {
    const uint32_t header_size = archive->size < HEADER_BYTES ? (uint32_t)archive->size : HEADER_BYTES;
    if (header_size == 0) return SPVPACK_NOT_AN_ARCHIVE;
    TRY(fetch(archive, 0, header_size, &buffers->header));
    const uint8_t *const header = buffers->header.bytes.at;
    if (memcmp(header, "\x89SPVPACK", smaller(header_size, 8)) != 0) return SPVPACK_NOT_AN_ARCHIVE;
    if (header_size < HEADER_BYTES) return SPVPACK_TRUNCATED;

    const uint32_t version = little_endian(header + 8), index_size = little_endian(header + 12);
    if (version > FORMAT_VERSION) return SPVPACK_NEWER_FORMAT;
    if (index_size > archive->size - HEADER_BYTES) return SPVPACK_TRUNCATED;
    TRY(fetch(archive, HEADER_BYTES, index_size, &buffers->frames));
    Cursor frames = buffers->frames.bytes, names_frame;
    uint32_t checksum = checksum_of(&archive->crc, 0, cursor_over(header, 16));
    checksum = checksum_of(&archive->crc, checksum, frames);
    if (version == 0 || checksum != little_endian(header + 16)) return SPVPACK_DAMAGED;

    if (!read_string(&frames, &names_frame)) return SPVPACK_DAMAGED;
    TRY(decompress(&archive->options, names_frame, MAX_INDEX_BYTES, &buffers->names));
    TRY(decompress(&archive->options, frames, MAX_INDEX_BYTES, &buffers->table));
    Cursor table = buffers->table.bytes;
    TRY(read_block_infos(archive, &table, (uint64_t)HEADER_BYTES + index_size));
    TRY(read_contents(archive, &table));
    return read_entries(archive, buffers->names.bytes, table);
}

static spvpack_status complete_options(const spvpack_options *given, spvpack_options *options) {
    memset(options, 0, sizeof *options);
    if (given) *options = *given;
    if (!options->allocate != !options->release) return SPVPACK_BAD_ARGUMENT;
#ifdef SPVPACK_NO_ZSTD
    if (!options->decompress) return SPVPACK_BAD_ARGUMENT;
#endif
    if (!options->allocate) options->allocate = default_allocate;
    if (!options->release) options->release = default_release;
    if (!options->max_entry_size) options->max_entry_size = MAX_BLOCK_BYTES;
    if (!options->max_allocation) options->max_allocation = ~(size_t)0 / 2; /* Pointers into it can be subtracted. */
    return SPVPACK_OK;
}

static spvpack_status open_archive(const void *bytes, spvpack_read_function read, void *file, uint64_t size,
                                   const spvpack_options *given, spvpack_archive **result) {
    spvpack_options options;
    void *memory;
    if (!result) return SPVPACK_BAD_ARGUMENT;
    *result = NULL;
    if (!bytes && !read && size > 0) return SPVPACK_BAD_ARGUMENT;
    TRY(complete_options(given, &options));
    TRY(allocate(&options, sizeof(spvpack_archive), &memory));

    spvpack_archive *const archive = (spvpack_archive *)memset(memory, 0, sizeof(spvpack_archive));
    archive->options = options;
    archive->bytes = (const uint8_t *)bytes;
    archive->read = read;
    archive->file = file;
    archive->size = size;
    fill_crc_table(&archive->crc);

    IndexBuffers buffers;
    memset(&buffers, 0, sizeof buffers);
    const spvpack_status status = read_index(archive, &buffers);
    release(&options, buffers.header.memory);
    release(&options, buffers.frames.memory);
    release(&options, buffers.names.memory);
    release(&options, buffers.table.memory);
    if (status == SPVPACK_OK) {
        *result = archive;
    } else {
        spvpack_close(archive);
    }
    return status;
}

spvpack_status spvpack_open_memory(const void *bytes, size_t size, const spvpack_options *options,
                                   spvpack_archive **archive) {
    return open_archive(bytes, NULL, NULL, size, options, archive);
}

spvpack_status spvpack_open_callback(spvpack_read_function read, void *file, uint64_t size,
                                     const spvpack_options *options, spvpack_archive **archive) {
    return open_archive(NULL, read, file, size, options, archive);
}

void spvpack_close(spvpack_archive *archive) {
    if (!archive) return;
    release(&archive->options, archive->names);
    release(&archive->options, archive->entries);
    release(&archive->options, archive->contents);
    release(&archive->options, archive->blocks);
    release(&archive->options, archive);
}

size_t spvpack_count(const spvpack_archive *archive) { return archive ? archive->entry_count : 0; }

size_t spvpack_find(const spvpack_archive *archive, const char *name) {
    size_t low = 0, high = name ? spvpack_count(archive) : 0;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        const int order = strcmp(name, archive->names + archive->entries[middle].name);
        if (order == 0) return middle;
        if (order < 0) high = middle;
        if (order > 0) low = middle + 1;
    }
    return SPVPACK_NO_ENTRY;
}

const char *spvpack_name(const spvpack_archive *archive, size_t entry) {
    return entry < spvpack_count(archive) ? archive->names + archive->entries[entry].name : NULL;
}

size_t spvpack_size(const spvpack_archive *archive, size_t entry) {
    return entry < spvpack_count(archive) ? archive->contents[archive->entries[entry].content].size : 0;
}

size_t spvpack_content(const spvpack_archive *archive, size_t entry) {
    return entry < spvpack_count(archive) ? archive->entries[entry].content : SPVPACK_NO_ENTRY;
}

/* ---- Blocks ---- */

enum { STREAM_GLOBALS, STREAM_CODE, STREAM_NUMBERS, STREAM_TEXT, STREAM_COUNT };
enum { FORM_PLAIN, FORM_LITTLE_ENDIAN, FORM_BIG_ENDIAN };
enum { YIELD_NOTHING, YIELD_UNTAGGED, YIELD_NEXT_TAG, YIELD_STEPPED_TAG };
enum { TYPE_ABSENT, TYPE_TAG, TYPE_BACK, TYPE_LINK, TYPE_LINK_OF_LINK };
enum { KIND_LITERAL, KIND_TEXT, KIND_BACK, KIND_LATEST, KIND_TAG, KIND_LATER_TAG, KIND_LABEL, KIND_STEP, KIND_AHEAD };

#define SEPARATOR_BYTES 4u

typedef struct Shape {
    const uint8_t *kinds; /* One for each operand. */
    uint32_t operand_count;
    uint16_t opcode;
    uint8_t yield, type, source;
    uint8_t leading_words; /* Those before the operands. */
} Shape;

/* A decompressed block. Its shapes and bounds follow it in the same allocation. */
typedef struct Block {
    struct Block *older; /* The next in the cache. */
    const BlockInfo *info;
    size_t memory;
    uint8_t *payload;
    Shape *shapes;
    uint32_t shape_count;
    uint32_t *bounds; /* Where each stream starts in the payload, and then the payload's size. */
} Block;

static bool read_shape(Cursor *from, Shape *shape) {
    uint32_t opcode, bits;
    Cursor kinds;
    if (!read_number(from, &opcode) || !read_number(from, &bits) || !read_string(from, &kinds)) return false;
    shape->kinds = kinds.at;
    shape->operand_count = (uint32_t)bytes_left(kinds);
    shape->opcode = (uint16_t)opcode;
    shape->yield = bits & 3;
    shape->type = bits >> 2 & 7;
    shape->source = bits >> 5 & 3;
    shape->leading_words = (uint8_t)(1 + (shape->type != TYPE_ABSENT) + (shape->yield != YIELD_NOTHING));
    for (; kinds.at != kinds.end; kinds.at++) {
        if (*kinds.at > KIND_AHEAD) return false;
    }
    if (shape->yield == YIELD_NOTHING && shape->type != TYPE_ABSENT) return false;
    return opcode <= 0xFFFF && bits < 0x80 && shape->type <= TYPE_LINK_OF_LINK;
}

/* Moves past the next separator. It looks for the last byte, which is the rarest in the usual separator. */
static bool skip_stream(Cursor *from, const uint8_t *separator) {
    const size_t last = SEPARATOR_BYTES - 1;
    while (bytes_left(*from) > last) {
        const uint8_t *const found =
            (const uint8_t *)memchr(from->at + last, separator[last], bytes_left(*from) - last);
        if (!found) break;
        if (little_endian(found - last) == little_endian(separator)) {
            from->at = found + 1;
            return true;
        }
        from->at = found - last + 1;
    }
    return false;
}

/* On success, the new block owns the payload. */
static spvpack_status parse_block(const spvpack_options *options, const BlockInfo *info, Buffer payload,
                                  Block **result) {
    const uint32_t stream_count = STREAM_COUNT * info->content_count;
    Cursor streams = payload.bytes, separator, shapes;
    if (!read_bytes(&streams, SEPARATOR_BYTES, &separator) || !read_string(&streams, &shapes)) return SPVPACK_DAMAGED;
    if (stream_count > bytes_left(streams) / SEPARATOR_BYTES) return SPVPACK_DAMAGED;

    uint32_t shape_count = 0;
    for (Cursor rest = shapes; bytes_left(rest) > 0; shape_count++) {
        Shape shape;
        if (shape_count == MAX_SHAPES || !read_shape(&rest, &shape)) return SPVPACK_DAMAGED;
    }

    const size_t size = sizeof(Block) + shape_count * sizeof(Shape) + (stream_count + 1) * sizeof(uint32_t);
    void *memory;
    TRY(allocate(options, size, &memory));
    Block *const block = (Block *)memory;
    block->older = NULL;
    block->info = info;
    block->memory = size + bytes_left(payload.bytes);
    block->payload = (uint8_t *)payload.memory;
    block->shapes = (Shape *)(block + 1);
    block->shape_count = shape_count;
    block->bounds = (uint32_t *)(block->shapes + shape_count);
    for (uint32_t number = 0; number < shape_count; number++) read_shape(&shapes, &block->shapes[number]);

    uint32_t found = 0;
    block->bounds[0] = (uint32_t)(streams.at - block->payload);
    while (found < stream_count && skip_stream(&streams, separator.at)) {
        block->bounds[++found] = (uint32_t)(streams.at - block->payload);
    }
    if (found < stream_count || bytes_left(streams) > 0) {
        release(options, block);
        return SPVPACK_DAMAGED;
    }
    *result = block;
    return SPVPACK_OK;
}

static spvpack_status load_block(const spvpack_archive *archive, const BlockInfo *info, Block **block) {
    const spvpack_options *const options = &archive->options;
    const uint32_t largest_payload = 3 * info->decoded_size + 32 * (info->content_count + 1);
    Buffer frame = {NULL, {NULL, NULL}}, payload = frame;
    spvpack_status status = fetch(archive, info->offset, info->stored_size, &frame);
    if (status == SPVPACK_OK && checksum_of(&archive->crc, 0, frame.bytes) != info->checksum) status = SPVPACK_DAMAGED;
    if (status == SPVPACK_OK) status = decompress(options, frame.bytes, largest_payload, &payload);
    release(options, frame.memory);
    if (status == SPVPACK_OK) status = parse_block(options, info, payload, block);
    if (status != SPVPACK_OK) release(options, payload.memory);
    return status;
}

static Cursor stream_of(const Block *block, uint32_t content, uint32_t stream) {
    const uint32_t *const bounds =
        &block->bounds[stream * block->info->content_count + (content - block->info->first_content)];
    return cursor_over(block->payload + bounds[0], bounds[1] - bounds[0] - SEPARATOR_BYTES);
}

/* ---- Modules ---- */

#define SPIRV_MAGIC 0x07230203u
#define SPIRV_HEADER_WORDS 5u
#define SPIRV_OP_LABEL 248u

#define FIRST_TAG_ROOM 1024u
#define REMEMBERED_IDS (1u << 16)
#define MAX_SKIPPED_IDS 64u

/* The state of decoding one module. Results and labels are counted from 1, and 0 stands for none. */
typedef struct Decoder {
    const Shape *shapes;
    uint32_t shape_count;
    Cursor streams[STREAM_COUNT];
    uint8_t *start, *next, *end; /* The output, whose words are in this machine's order until the end. */

    uint32_t latest, max_results;
    uint32_t *links; /* By result, up to the latest. */
    uint32_t *ids;   /* By result, up to `max_results`. Null if each result's id is its count. */
    uint32_t *labels, label_count;
    uint32_t *tags, tag_room, last_tag; /* The tags below `tag_room` have a result, or 0. */
    uint32_t last_step;

    /* The offsets of operands that hold a label's count or a tag, until it is known which result that is.
     * They fill one array from both ends. */
    uint32_t *gaps, *label_gaps_end, *tag_gaps, *gaps_end;
} Decoder;

IN_LINE void store_word(uint8_t *at, uint32_t word) { memcpy(at, &word, 4); }

IN_LINE uint32_t load_word(const uint8_t *at) {
    uint32_t word;
    memcpy(&word, at, 4);
    return word;
}

/* Fills in `ids` from the numbers stream, and lowers `max_results` to how many there are. */
OUT_OF_LINE bool decode_ids(Decoder *decoder, uint8_t *is_taken) {
    Cursor stream = decoder->streams[STREAM_NUMBERS];
    uint32_t *const ids = decoder->ids;
    const uint32_t max_results = decoder->max_results;
    uint32_t count = 0, cursor = 0, cleared = 1024; /* `is_taken` is cleared as the ids grow. */
    memset(is_taken, 0, cleared);
    ids[0] = 0;
    for (uint32_t number; take_number(&stream, &number);) {
        uint32_t id = cursor + 1;
        if (count == max_results) return false;
        while (id < cleared && is_taken[id] && id - cursor <= MAX_SKIPPED_IDS) id++;
        id += step_of(number >> 1);
        for (; !USUALLY(id < cleared) && id < REMEMBERED_IDS; cleared *= 2) memset(is_taken + cleared, 0, cleared);
        if (USUALLY(id < cleared)) is_taken[id] = 1;
        cursor = number & 1 ? cursor : id;
        ids[++count] = id;
    }
    decoder->max_results = count;
    return stream.at == stream.end;
}

IN_LINE bool store_id(const Decoder *decoder, uint8_t *at, uint32_t result) {
    if (decoder->ids) {
        if (!USUALLY(result <= decoder->max_results)) return false;
        result = decoder->ids[result];
    }
    store_word(at, result);
    return true;
}

/* A result that is still to come has no link yet. */
IN_LINE bool follow_link(const Decoder *decoder, uint32_t latest, uint32_t *result) {
    if (!USUALLY(*result <= latest) && *result > decoder->max_results) return false;
    *result = USUALLY(*result <= latest) ? decoder->links[*result] : 0;
    return true;
}

OUT_OF_LINE bool make_room_for_tag(Decoder *decoder, uint32_t tag) {
    if (tag >= MAX_TAGS) return false;
    for (; tag >= decoder->tag_room; decoder->tag_room *= 2) {
        memset(decoder->tags + decoder->tag_room, 0, decoder->tag_room * sizeof(uint32_t));
    }
    return true;
}

/* Writes the next string at `at`, and leaves room for `later_words`. Returns how many words it takes, or 0. */
OUT_OF_LINE size_t decode_text(Decoder *decoder, uint8_t *at, size_t later_words) {
    Cursor text;
    if (!read_text(&decoder->streams[STREAM_TEXT], &text)) return 0;
    const size_t words = bytes_left(text) / 4 + 1;
    if (words + later_words > (size_t)(decoder->end - at) / 4) return 0;
    store_word(at + 4 * (words - 1), 0);
    memcpy(at, text.at, bytes_left(text));
    for (size_t word = 0; word < words; word++) store_word(at + 4 * word, little_endian(at + 4 * word));
    return words;
}

/* What changes with each instruction. It is apart from the Decoder so that it can live in registers. */
typedef struct Position {
    Cursor stream;
    uint8_t *at;
    uint32_t latest;
} Position;

/* Also gives the result that the shape's source operand names, or 0. Each operand has room for one word. */
IN_LINE bool decode_operands(Decoder *decoder, const Shape *shape, Position *now, uint32_t *source) {
    const uint8_t *const kinds = shape->kinds;
    const size_t count = shape->operand_count;
    *source = 0;
    for (size_t operand = 0; operand < count; operand++, now->at += 4) {
        const uint8_t kind = kinds[operand];
        uint32_t result = now->latest, number;
        if (kind != KIND_LATEST) {
            if (!USUALLY(kind != KIND_TEXT)) {
                const size_t words = decode_text(decoder, now->at, count - operand - 1);
                if (words == 0) return false;
                now->at += 4 * (words - 1);
                continue;
            }
            if (!take_number(&now->stream, &number)) return false;
            if (kind == KIND_TAG) {
                if (!USUALLY(number < decoder->tag_room)) return false;
                result = decoder->tags[number];
            } else if (kind == KIND_BACK) {
                if (!USUALLY(number <= now->latest)) return false;
                result = now->latest - number;
            } else if (kind == KIND_LITERAL) {
                store_word(now->at, number);
                continue;
            } else if (kind == KIND_LABEL) {
                *decoder->label_gaps_end++ = (uint32_t)(now->at - decoder->start);
                store_word(now->at, decoder->label_count + step_of(number));
                continue;
            } else if (kind == KIND_LATER_TAG) {
                *--decoder->tag_gaps = (uint32_t)(now->at - decoder->start);
                store_word(now->at, number);
                continue;
            } else if (kind == KIND_STEP) {
                result = decoder->last_step += step_of(number);
            } else {
                result = now->latest + 1 + number;
                if (result <= now->latest) return false;
            }
        }
        if (operand == shape->source) *source = result;
        if (!store_id(decoder, now->at, result)) return false;
    }
    return true;
}

/* The type, id, link and tag of the instruction that starts at `first`. */
IN_LINE bool decode_result(Decoder *decoder, const Shape *shape, Position *now, uint8_t *first, uint32_t source) {
    uint32_t link = source, number;
    if (shape->type >= TYPE_LINK) {
        if (!follow_link(decoder, now->latest, &link)) return false;
        if (shape->type == TYPE_LINK_OF_LINK && !follow_link(decoder, now->latest, &link)) return false;
    } else if (shape->type != TYPE_ABSENT) {
        if (!take_number(&now->stream, &number)) return false;
        if (!USUALLY(shape->type == TYPE_TAG ? number < decoder->tag_room : number <= now->latest)) return false;
        link = shape->type == TYPE_TAG ? decoder->tags[number] : now->latest - number;
    }
    const uint32_t result = ++now->latest;
    /* Where the type is absent, the id overwrites it. */
    if (!store_id(decoder, first + 4, link)) return false;
    if (!store_id(decoder, first + 4 * (shape->leading_words - 1), result)) return false;
    decoder->links[result] = link;
    if (shape->opcode == SPIRV_OP_LABEL) decoder->labels[++decoder->label_count] = result;
    if (shape->yield == YIELD_UNTAGGED) return true;

    uint32_t tag = decoder->last_tag + 1;
    if (shape->yield == YIELD_STEPPED_TAG) {
        if (!take_number(&now->stream, &number)) return false;
        tag = decoder->last_tag + step_of(number);
    }
    if (!USUALLY(tag < decoder->tag_room) && !make_room_for_tag(decoder, tag)) return false;
    decoder->tags[tag] = result;
    decoder->last_tag = tag;
    return true;
}

/* Nearly all of the time goes here. */
OUT_OF_LINE bool decode_instructions(Decoder *decoder, Cursor stream) {
    Position now = {stream, decoder->next, decoder->latest};
    for (uint32_t number, source; take_number(&now.stream, &number);) {
        if (!USUALLY(number < decoder->shape_count)) return false;
        const Shape *const shape = &decoder->shapes[number];
        uint8_t *const first = now.at;
        if (!USUALLY(shape->leading_words + shape->operand_count <= (size_t)(decoder->end - first) / 4)) return false;
        now.at += 4 * shape->leading_words;
        if (!decode_operands(decoder, shape, &now, &source)) return false;

        const size_t words = (size_t)(now.at - first) / 4;
        if (!USUALLY(words <= 0xFFFF)) return false;
        store_word(first, (uint32_t)words << 16 | shape->opcode);
        if (shape->yield != YIELD_NOTHING && !decode_result(decoder, shape, &now, first, source)) return false;
    }
    decoder->next = now.at;
    decoder->latest = now.latest;
    return now.stream.at == now.stream.end;
}

/* Each gap holds an index into `results`, which has `count` elements. */
static bool fill_gaps(const Decoder *decoder, const uint32_t *gap, const uint32_t *end, const uint32_t *results,
                      uint32_t count) {
    for (; gap != end; gap++) {
        uint8_t *const at = decoder->start + *gap;
        const uint32_t index = load_word(at);
        if (index >= count || !store_id(decoder, at, results[index])) return false;
    }
    return true;
}

static uint32_t highest_id(const Decoder *decoder) {
    if (!decoder->ids) return decoder->latest;
    uint32_t highest = 0;
    for (uint32_t result = 1; result <= decoder->latest; result++) {
        if (decoder->ids[result] > highest) highest = decoder->ids[result];
    }
    return highest;
}

static bool decode_module(Decoder *decoder) {
    enum { MAGIC, VERSION, GENERATOR, BOUND, SCHEMA };
    uint32_t header[SPIRV_HEADER_WORDS] = {SPIRV_MAGIC, 0, 0, 0, 0};
    for (int word = VERSION; word <= SCHEMA; word++) {
        if (!read_number(&decoder->streams[STREAM_GLOBALS], &header[word])) return false;
    }
    decoder->next = decoder->start + sizeof header;
    if (!decode_instructions(decoder, decoder->streams[STREAM_GLOBALS])) return false;
    if (!decode_instructions(decoder, decoder->streams[STREAM_CODE])) return false;
    header[BOUND] += highest_id(decoder);
    memcpy(decoder->start, header, sizeof header);
    memset(decoder->next, 0, (size_t)(decoder->end - decoder->next));
    return fill_gaps(decoder, decoder->gaps, decoder->label_gaps_end, decoder->labels, decoder->label_count + 1) &&
           fill_gaps(decoder, decoder->tag_gaps, decoder->gaps_end, decoder->tags, decoder->tag_room) &&
           bytes_left(decoder->streams[STREAM_TEXT]) == 0;
}

/* Turns a module from this machine's byte order to that of its form. */
static void restore_byte_order(uint8_t *at, const uint8_t *end, uint32_t form) {
    const bool is_little_endian = little_endian(at) == SPIRV_MAGIC;
    if (is_little_endian == (form == FORM_LITTLE_ENDIAN)) return;
    for (; at != end; at += 4) {
        const uint32_t word = load_word(at);
        store_word(at, word << 24 | (word & 0xFF00) << 8 | (word >> 8 & 0xFF00) | word >> 24);
    }
}

/* ---- Contexts ---- */

#define MAX_CACHED_BLOCKS 1024u /* The cache is searched from end to end. */

struct spvpack_context {
    const spvpack_archive *archive;
    size_t cache_limit, cache_size; /* These count the scratch memory too. */
    Block *newest;
    uint32_t block_count;
    void *scratch; /* For a Decoder's tables. */
    size_t scratch_size;
};

static void release_scratch(spvpack_context *context) {
    release(&context->archive->options, context->scratch);
    context->cache_size -= context->scratch_size;
    context->scratch = NULL;
    context->scratch_size = 0;
}

static spvpack_status reserve_scratch(spvpack_context *context, size_t size) {
    if (size <= context->scratch_size) return SPVPACK_OK;
    release_scratch(context);
    TRY(allocate(&context->archive->options, size, &context->scratch));
    context->scratch_size = size;
    context->cache_size += size;
    return SPVPACK_OK;
}

/* Keeps the scratch memory and then the blocks from the newest on, each if it still fits within `limit`. */
static void trim_cache(spvpack_context *context, size_t limit) {
    if (context->cache_size <= limit && context->block_count <= MAX_CACHED_BLOCKS) return;
    if (context->scratch_size > limit) release_scratch(context);
    context->cache_size = context->scratch_size;
    context->block_count = 0;
    for (Block **link = &context->newest; *link;) {
        Block *const block = *link;
        if (block->memory <= limit - context->cache_size && context->block_count < MAX_CACHED_BLOCKS) {
            context->cache_size += block->memory;
            context->block_count++;
            link = &block->older;
        } else {
            *link = block->older;
            release(&context->archive->options, block->payload);
            release(&context->archive->options, block);
        }
    }
}

/* Makes this block the newest in the cache. */
static spvpack_status use_block(spvpack_context *context, const BlockInfo *info) {
    Block **link = &context->newest;
    while (*link && (*link)->info != info) link = &(*link)->older;
    Block *block = *link;
    if (block) {
        *link = block->older;
    } else {
        TRY(load_block(context->archive, info, &block));
        context->cache_size += block->memory;
        context->block_count++;
    }
    block->older = context->newest;
    context->newest = block;
    return SPVPACK_OK;
}

/* Lays out a decoder's tables in the scratch memory, and reads the ids. The tables cannot overflow: a result takes
 * at least two words of the output and a byte of a stream, and a gap takes a word and a byte. */
static spvpack_status prepare_tables(spvpack_context *context, Decoder *decoder) {
    const size_t words = (size_t)(decoder->end - decoder->start) / 4;
    const size_t bytes = bytes_left(decoder->streams[STREAM_GLOBALS]) + bytes_left(decoder->streams[STREAM_CODE]);
    const size_t max_results = smaller(words / 2, bytes), max_gaps = smaller(words, bytes), slots = max_results + 1;
    TRY(reserve_scratch(context, (3 * slots + max_gaps + MAX_TAGS) * sizeof(uint32_t) + REMEMBERED_IDS));

    decoder->max_results = (uint32_t)max_results;
    decoder->links = (uint32_t *)context->scratch;
    decoder->labels = decoder->links + slots;
    decoder->links[0] = decoder->labels[0] = 0;
    decoder->gaps = decoder->label_gaps_end = decoder->labels + slots;
    decoder->gaps_end = decoder->tag_gaps = decoder->gaps + max_gaps;
    decoder->tags = decoder->gaps_end;
    decoder->tag_room = FIRST_TAG_ROOM;
    memset(decoder->tags, 0, FIRST_TAG_ROOM * sizeof(uint32_t));

    if (bytes_left(decoder->streams[STREAM_NUMBERS]) == 0) return SPVPACK_OK;
    decoder->ids = decoder->tags + MAX_TAGS;
    uint8_t *const is_taken = (uint8_t *)(decoder->ids + slots);
    return decode_ids(decoder, is_taken) ? SPVPACK_OK : SPVPACK_DAMAGED;
}

static spvpack_status decode_content(spvpack_context *context, uint32_t content, uint8_t *output) {
    const spvpack_archive *const archive = context->archive;
    const uint32_t size = archive->contents[content].size;
    TRY(use_block(context, &archive->blocks[archive->contents[content].block]));

    Decoder decoder;
    memset(&decoder, 0, sizeof decoder);
    decoder.shapes = context->newest->shapes;
    decoder.shape_count = context->newest->shape_count;
    for (uint32_t stream = 0; stream < STREAM_COUNT; stream++) {
        decoder.streams[stream] = stream_of(context->newest, content, stream);
    }
    uint32_t form;
    if (!read_number(&decoder.streams[STREAM_GLOBALS], &form) || form > FORM_BIG_ENDIAN) return SPVPACK_DAMAGED;
    if (form == FORM_PLAIN) {
        if (bytes_left(decoder.streams[STREAM_TEXT]) != size) return SPVPACK_DAMAGED;
        if (size > 0) memcpy(output, decoder.streams[STREAM_TEXT].at, size);
        return SPVPACK_OK;
    }

    if (size % 4 != 0 || size / 4 < SPIRV_HEADER_WORDS) return SPVPACK_DAMAGED;
    decoder.start = output;
    decoder.end = output + size;
    TRY(prepare_tables(context, &decoder));
    if (!decode_module(&decoder)) return SPVPACK_DAMAGED;
    restore_byte_order(decoder.start, decoder.end, form);
    return SPVPACK_OK;
}

spvpack_status spvpack_create_context(const spvpack_archive *archive, size_t cache_limit, spvpack_context **context) {
    void *memory;
    if (context) *context = NULL;
    if (!archive || !context) return SPVPACK_BAD_ARGUMENT;
    TRY(allocate(&archive->options, sizeof(spvpack_context), &memory));
    *context = (spvpack_context *)memset(memory, 0, sizeof(spvpack_context));
    (*context)->archive = archive;
    (*context)->cache_limit = cache_limit;
    return SPVPACK_OK;
}

spvpack_status spvpack_decode(spvpack_context *context, size_t entry, void *buffer, size_t capacity) {
    if (!context || (!buffer && capacity > 0)) return SPVPACK_BAD_ARGUMENT;
    if (entry >= context->archive->entry_count) return SPVPACK_NOT_FOUND;
    if (capacity < spvpack_size(context->archive, entry)) return SPVPACK_BUFFER_TOO_SMALL;
    const spvpack_status status = decode_content(context, context->archive->entries[entry].content, (uint8_t *)buffer);
    trim_cache(context, context->cache_limit);
    return status;
}

size_t spvpack_cache_size(const spvpack_context *context) { return context ? context->cache_size : 0; }

void spvpack_drop_cache(spvpack_context *context) {
    if (context) trim_cache(context, 0);
}

void spvpack_destroy_context(spvpack_context *context) {
    if (!context) return;
    trim_cache(context, 0);
    release(&context->archive->options, context);
}

const char *spvpack_status_text(spvpack_status status) {
    switch (status) {
        case SPVPACK_OK: return "no error";
        case SPVPACK_BAD_ARGUMENT: return "a pointer or function that is needed is null";
        case SPVPACK_NOT_AN_ARCHIVE: return "not a spvpack archive";
        case SPVPACK_NEWER_FORMAT: return "the archive needs a newer spvpack.c";
        case SPVPACK_TRUNCATED: return "the archive is truncated";
        case SPVPACK_DAMAGED: return "the archive is damaged";
        case SPVPACK_OVER_LIMIT: return "the archive is over a limit";
        case SPVPACK_OUT_OF_MEMORY: return "out of memory";
        case SPVPACK_READ_FAILED: return "the archive cannot be read";
        case SPVPACK_NOT_FOUND: return "no such entry";
        case SPVPACK_BUFFER_TOO_SMALL: return "the buffer is too small";
    }
    return "unknown status";
}
