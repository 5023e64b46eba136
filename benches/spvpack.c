/* Times c/spvpack.c beside the Rust reader and zstd, in memory and on one thread. `tools/bench/run c-reader` runs it.
 * All three use the zstd inside libspvmin.a.
 *
 * usage: spvpack FILE.spvpack
 * Prints the MB/s of each, and then the milliseconds that each reader takes to open the archive and read one entry. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <zstd.h>

#include "spvmin.h"
#include "spvpack.h"
#include "support.h"

enum { ROUNDS = 21, SINGLES = 201 };

/* Opens the archive, and decodes `count` entries from `first` on. */
static void read_in_c(Bytes file, size_t first, size_t count, uint8_t *output) {
    spvpack_archive *archive;
    spvpack_context *context;
    CHECK(spvpack_open_memory(file.data, file.size, NULL, &archive) == SPVPACK_OK);
    CHECK(spvpack_create_context(archive, SPVPACK_DEFAULT_CACHE, &context) == SPVPACK_OK);
    for (size_t entry = first; entry < first + count; entry++) {
        const size_t size = spvpack_size(archive, entry);
        CHECK(spvpack_decode(context, entry, output, size) == SPVPACK_OK);
        output += size;
    }
    spvpack_destroy_context(context);
    spvpack_close(archive);
}

static void read_in_rust(Bytes file, size_t first, size_t count, uint8_t *output) {
    spvmin_archive *archive;
    CHECK(spvmin_archive_open(file.data, file.size, &archive) == SPVMIN_OK);
    for (size_t entry = first; entry < first + count; entry++) {
        size_t size;
        CHECK(spvmin_archive_size(archive, entry, &size) == SPVMIN_OK);
        CHECK(spvmin_archive_decode(archive, entry, output, size) == SPVMIN_OK);
        output += size;
    }
    spvmin_archive_close(archive);
}

static double now(void) {
    struct timespec time;
    CHECK(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time) == 0);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int compare_times(const void *a, const void *b) {
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static double median(double *times, size_t count) {
    qsort(times, count, sizeof *times, compare_times);
    return times[count / 2];
}

int main(int argc, char **argv) {
    void (*const readers[2])(Bytes, size_t, size_t, uint8_t *) = {read_in_c, read_in_rust};
    CHECK(argc == 2);
    const Bytes file = read_file(argv[1]);
    spvpack_archive *archive;
    CHECK(spvpack_open_memory(file.data, file.size, NULL, &archive) == SPVPACK_OK);
    const size_t count = spvpack_count(archive);
    size_t total = 0;
    for (size_t entry = 0; entry < count; entry++) total += spvpack_size(archive, entry);
    spvpack_close(archive);

    const Bytes expected = new_bytes(total), output = new_bytes(total), frame = new_bytes(ZSTD_compressBound(total));
    read_in_rust(file, 0, count, expected.data);
    const size_t frame_size = ZSTD_compress(frame.data, frame.size, expected.data, total, 3);

    /* The contestants take turns, so that a busy spell slows them all. */
    double all[3][ROUNDS], single[2][SINGLES];
    for (int round = 0; round < ROUNDS; round++) {
        for (int who = 0; who < 3; who++) {
            memset(output.data, 0xFF, total);
            const double start = now();
            if (who < 2) readers[who](file, 0, count, output.data);
            if (who == 2) CHECK(ZSTD_decompress(output.data, total, frame.data, frame_size) == total);
            all[who][round] = now() - start;
            CHECK(memcmp(output.data, expected.data, total) == 0);
        }
    }
    for (size_t round = 0; round < SINGLES; round++) {
        for (int who = 0; who < 2; who++) {
            const double start = now();
            readers[who](file, round * count / SINGLES, 1, output.data);
            single[who][round] = now() - start;
        }
    }
    for (int who = 0; who < 3; who++) printf("%.0f ", (double)total / 1e6 / median(all[who], ROUNDS));
    printf("%.2f %.2f\n", 1e3 * median(single[0], SINGLES), 1e3 * median(single[1], SINGLES));
    free(file.data);
    free(expected.data);
    free(output.data);
    free(frame.data);
    return 0;
}
