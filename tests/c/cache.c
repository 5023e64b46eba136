/* Calls every function of the cache, on real files. It runs on Windows too.
 *
 * usage: cache FOLDER MODULE BASE_ARCHIVE    checks the interface; the archive holds MODULE as a.spv
 *        cache FOLDER MODULE FIRST COUNT     puts COUNT entries over several runs, beside other processes
 */
#define _POSIX_C_SOURCE 200809L

#include <string.h>
#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include "spvmin.h"
#include "support.h"

#define OK(call) CHECK((call) == SPVMIN_OK)

static int has_value(spvmin_cache *cache, const void *key, size_t key_size, const void *expected, size_t expected_size) {
    uint8_t *value;
    size_t size;
    const spvmin_status status = spvmin_cache_get(cache, key, key_size, &value, &size);
    if (status == SPVMIN_NOT_FOUND) {
        CHECK(!value && size == 0);
        return 0;
    }
    OK(status);
    CHECK(size == expected_size && (size == 0 || memcmp(value, expected, size) == 0));
    CHECK(size < 4 || (uintptr_t)value % 4 == 0);
    spvmin_free_bytes(value, size);
    return 1;
}

static spvmin_cache_statistics statistics_of(spvmin_cache *cache) {
    spvmin_cache_statistics statistics;
    OK(spvmin_cache_get_statistics(cache, &statistics, sizeof statistics));
    return statistics;
}

typedef struct Walk {
    spvmin_cache *cache;
    int visited;
    int limit;
} Walk;

static int visit(void *context, const void *key, size_t key_size) {
    Walk *const walk = (Walk *)context;
    OK(spvmin_cache_contains(walk->cache, key, key_size));
    return ++walk->visited == walk->limit;
}

static int walked(spvmin_cache *cache, int limit) {
    Walk walk = {cache, 0, limit};
    OK(spvmin_cache_for_each_key(cache, visit, &walk));
    return walk.visited;
}

static void check_entries(const char *folder, Bytes module) {
    static const char long_key[SPVMIN_CACHE_MAX_KEY_SIZE + 1] = {0};
    spvmin_cache *cache;
    spvmin_cache *other;
    OK(spvmin_cache_open(folder, NULL, &cache));
    OK(spvmin_cache_open(folder, NULL, &other));
    OK(spvmin_cache_put(cache, "shader", 6, module.data, module.size));
    OK(spvmin_cache_put(cache, NULL, 0, NULL, 0));
    OK(spvmin_cache_put(cache, long_key, SPVMIN_CACHE_MAX_KEY_SIZE, "state", 5));
    CHECK(spvmin_cache_put(cache, long_key, sizeof long_key, "state", 5) == SPVMIN_BAD_ARGUMENT);
    CHECK(has_value(other, "shader", 6, module.data, module.size) && has_value(other, NULL, 0, NULL, 0));
    CHECK(walked(other, -1) == 3 && walked(other, 2) == 2);

    /* The other handle has open the files that these replace. */
    OK(spvmin_cache_flush(cache));
    OK(spvmin_cache_compact(cache));
    OK(spvmin_cache_remove(other, NULL, 0));
    CHECK(spvmin_cache_remove(cache, NULL, 0) == SPVMIN_NOT_FOUND);
    CHECK(spvmin_cache_contains(cache, NULL, 0) == SPVMIN_NOT_FOUND);
    OK(spvmin_cache_compact(cache));
    OK(spvmin_cache_maintain(other));
    CHECK(has_value(other, "shader", 6, module.data, module.size) && !has_value(other, NULL, 0, NULL, 0));

    const spvmin_cache_statistics statistics = statistics_of(other);
    CHECK(statistics.entries == 2 && statistics.hits == 3 && statistics.misses == 1 && statistics.damaged == 0);
    CHECK(statistics.bytes > 0 && statistics.bytes < module.size);
    OK(spvmin_cache_close(cache));
    OK(spvmin_cache_close(other));
    OK(spvmin_cache_close(NULL));
}

