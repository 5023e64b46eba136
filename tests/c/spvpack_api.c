/* Checks what spvpack.h promises about memory, failures, limits and threads.
 *
 * usage: spvpack_api ARCHIVE, which has two blocks, the second with only late.spv */
#include <pthread.h>
#include <sanitizer/allocator_interface.h>
#include <string.h>

#include "spvmin.h" /* The two headers can be used together. */
#include "spvpack.h"
#include "support.h"

#define NEVER (~(size_t)0)

/* An allocator and a file, which count their calls and fail on one of them. */
typedef struct Host {
    size_t allocations, reads, failing_allocation, failing_read;
    size_t live, most_live, live_bytes, largest;
} Host;

static Bytes file;
static size_t mallocs;

static void count_malloc(const volatile void *memory, size_t size) {
    (void)memory;
    (void)size;
    mallocs++;
}

static void ignore_free(const volatile void *memory) { (void)memory; }

static void *allocate(void *user, size_t size) {
    Host *const host = user;
    CHECK(size > 0);
    if (host->allocations++ == host->failing_allocation) return NULL;
    if (++host->live > host->most_live) host->most_live = host->live;
    if (size > host->largest) host->largest = size;
    host->live_bytes += size;
    return malloc(size);
}

static void release(void *user, void *memory) {
    Host *const host = user;
    CHECK(memory);
    host->live--;
    host->live_bytes -= __sanitizer_get_allocated_size(memory);
    free(memory);
}

static int read_at(void *user, uint64_t offset, void *buffer, size_t size) {
    Host *const host = user;
    CHECK(offset + size <= file.size);
    memcpy(buffer, file.data + offset, size);
    return host->reads++ != host->failing_read;
}

static Host new_host(void) { return (Host){.failing_allocation = NEVER, .failing_read = NEVER}; }

static spvpack_status open_on(Host *host, spvpack_options options, spvpack_archive **archive) {
    options.user = host;
    options.allocate = allocate;
    options.release = release;
    return spvpack_open_callback(read_at, host, file.size, &options, archive);
}

static spvpack_status decode(const spvpack_archive *archive, spvpack_context *context, const char *name) {
    static uint8_t buffer[1 << 16];
    return spvpack_decode(context, spvpack_find(archive, name), buffer, sizeof buffer);
}

/* Reads from both blocks, and returns the first failure. Nothing may be left allocated. */
static spvpack_status session(Host *host, spvpack_options options, size_t cache_limit) {
    const char *const names[] = {"late.spv", "sky.rmiss.spv", "tonemap.frag.spv", "late.spv"};
    spvpack_archive *archive;
    spvpack_context *context = NULL;
    spvpack_status status = open_on(host, options, &archive);
    CHECK((status == SPVPACK_OK) == (archive != NULL));
    if (status == SPVPACK_OK) status = spvpack_create_context(archive, cache_limit, &context);
    const size_t idle_bytes = host->live_bytes;
    for (size_t name = 0; status == SPVPACK_OK && name < sizeof names / sizeof *names; name++) {
        status = decode(archive, context, names[name]);
        CHECK(host->live_bytes == idle_bytes + spvpack_cache_size(context));
        CHECK(spvpack_cache_size(context) <= cache_limit);
        if (status == SPVPACK_OUT_OF_MEMORY || status == SPVPACK_READ_FAILED) {
            CHECK(decode(archive, context, names[name]) == SPVPACK_OK);
        }
    }
    spvpack_destroy_context(context);
    spvpack_close(archive);
    CHECK(host->live == 0);
    return status;
}

