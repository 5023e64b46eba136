/* zstd's decoder in one translation unit, as in its zstddeclib.c. The include path must have zstd's lib folder. */
#define ZSTD_DISABLE_ASM 1
#define ZSTD_TRACE 0

#include "common/debug.c"
#include "common/entropy_common.c"
#include "common/error_private.c"
#include "common/fse_decompress.c"
#include "common/xxhash.c"
#include "common/zstd_common.c"
#include "decompress/huf_decompress.c"
#include "decompress/zstd_ddict.c"
#include "decompress/zstd_decompress.c"
#include "decompress/zstd_decompress_block.c"