static void check_options(const char *folder, Bytes module, const char *base) {
    spvmin_cache *cache;
    spvmin_cache_options options = SPVMIN_CACHE_OPTIONS_INIT;
    options.flags = SPVMIN_CACHE_READ_ONLY;
    options.bases.items = &base;
    options.bases.count = 1;
    OK(spvmin_cache_open(folder, &options, &cache));
    CHECK(has_value(cache, "a.spv", 5, module.data, module.size) && has_value(cache, "shader", 6, module.data, module.size));
    CHECK(spvmin_cache_put(cache, "key", 3, "", 0) == SPVMIN_READ_ONLY);
    OK(spvmin_cache_close(cache));

    options.flags = SPVMIN_CACHE_NO_AUTOMATIC_COMPACTION;
    options.bases.count = 0;
    options.tag = "2";
    options.tag_size = 1;
    options.size_limit = 1;
    OK(spvmin_cache_open(folder, &options, &cache));
    CHECK(!has_value(cache, "shader", 6, NULL, 0));
    OK(spvmin_cache_put(cache, "key", 3, "value", 5));
    OK(spvmin_cache_close(cache));
    OK(spvmin_cache_open(folder, &options, &cache));
    CHECK(has_value(cache, "key", 3, "value", 5));
    OK(spvmin_cache_maintain(cache));
    CHECK(statistics_of(cache).entries == 0 && statistics_of(cache).evicted == 1);
    OK(spvmin_cache_close(cache));

    CHECK(spvmin_cache_open(base, NULL, &cache) == SPVMIN_NOT_A_CACHE && !cache && strstr(spvmin_message(), base));
    CHECK(spvmin_cache_open(NULL, NULL, &cache) == SPVMIN_BAD_ARGUMENT);
    options.flags = 1 << 9;
    CHECK(spvmin_cache_open(folder, &options, &cache) == SPVMIN_BAD_ARGUMENT);
}

/* A program that was built with a later header works as long as it leaves the new fields alone. */
static void check_later_header(const char *folder) {
    struct {
        spvmin_cache_options known;
        uint64_t later;
    } options = {SPVMIN_CACHE_OPTIONS_INIT, 1};
    uint64_t statistics[sizeof(spvmin_cache_statistics) / 8 + 1];
    spvmin_cache *cache;
    options.known.size = sizeof options;
    CHECK(spvmin_cache_open(folder, &options.known, &cache) == SPVMIN_BAD_ARGUMENT);
    options.later = 0;
    OK(spvmin_cache_open(folder, &options.known, &cache));
    memset(statistics, 0xFF, sizeof statistics);
    OK(spvmin_cache_get_statistics(cache, (spvmin_cache_statistics *)statistics, sizeof statistics));
    CHECK(statistics[sizeof(spvmin_cache_statistics) / 8] == 0);
    OK(spvmin_cache_close(cache));
}

/* Each value is the module with its key for the generator's number. */
static void fill(const char *folder, Bytes module, uint32_t first, uint32_t count) {
    const uint32_t puts_per_run = 10;
    for (uint32_t run = first; run < first + count; run += puts_per_run) {
        spvmin_cache *cache;
        OK(spvmin_cache_open(folder, NULL, &cache));
        for (uint32_t key = first; key < run + puts_per_run; ++key) {
            memcpy(module.data + 8, &key, sizeof key);
            if (key >= run) OK(spvmin_cache_put(cache, &key, sizeof key, module.data, module.size));
            CHECK(has_value(cache, &key, sizeof key, module.data, module.size));
        }
        CHECK(statistics_of(cache).damaged == 0);
        OK(spvmin_cache_close(cache));
    }
}

#ifndef _WIN32
/* A cache that is open at a fork goes on working in both processes. */
static void check_fork(const char *folder) {
    enum { PUTS = 2000 };
    spvmin_cache *cache;
    int status;
    OK(spvmin_cache_open(folder, NULL, &cache));
    const pid_t child = fork();
    CHECK(child >= 0);
    for (uint32_t key = child == 0; key < PUTS; key += 2) OK(spvmin_cache_put(cache, &key, sizeof key, &key, sizeof key));
    if (child == 0) _exit(0);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    for (uint32_t key = 0; key < PUTS; ++key) CHECK(has_value(cache, &key, sizeof key, &key, sizeof key));
    OK(spvmin_cache_close(cache));
}
#endif

int main(int argc, char **argv) {
    CHECK(argc == 4 || argc == 5);
    const Bytes module = read_file(argv[2]);
    if (argc == 5) {
        fill(argv[1], module, (uint32_t)atoi(argv[3]), (uint32_t)atoi(argv[4]));
    } else {
        check_entries(argv[1], module);
        check_options(argv[1], module, argv[3]);
        check_later_header(argv[1]);
#ifndef _WIN32
        check_fork(argv[1]);
#endif
    }
    free(module.data);
    return 0;
}
