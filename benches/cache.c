/* The cache beside a zstd file for each shader, and beside SQLite holding zstd blobs.
 *
 * usage: cache fill STORE PATH COUNT MODULE...   puts COUNT entries over ten runs
 *        cache read STORE PATH COUNT             prints the figures of opening it and of a thousand gets
 *
 * STORE is spvmin, files or sqlite. Entry N is module N modulo their number, with N for its generator's number.
 */
#define _POSIX_C_SOURCE 200809L

#include <sqlite3.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <zstd.h>

#include "spvmin.h"
#include "support.h"

enum { RUNS = 10, GETS = 1000, ZSTD_LEVEL = 3, GENERATOR_OFFSET = 8 };

typedef struct Key {
    uint64_t halves[2];
} Key;

typedef struct Store {
    const char *name;
    void (*open)(const char *path);
    void (*put)(Key key, Bytes value);
    /* Returns the value's generator word. */
    uint32_t (*get)(Key key);
    void (*close)(void);
} Store;

/* SplitMix64 */
static uint64_t scrambled(uint64_t number) {
    number += 0x9E3779B97F4A7C15u;
    number = (number ^ number >> 30) * 0xBF58476D1CE4E5B9u;
    number = (number ^ number >> 27) * 0x94D049BB133111EBu;
    return number ^ number >> 31;
}

static Key key_of(uint32_t entry) {
    const Key key = {{scrambled(entry), scrambled(scrambled(entry))}};
    return key;
}

static uint32_t generator_of(const uint8_t *module) {
    uint32_t generator;
    memcpy(&generator, module + GENERATOR_OFFSET, sizeof generator);
    return generator;
}

static ZSTD_CCtx *compressor;
static ZSTD_DCtx *decompressor;

static Bytes compressed(Bytes value) {
    Bytes frame = new_bytes(ZSTD_compressBound(value.size));
    frame.size = ZSTD_compressCCtx(compressor, frame.data, frame.size, value.data, value.size, ZSTD_LEVEL);
    CHECK(!ZSTD_isError(frame.size));
    return frame;
}

static uint32_t generator_in_frame(const void *frame, size_t size) {
    const Bytes value = new_bytes((size_t)ZSTD_getFrameContentSize(frame, size));
    CHECK(ZSTD_decompressDCtx(decompressor, value.data, value.size, frame, size) == value.size);
    const uint32_t generator = generator_of(value.data);
    free(value.data);
    return generator;
}

static spvmin_cache *cache;

static void cache_open(const char *path) { CHECK(spvmin_cache_open(path, NULL, &cache) == SPVMIN_OK); }

static void cache_put(Key key, Bytes value) {
    CHECK(spvmin_cache_put(cache, &key, sizeof key, value.data, value.size) == SPVMIN_OK);
}

static uint32_t cache_get(Key key) {
    Bytes value;
    CHECK(spvmin_cache_get(cache, &key, sizeof key, &value.data, &value.size) == SPVMIN_OK);
    const uint32_t generator = generator_of(value.data);
    spvmin_free_bytes(value.data, value.size);
    return generator;
}

static void cache_close(void) { CHECK(spvmin_cache_close(cache) == SPVMIN_OK); }

static const char *folder;

static const char *file_name(Key key) {
    static char name[4096];
    snprintf(name, sizeof name, "%s/%016llx%016llx", folder, (unsigned long long)key.halves[0],
             (unsigned long long)key.halves[1]);
    return name;
}

static void files_open(const char *path) {
    folder = path;
    mkdir(path, 0777);
}

static void files_put(Key key, Bytes value) {
    const Bytes frame = compressed(value);
    FILE *const stream = fopen(file_name(key), "wb");
    CHECK(stream && fwrite(frame.data, 1, frame.size, stream) == frame.size && fclose(stream) == 0);
    free(frame.data);
}

static uint32_t files_get(Key key) {
    const Bytes frame = read_file(file_name(key));
    const uint32_t generator = generator_in_frame(frame.data, frame.size);
    free(frame.data);
    return generator;
}

static void files_close(void) {}

