// What a caller of glslang's removed library does: reads a module, remaps it, and writes it.
#include <cstdio>

#include "spvmin.h"

int main() {
    std::vector<uint32_t> words(1 << 14);
    words.resize(std::fread(words.data(), 4, words.size(), stdin));
    if (spvmin::remap(words) != SPVMIN_OK) return 1;
    return std::fwrite(words.data(), 4, words.size(), stdout) == words.size() ? 0 : 1;
}
