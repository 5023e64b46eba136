/* Shrinks with each kind of option, and packs the results. Usage: options MODULE; writes options.spvpack. */
#include <string.h>

#include "spvmin.h"
#include "support.h"

static Bytes module;
static spvmin_writer *writer;

/* The entry's name is the flags of `spvmin shrink` that must give the same. */
static void add(const char *name, const spvmin_options *options) {
    spvmin_shrinker *shrinker;
    const uint32_t *const words = (const uint32_t *)(void *)module.data, *shrunk;
    size_t count;
    CHECK(spvmin_shrinker_create(options, &shrinker) == SPVMIN_OK);
    CHECK(spvmin_shrinker_run(shrinker, words, 9, &shrunk, &count) == SPVMIN_BAD_MODULE && !shrunk);
    CHECK(spvmin_shrinker_run(shrinker, words, module.size / 4, &shrunk, &count) == SPVMIN_OK);
    CHECK(spvmin_writer_add(writer, name, shrunk, 4 * count) == SPVMIN_OK);
    spvmin_shrinker_destroy(shrinker);
}

static void add_with_bits(const char *name, uint32_t bits) {
    spvmin_options options = SPVMIN_OPTIONS_INIT;
    options.bits ^= bits;
    add(name, &options);
}

static void add_with_lists(void) {
    static const char *const passes[] = {"strip", "dead-variables"}, *const names[] = {"*a*"}, *const parts[] = {"a"};
    const spvmin_options plain = SPVMIN_OPTIONS_INIT;
    spvmin_options only = plain, skip = plain, matching = plain, containing = plain;
    only.only_passes = skip.skipped_passes = (spvmin_strings){passes, 2};
    matching.names_matching = (spvmin_strings){names, 1};
    containing.names_containing = (spvmin_strings){parts, 1};
    add("--passes strip,dead-variables", &only);
    add("--skip strip,dead-variables", &skip);
    add("--keep-name *a*", &matching);
    add("--keep-name=*a*", &containing);
}

static void add_specialized(void) {
    const uint32_t value = 5, *twin;
    spvmin_specialization_entry entry = {3, 0, sizeof value};
    const spvmin_specialization info = {1, &entry, sizeof value, &value};
    spvmin_options options = SPVMIN_OPTIONS_INIT;
    spvmin_shrinker *shrinker;
    const uint32_t *shrunk;
    size_t count, twin_count;
    options.specialization = &info;
    add("--specialize 3=5", &options);
    entry.offset = 1; /* cppcheck-suppress unreadVariable ; `info` points at it */
    CHECK(spvmin_shrinker_create(&options, &shrinker) == SPVMIN_BAD_ARGUMENT);
    options.specialization = NULL;
    options.entry_point = "other";
    add("--entry other", &options);

    options.bits |= SPVMIN_DEBUG_TWIN;
    CHECK(spvmin_shrinker_create(&options, &shrinker) == SPVMIN_OK);
    CHECK(spvmin_shrinker_debug_twin(shrinker, &twin, &twin_count) == SPVMIN_BAD_ARGUMENT);
    CHECK(spvmin_shrinker_run(shrinker, (uint32_t *)(void *)module.data, module.size / 4, &shrunk, &count) == SPVMIN_OK);
    CHECK(spvmin_shrinker_debug_twin(shrinker, &twin, &twin_count) == SPVMIN_OK && twin_count > count);
    CHECK(twin[0] == shrunk[0]);
    spvmin_shrinker_destroy(shrinker);
}

static void check_refusals(void) {
    static const char *const nonsense[] = {"nonsense"};
    struct {
        spvmin_options options;
        size_t newer;
    } longer = {SPVMIN_OPTIONS_INIT, 0};
    spvmin_shrinker *shrinker;
    longer.options.size = sizeof longer;
    add("--ids stable", &longer.options);
    longer.newer = 1;
    CHECK(spvmin_shrinker_create(&longer.options, &shrinker) == SPVMIN_BAD_ARGUMENT && strstr(spvmin_message(), "newer"));
    longer.options.size = sizeof(size_t);
    CHECK(spvmin_shrinker_create(&longer.options, &shrinker) == SPVMIN_BAD_ARGUMENT && !shrinker);
    longer.options.size = sizeof longer.options;
    longer.options.skipped_passes = (spvmin_strings){nonsense, 1};
    CHECK(spvmin_shrinker_create(&longer.options, &shrinker) == SPVMIN_BAD_ARGUMENT && strstr(spvmin_message(), "nonsense"));
    CHECK(spvmin_writer_add(writer, "../up", "x", 1) == SPVMIN_BAD_ARGUMENT);
    CHECK(spvmin_writer_add(writer, "--ids stable", "x", 1) == SPVMIN_BAD_ARGUMENT);
    CHECK(spvmin_writer_add(writer, "--ids stable/inside", "x", 1) == SPVMIN_BAD_ARGUMENT);
}

int main(int argc, char **argv) {
    Bytes packed;
    spvmin_archive *archive;
    CHECK(argc == 2 && spvmin_writer_create(&writer) == SPVMIN_OK);
    module = read_file(argv[1]);
    add("--quiet", NULL);
    add_with_bits("--keep debug", SPVMIN_STRIP);
    add_with_bits("--ids keep", SPVMIN_KEEP_IDS);
    add_with_bits("--keep interface-names", SPVMIN_KEEP_INTERFACE_NAMES);
    add_with_bits("--keep bindings", SPVMIN_KEEP_BINDINGS);
    add_with_bits("--dead-block-members", SPVMIN_DEAD_BLOCK_MEMBERS);
    add_with_bits("--strip non-semantic", SPVMIN_STRIP_NON_SEMANTIC);
    add_with_bits("--strip hlsl-reflection", SPVMIN_STRIP_HLSL_REFLECTION);
    add_with_bits("--specialize defaults", SPVMIN_SPECIALIZE_DEFAULTS);
    add_specialized();
    add_with_lists();
    check_refusals();

    CHECK(spvmin_writer_finish(writer, 0, &packed.data, &packed.size) == SPVMIN_OK);
    FILE *const file = fopen("options.spvpack", "wb");
    CHECK(file && fwrite(packed.data, 1, packed.size, file) == packed.size && fclose(file) == 0);
    packed.data[8] = 2;
    CHECK(spvmin_archive_open(packed.data, packed.size, &archive) == SPVMIN_NEWER_FORMAT);
    fputs(spvmin_version(), stdout);
    spvmin_free_bytes(packed.data, packed.size);
    spvmin_writer_destroy(writer);
    free(module.data);
    return 0;
}
