/* Compiles a shader on a miss, and loads it on a hit.
 *
 * usage: shader_cache CACHE_FOLDER WIDTH...
 */
#include <spvmin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Change this whenever `compile` would give other code for the same key. */
static const char TRANSLATOR_VERSION[] = "translator 1";

/* All that the code depends on. A key is compared as bytes, so it must have no padding. */
typedef struct ShaderKey {
    uint32_t workgroup_width;
} ShaderKey;

#define OP(word_count, opcode) ((uint32_t)(word_count) << 16 | (opcode))

/* Stands for your translator. It makes an empty compute shader, which the caller frees. */
static uint32_t *compile(ShaderKey key, size_t *size) {
    const uint32_t words[] = {
        0x07230203, 0x00010000, 0, 5, 0,
        OP(2, 17), 1,                                  /* OpCapability Shader */
        OP(3, 14), 0, 1,                               /* OpMemoryModel Logical GLSL450 */
        OP(5, 15), 5, 3, 0x6E69616D, 0,                /* OpEntryPoint GLCompute %3 "main" */
        OP(6, 16), 3, 17, key.workgroup_width, 1, 1,   /* OpExecutionMode %3 LocalSize */
        OP(2, 19), 1,                                  /* %1 = OpTypeVoid */
        OP(3, 33), 2, 1,                               /* %2 = OpTypeFunction %1 */
        OP(5, 54), 1, 3, 0, 2,                         /* %3 = OpFunction %1 None %2 */
        OP(2, 248), 4,                                 /* %4 = OpLabel */
        OP(1, 253),                                    /* OpReturn */
        OP(1, 56),                                     /* OpFunctionEnd */
    };
    uint32_t *code = (uint32_t *)malloc(sizeof words);
    if (!code) abort();
    memcpy(code, words, sizeof words);
    *size = sizeof words;
    return code;
}

/* Stands for vkCreateShaderModule. */
static void create_module(const char *origin, const uint32_t *code, size_t size) {
    const size_t width_word = 18;
    printf("%s: %u bytes, width %u\n", origin, (unsigned)size, (unsigned)code[width_word]);
}

/* A cache that fails costs time and nothing else, so this goes on without it. */
static void load_shader(spvmin_cache *cache, ShaderKey key) {
    uint8_t *cached;
    size_t size;
    if (spvmin_cache_get(cache, &key, sizeof key, &cached, &size) == SPVMIN_OK) {
        create_module("loaded", (const uint32_t *)(const void *)cached, size);
        spvmin_free_bytes(cached, size);
        return;
    }
    uint32_t *code = compile(key, &size);
    if (cache && spvmin_cache_put(cache, &key, sizeof key, code, size) != SPVMIN_OK) {
        fprintf(stderr, "%s\n", spvmin_message());
    }
    create_module("compiled", code, size);
    free(code);
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fprintf(stderr, "usage: shader_cache CACHE_FOLDER WIDTH...\n");
        return 2;
    }
    spvmin_cache_options options = SPVMIN_CACHE_OPTIONS_INIT;
    options.tag = TRANSLATOR_VERSION;
    options.tag_size = strlen(TRANSLATOR_VERSION);
    options.size_limit = 64 << 20;

    spvmin_cache *cache;
    if (spvmin_cache_open(argv[1], &options, &cache) != SPVMIN_OK) fprintf(stderr, "%s\n", spvmin_message());
    for (int index = 2; index < argc; ++index) {
        const ShaderKey key = {(uint32_t)strtoul(argv[index], NULL, 10)};
        load_shader(cache, key);
    }
    if (spvmin_cache_close(cache) != SPVMIN_OK) fprintf(stderr, "%s\n", spvmin_message());
    return 0;
}