static void each_allocation_and_read_may_fail(size_t cache_limit) {
    const spvpack_options defaults = {0};
    Host whole = new_host();
    mallocs = 0;
    CHECK(session(&whole, defaults, cache_limit) == SPVPACK_OK);
#ifdef ZSTD_STATIC_LINKING_ONLY
    CHECK(mallocs == whole.allocations); /* So zstd took none of its own. */
#else
    CHECK(mallocs == whole.allocations + whole.reads); /* The header and the index hold two frames, and a block one. */
#endif
    CHECK(cache_limit > 0 || whole.most_live <= 9);
    for (size_t failing = 0; failing < whole.allocations; failing++) {
        Host host = new_host();
        host.failing_allocation = failing;
        CHECK(session(&host, defaults, cache_limit) == SPVPACK_OUT_OF_MEMORY);
    }
    for (size_t failing = 0; failing < whole.reads; failing++) {
        Host host = new_host();
        host.failing_read = failing;
        CHECK(session(&host, defaults, cache_limit) == SPVPACK_READ_FAILED);
    }
}

static void limits_can_be_lowered(const spvpack_archive *archive) {
    size_t largest_entry = 0;
    for (size_t entry = 0; entry < spvpack_count(archive); entry++) {
        if (spvpack_size(archive, entry) > largest_entry) largest_entry = spvpack_size(archive, entry);
    }
    Host host = new_host();
    CHECK(session(&host, (spvpack_options){.max_entry_size = largest_entry - 1}, 0) == SPVPACK_OVER_LIMIT);
    CHECK(session(&host, (spvpack_options){.max_entry_size = largest_entry}, 0) == SPVPACK_OK);
    const size_t needed = host.largest;
    CHECK(session(&host, (spvpack_options){.max_allocation = needed}, 0) == SPVPACK_OK);
    for (size_t limit = needed - 1; limit > 0; limit /= 2) {
        host = new_host();
        CHECK(session(&host, (spvpack_options){.max_allocation = limit}, 0) == SPVPACK_OVER_LIMIT);
        CHECK(host.largest <= limit);
    }
}

static void the_cache_saves_reads_until_it_is_dropped(void) {
    Host host = new_host();
    spvpack_archive *archive;
    spvpack_context *context;
    CHECK(open_on(&host, (spvpack_options){0}, &archive) == SPVPACK_OK);
    CHECK(spvpack_create_context(archive, SPVPACK_DEFAULT_CACHE, &context) == SPVPACK_OK);
    const Host idle = host;
    for (int round = 0; round < 2; round++) {
        CHECK(decode(archive, context, "sky.rmiss.spv") == SPVPACK_OK);
        CHECK(decode(archive, context, "late.spv") == SPVPACK_OK);
        CHECK(host.reads == idle.reads + 2);
    }
    const size_t both_blocks = spvpack_cache_size(context);
    spvpack_drop_cache(context);
    CHECK(spvpack_cache_size(context) == 0 && host.live_bytes == idle.live_bytes);
    CHECK(decode(archive, context, "late.spv") == SPVPACK_OK && host.reads == idle.reads + 3);
    spvpack_destroy_context(context);

    /* With room for one block, the one that was used last stays. */
    CHECK(spvpack_create_context(archive, both_blocks - 1, &context) == SPVPACK_OK);
    host.reads = 0;
    CHECK(decode(archive, context, "sky.rmiss.spv") == SPVPACK_OK);
    CHECK(decode(archive, context, "late.spv") == SPVPACK_OK);
    CHECK(decode(archive, context, "late.spv") == SPVPACK_OK && host.reads == 2);
    CHECK(decode(archive, context, "sky.rmiss.spv") == SPVPACK_OK && host.reads == 3);
    spvpack_destroy_context(context);
    spvpack_close(archive);
}