static sqlite3 *database;
static sqlite3_stmt *insertion;
static sqlite3_stmt *selection;

static void sqlite_open(const char *path) {
    const char *const setup = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                              "CREATE TABLE IF NOT EXISTS shaders (key BLOB PRIMARY KEY, value BLOB)";
    CHECK(sqlite3_open(path, &database) == SQLITE_OK && sqlite3_exec(database, setup, NULL, NULL, NULL) == SQLITE_OK);
    CHECK(sqlite3_prepare_v2(database, "REPLACE INTO shaders VALUES (?, ?)", -1, &insertion, NULL) == SQLITE_OK);
    CHECK(sqlite3_prepare_v2(database, "SELECT value FROM shaders WHERE key = ?", -1, &selection, NULL) == SQLITE_OK);
}

static void sqlite_put(Key key, Bytes value) {
    const Bytes frame = compressed(value);
    sqlite3_bind_blob(insertion, 1, &key, sizeof key, SQLITE_STATIC);
    sqlite3_bind_blob(insertion, 2, frame.data, (int)frame.size, SQLITE_STATIC);
    CHECK(sqlite3_step(insertion) == SQLITE_DONE);
    sqlite3_reset(insertion);
    free(frame.data);
}

static uint32_t sqlite_get(Key key) {
    sqlite3_bind_blob(selection, 1, &key, sizeof key, SQLITE_STATIC);
    CHECK(sqlite3_step(selection) == SQLITE_ROW);
    const void *const frame = sqlite3_column_blob(selection, 0);
    const uint32_t generator = generator_in_frame(frame, (size_t)sqlite3_column_bytes(selection, 0));
    sqlite3_reset(selection);
    return generator;
}

static void sqlite_close(void) {
    sqlite3_finalize(insertion);
    sqlite3_finalize(selection);
    CHECK(sqlite3_close(database) == SQLITE_OK);
}

static const Store STORES[] = {
    {"spvmin", cache_open, cache_put, cache_get, cache_close},
    {"files", files_open, files_put, files_get, files_close},
    {"sqlite", sqlite_open, sqlite_put, sqlite_get, sqlite_close},
};

static void fill(const Store *store, const char *path, uint32_t count, char **module_paths, uint32_t module_count) {
    for (uint32_t run = 0; run < RUNS; ++run) {
        store->open(path);
        for (uint32_t entry = run * count / RUNS; entry < (run + 1) * count / RUNS; ++entry) {
            const Bytes module = read_file(module_paths[entry % module_count]);
            memcpy(module.data + GENERATOR_OFFSET, &entry, sizeof entry);
            store->put(key_of(entry), module);
            free(module.data);
        }
        store->close();
    }
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int compare_times(const void *left, const void *right) {
    const double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

static void read_at_random(const Store *store, const char *path, uint32_t count) {
    double times[GETS];
    double total = 0;
    const double opening_start = milliseconds();
    store->open(path);
    const double opening = milliseconds() - opening_start;
    for (uint32_t get = 0; get < GETS; ++get) {
        const uint32_t entry = (uint32_t)(scrambled(~(uint64_t)get) % count);
        const double start = milliseconds();
        CHECK(store->get(key_of(entry)) == entry);
        times[get] = milliseconds() - start;
        total += times[get];
    }
    store->close();
    qsort(times, GETS, sizeof times[0], compare_times);
    printf("%.2f %.3f %.2f %.0f\n", opening, times[GETS / 2], times[GETS - 1], total);
}

int main(int argc, char **argv) {
    CHECK(argc >= 5);
    const Store *store = STORES;
    while (strcmp(store->name, argv[2]) != 0) {
        ++store;
        CHECK(store < STORES + sizeof STORES / sizeof STORES[0]);
    }
    const uint32_t count = (uint32_t)atoi(argv[4]);
    compressor = ZSTD_createCCtx();
    decompressor = ZSTD_createDCtx();
    if (strcmp(argv[1], "fill") == 0) {
        CHECK(argc > 5);
        fill(store, argv[3], count, argv + 5, (uint32_t)argc - 5);
    } else {
        read_at_random(store, argv[3], count);
    }
    return 0;
}
