/* spvmin: shrinks and compresses SPIR-V modules, reads and writes .spvpack archives, and caches shaders at run time.
 * MIT OR Apache-2.0.
 *
 * Every function may be called from any thread, and one archive or cache may be used from many at once.
 * A shrinker or a writer is for one thread at a time. No function starts a thread or lets a panic out. */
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
    SPVMIN_INTERNAL_ERROR = 6,
    /* An archive, a cache or a .spvz file needs a newer spvmin. */
    SPVMIN_NEWER_FORMAT = 7,
    /* There is no room for a size that an archive or a .spvz file states. Any other failed allocation ends the process. */
    SPVMIN_OUT_OF_MEMORY = 8,
    /* A cache's file could not be read or written, as on a full disk. */
    SPVMIN_FILE_ERROR = 9,
    /* The path is neither a cache nor an empty folder. It has been left alone. */
    SPVMIN_NOT_A_CACHE = 10,
    SPVMIN_READ_ONLY = 11
} spvmin_status;

/* The library's version, such as "0.1.0". */
const char *spvmin_version(void);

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
    SPVMIN_KEEP_REFLECTION = 1 << 18,
    /* These do what the flags of `spvmin shrink` do: --ids keep, --keep ..., --dead-block-members and --strip ... */
    SPVMIN_KEEP_IDS = 1 << 19,
    SPVMIN_KEEP_INTERFACE_NAMES = 1 << 20,
    SPVMIN_KEEP_BINDINGS = 1 << 21,
    SPVMIN_DEAD_BLOCK_MEMBERS = 1 << 22,
    SPVMIN_STRIP_NON_SEMANTIC = 1 << 23,
    SPVMIN_STRIP_HLSL_REFLECTION = 1 << 24,
    /* --specialize defaults */
    SPVMIN_SPECIALIZE_DEFAULTS = 1 << 25,
    /* Has a shrinker make debug twins, as --debug-out does. */
    SPVMIN_DEBUG_TWIN = 1 << 26
};

/* Terminated UTF-8 strings. */
typedef struct spvmin_strings {
    const char *const *items;
    size_t count;
} spvmin_strings;

/* These two are laid out like VkSpecializationMapEntry and VkSpecializationInfo. */
typedef struct spvmin_specialization_entry {
    uint32_t constant_id;
    uint32_t offset;
    size_t size;
} spvmin_specialization_entry;

typedef struct spvmin_specialization {
    uint32_t entry_count;
    const spvmin_specialization_entry *entries;
    size_t data_size;
    const void *data;
} spvmin_specialization;

/* Start from SPVMIN_OPTIONS_INIT, which is what `spvmin shrink` does. Later releases add fields at the end. A library
 * that is older than your header takes the struct as long as the fields that it does not know are zero. */
typedef struct spvmin_options {
    size_t size;                     /* sizeof(spvmin_options) */
    uint32_t bits;                   /* The bits above. For --keep debug, clear SPVMIN_STRIP. */
    spvmin_strings only_passes;      /* --passes: unless it is empty, these run in place of those that the bits choose. */
    spvmin_strings skipped_passes;   /* --skip */
    spvmin_strings names_containing; /* spirv-remap's white list: names that contain one of these are kept. */
    spvmin_strings names_matching;   /* --keep-name: names that match one of these patterns are kept. */
    const spvmin_specialization *specialization; /* --specialize, or null. An id that a module lacks is ignored. */
    const char *entry_point;                     /* --entry, or null */
} spvmin_options;

#define SPVMIN_OPTIONS_INIT \
    {sizeof(spvmin_options), SPVMIN_DO_EVERYTHING | SPVMIN_DEEP, {NULL, 0}, {NULL, 0}, {NULL, 0}, {NULL, 0}, NULL, NULL}

/* Shrinks `count` words. Release the result with spvmin_free; after a failure it is null. */
spvmin_status spvmin_shrink(const uint32_t *words, size_t count, uint32_t options, uint32_t **shrunk,
                            size_t *shrunk_count);
/* Takes exactly what spvmin_shrink gave, or null. */
void spvmin_free(uint32_t *shrunk, size_t shrunk_count);

/* Shrinks one module after another with the same options, in the same buffers. */
typedef struct spvmin_shrinker spvmin_shrinker;

/* The options are copied. Null stands for SPVMIN_OPTIONS_INIT. */
spvmin_status spvmin_shrinker_create(const spvmin_options *options, spvmin_shrinker **shrinker);
/* The result belongs to the shrinker and lasts until its next run, so it cannot be that run's input. */
spvmin_status spvmin_shrinker_run(spvmin_shrinker *shrinker, const uint32_t *words, size_t count,
                                  const uint32_t **shrunk, size_t *shrunk_count);
/* The twin of the module that the last run gave. It lasts as that does, and needs SPVMIN_DEBUG_TWIN. */
spvmin_status spvmin_shrinker_debug_twin(const spvmin_shrinker *shrinker, const uint32_t **twin, size_t *twin_count);
/* Takes null too. */
void spvmin_shrinker_destroy(spvmin_shrinker *shrinker);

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

typedef struct spvmin_writer spvmin_writer;

spvmin_status spvmin_writer_create(spvmin_writer **writer);
/* Copies the bytes, which need not be a module. The name is a relative path with `/` between its parts; a bad one, one
 * that other bytes have already, or the second of a pair like `a` and `a/b` gives SPVMIN_BAD_ARGUMENT. */
spvmin_status spvmin_writer_add(spvmin_writer *writer, const char *name, const void *bytes, size_t size);
/* Packs the entries as `spvmin pack --block-size` does, with 0 for the default, and leaves the writer empty. Release the
 * archive with spvmin_free_bytes; after a failure it is null. */