static void mistakes_give_a_status(const spvpack_archive *archive) {
    spvpack_archive *other;
    spvpack_context *context;
    uint8_t small[8];
    CHECK(spvpack_open_memory(file.data, file.size, NULL, NULL) == SPVPACK_BAD_ARGUMENT);
    CHECK(spvpack_open_memory(NULL, 8, NULL, &other) == SPVPACK_BAD_ARGUMENT && !other);
    CHECK(spvpack_open_memory(NULL, 0, NULL, &other) == SPVPACK_NOT_AN_ARCHIVE);
    CHECK(spvpack_open_callback(NULL, NULL, 8, NULL, &other) == SPVPACK_BAD_ARGUMENT);
    CHECK(spvpack_open_memory(file.data, file.size, &(spvpack_options){.release = release}, &other) ==
          SPVPACK_BAD_ARGUMENT);
    CHECK(spvpack_create_context(NULL, 0, &context) == SPVPACK_BAD_ARGUMENT && !context);
    CHECK(spvpack_decode(NULL, 0, small, sizeof small) == SPVPACK_BAD_ARGUMENT);
    CHECK(spvpack_count(NULL) == 0 && spvpack_find(NULL, "a") == SPVPACK_NO_ENTRY && spvpack_cache_size(NULL) == 0);
    spvpack_drop_cache(NULL);

    const size_t missing = spvpack_find(archive, "late"), late = spvpack_find(archive, "late.spv");
    CHECK(missing == SPVPACK_NO_ENTRY && spvpack_find(archive, NULL) == missing);
    CHECK(!spvpack_name(archive, missing) && spvpack_size(archive, missing) == 0);
    CHECK(spvpack_content(archive, missing) == missing && spvpack_content(archive, late) == spvpack_count(archive) - 1);
    CHECK(spvpack_create_context(archive, 0, &context) == SPVPACK_OK);
    CHECK(spvpack_decode(context, spvpack_count(archive), small, sizeof small) == SPVPACK_NOT_FOUND);
    CHECK(spvpack_decode(context, late, small, sizeof small) == SPVPACK_BUFFER_TOO_SMALL);
    CHECK(spvpack_decode(context, late, NULL, 1 << 20) == SPVPACK_BAD_ARGUMENT);
    spvpack_destroy_context(context);
}

/* Returns a digest of all entries. */
static void *decode_all(void *archive) {
    spvpack_context *context;
    uintptr_t digest = 0;
    CHECK(spvpack_create_context(archive, 0, &context) == SPVPACK_OK);
    for (size_t entry = 0; entry < spvpack_count(archive); entry++) {
        const Bytes bytes = new_bytes(spvpack_size(archive, entry));
        CHECK(spvpack_decode(context, entry, bytes.data, bytes.size) == SPVPACK_OK);
        for (size_t at = 0; at < bytes.size; at++) digest = 31 * digest + bytes.data[at];
        free(bytes.data);
    }
    spvpack_destroy_context(context);
    return (void *)digest;
}

static void threads_share_an_archive_and_never_change_it(spvpack_archive *archive) {
    const Bytes before = new_bytes(__sanitizer_get_allocated_size(archive));
    memcpy(before.data, archive, before.size);
    const void *const expected = decode_all(archive);
    pthread_t threads[4];
    for (int thread = 0; thread < 4; thread++) CHECK(pthread_create(&threads[thread], NULL, decode_all, archive) == 0);
    for (int thread = 0; thread < 4; thread++) {
        void *digest;
        CHECK(pthread_join(threads[thread], &digest) == 0 && digest == expected);
    }
    CHECK(memcmp(before.data, archive, before.size) == 0);
    free(before.data);
}

int main(int argc, char **argv) {
    spvpack_archive *archive;
    CHECK(argc == 2);
    file = read_file(argv[1]);
    CHECK(spvpack_open_memory(file.data, file.size, NULL, &archive) == SPVPACK_OK);
    threads_share_an_archive_and_never_change_it(archive);
    mistakes_give_a_status(archive);
    limits_can_be_lowered(archive);
    the_cache_saves_reads_until_it_is_dropped();
    CHECK(__sanitizer_install_malloc_and_free_hooks(count_malloc, ignore_free));
    each_allocation_and_read_may_fail(0);
    each_allocation_and_read_may_fail(SPVPACK_DEFAULT_CACHE);
    spvpack_close(archive);
    free(file.data);
    return 0;
}
