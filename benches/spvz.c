/* Times the .spvz codec beside zstd -9, on each module alone. tools/bench/run spvz runs it.
 *
 * usage: spvz MODULE...      Prints MB/s: decoding in C, in Rust and with zstd, and encoding in Rust and with zstd. */
#include "spvz.h"

#include <string.h>
#include <time.h>
#include <zstd.h>

#include "spvmin.h"
#include "support.h"

enum { C_DECODES, RUST_DECODES, ZSTD_DECODES, RUST_ENCODES, ZSTD_ENCODES, TASKS };
enum { ROUNDS = 5, LEVEL = 9, ROOM = 1 << 24 };

typedef struct Sample {
    Bytes module, file, frame;
} Sample;

static ZSTD_CCtx *compressor;
static ZSTD_DCtx *decompressor;
static Bytes output, scratch;

static void perform(int task, const Sample *sample) {
    Bytes file = sample->file;
    const Bytes module = sample->module, frame = sample->frame;
    if (task == C_DECODES) {
        CHECK(spvz_decode(file.data, file.size, (uint32_t *)(void *)output.data, ROOM, scratch.data, scratch.size) == SPVZ_OK);
    } else if (task == RUST_DECODES) {
        CHECK(spvmin_spvz_decode(file.data, file.size, output.data, ROOM) == SPVMIN_OK);
    } else if (task == ZSTD_DECODES) {
        CHECK(ZSTD_decompressDCtx(decompressor, output.data, ROOM, frame.data, frame.size) == module.size);
    } else if (task == RUST_ENCODES) {
        CHECK(spvmin_spvz_encode(module.data, module.size, &file.data, &file.size) == SPVMIN_OK);
        spvmin_free_bytes(file.data, file.size);
    } else {
        CHECK(!ZSTD_isError(ZSTD_compressCCtx(compressor, output.data, ROOM, module.data, module.size, LEVEL)));
    }
}

static Sample prepare(const char *path) {
    Sample sample;
    sample.module = read_file(path);
    CHECK(spvmin_spvz_encode(sample.module.data, sample.module.size, &sample.file.data, &sample.file.size) == SPVMIN_OK);
    sample.frame = new_bytes(ZSTD_compressBound(sample.module.size));
    sample.frame.size = ZSTD_compress(sample.frame.data, sample.frame.size, sample.module.data, sample.module.size, LEVEL);
    perform(C_DECODES, &sample);
    CHECK(memcmp(output.data, sample.module.data, sample.module.size) == 0);
    return sample;
}

int main(int argc, char **argv) {
    Sample *const samples = malloc((size_t)argc * sizeof *samples);
    double bytes = 0, best[TASKS] = {0};
    CHECK(samples);
    compressor = ZSTD_createCCtx();
    decompressor = ZSTD_createDCtx();
    output = new_bytes(ROOM);
    scratch = new_bytes(SPVZ_MAX_SCRATCH_SIZE);
    for (int at = 1; at < argc; at++) {
        samples[at] = prepare(argv[at]);
        bytes += (double)samples[at].module.size;
    }
    for (int turn = 0; turn < ROUNDS * TASKS; turn++) {
        const clock_t start = clock();
        for (int at = 1; at < argc; at++) perform(turn % TASKS, &samples[at]);
        const double speed = bytes / 1e6 / ((double)(clock() - start) / CLOCKS_PER_SEC);
        if (speed > best[turn % TASKS]) best[turn % TASKS] = speed;
    }
    for (int task = 0; task < TASKS; task++) printf("%.1f ", best[task]);
    free(samples);
    return 0;
}