spvmin_status spvmin_writer_finish(spvmin_writer *writer, size_t block_size, uint8_t **archive, size_t *size);
/* Takes null too. */
void spvmin_writer_destroy(spvmin_writer *writer);

/* A cache that grows while a program runs. Threads and processes share it with no lock of their own. See storing.md. */
typedef struct spvmin_cache spvmin_cache;

#define SPVMIN_CACHE_MAX_KEY_SIZE 1024

enum {
    /* Opens a cache that exists, and changes no byte of it. One on a read-only disk opens so without this. */
    SPVMIN_CACHE_READ_ONLY = 1 << 0,
    /* Opening and closing never compact. That is then up to spvmin_cache_maintain and spvmin_cache_compact. */
    SPVMIN_CACHE_NO_AUTOMATIC_COMPACTION = 1 << 1
};

/* Start from SPVMIN_CACHE_OPTIONS_INIT. It grows as spvmin_options does. */
typedef struct spvmin_cache_options {
    size_t size;          /* sizeof(spvmin_cache_options) */
    size_t flags;         /* The bits above */
    uint64_t size_limit;  /* In bytes, or 0 for none. Compaction meets it by dropping the least recently used entries. */
    const void *tag;      /* Your version. Entries put under another tag are never served, and compaction deletes them. */
    size_t tag_size;
    spvmin_strings bases; /* The paths of caches and .spvpack archives that are searched behind this one, in order */
} spvmin_cache_options;

#define SPVMIN_CACHE_OPTIONS_INIT {sizeof(spvmin_cache_options), 0, 0, NULL, 0, {NULL, 0}}

/* Opens the cache in a folder, and creates it if that is missing or empty. On Windows, paths are UTF-8. The options are
 * copied, and null stands for SPVMIN_CACHE_OPTIONS_INIT. Damage is no failure: it leaves a warning for spvmin_message. */
spvmin_status spvmin_cache_open(const char *path, const spvmin_cache_options *options, spvmin_cache **cache);
/* The value need not be SPIR-V. Once this returns, it survives a kill of the process. */
spvmin_status spvmin_cache_put(spvmin_cache *cache, const void *key, size_t key_size, const void *value, size_t size);
/* Gives the bytes of the key's last put, or SPVMIN_NOT_FOUND and null. They are aligned as Vulkan needs them. Release
 * them with spvmin_free_bytes. */
spvmin_status spvmin_cache_get(spvmin_cache *cache, const void *key, size_t key_size, uint8_t **value, size_t *size);
/* These two give SPVMIN_NOT_FOUND if the key has no value. Removing leaves what a base has for it. */
spvmin_status spvmin_cache_contains(spvmin_cache *cache, const void *key, size_t key_size);
spvmin_status spvmin_cache_remove(spvmin_cache *cache, const void *key, size_t key_size);

/* Returns 0 to go on. The key lasts until then. It may use the cache, but must not close it, throw or jump out. */
typedef int (*spvmin_key_visitor)(void *context, const void *key, size_t key_size);
/* Visits each key that has a value now, those of the bases too, in the order that is quickest to get. */
spvmin_status spvmin_cache_for_each_key(spvmin_cache *cache, spvmin_key_visitor visit, void *context);

/* Later releases add fields at the end. */
typedef struct spvmin_cache_statistics {
    uint64_t entries; /* These two are about the cache as it is, without its bases. */
    uint64_t bytes;
    uint64_t hits;    /* The rest count from when it was opened. */
    uint64_t misses;
    uint64_t damaged; /* Entries that were dropped as damaged. A stretch that cannot be read at all counts as one. */
    uint64_t evicted;
} spvmin_cache_statistics;

/* `size` is sizeof(spvmin_cache_statistics). Counting the entries reads every key. */
spvmin_status spvmin_cache_get_statistics(spvmin_cache *cache, spvmin_cache_statistics *statistics, size_t size);
/* Once this returns, all that was put or removed before survives a loss of power. */
spvmin_status spvmin_cache_flush(spvmin_cache *cache);
/* Does the compaction that is due, if any, and meets the size limit. Other threads can get and put meanwhile. */
spvmin_status spvmin_cache_maintain(spvmin_cache *cache);
/* Makes the cache as small as it can be, in about the time of `spvmin pack`. Other threads can get and put meanwhile. */
spvmin_status spvmin_cache_compact(spvmin_cache *cache);
/* Flushes, maintains, and releases the cache even after a failure. No other thread may be using it. Takes null too. */
spvmin_status spvmin_cache_close(spvmin_cache *cache);

#ifdef __cplusplus
}

#include <string>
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

/* In place of remap(words, whiteList, options): names that contain one of the strings are kept. */
inline spvmin_status remap(std::vector<uint32_t> &words, const std::vector<std::string> &white_list,
                           uint32_t options = SPVMIN_DO_EVERYTHING) {
    std::vector<const char *> names;
    for (const std::string &name : white_list) names.push_back(name.c_str());
    spvmin_options all = SPVMIN_OPTIONS_INIT;
    all.bits = options;
    all.names_containing = {names.data(), names.size()};
    struct Owned {
        spvmin_shrinker *shrinker;
        ~Owned() { spvmin_shrinker_destroy(shrinker); }
    } owned = {nullptr};
    const uint32_t *shrunk = nullptr;
    size_t count = 0;
    spvmin_status status = spvmin_shrinker_create(&all, &owned.shrinker);
    if (status == SPVMIN_OK) status = spvmin_shrinker_run(owned.shrinker, words.data(), words.size(), &shrunk, &count);
    if (status == SPVMIN_OK) words.assign(shrunk, shrunk + count);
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
