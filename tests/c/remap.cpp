// What a caller of glslang's removed library does: reads a module, remaps it, and writes it. On the way it
// takes the trip that a caller of SMOL-V would.
#include <cstdio>

#include "spvmin.h"

int main() {
    std::vector<uint32_t> words(1 << 14);
    words.resize(std::fread(words.data(), 4, words.size(), stdin));
    std::vector<uint32_t> named = words;
    if (spvmin::remap(words) != SPVMIN_OK) return 1;
    if (spvmin::remap(named, {"main"}) != SPVMIN_OK || named.size() <= words.size()) return 1;
    std::vector<uint8_t> small;
    if (spvmin::compress(words.data(), 4 * words.size(), small) != SPVMIN_OK) return 1;
    if (spvmin_spvz_decode(small.data(), small.size(), words.data(), 4 * words.size()) != SPVMIN_OK) return 1;
    return std::fwrite(words.data(), 4, words.size(), stdout) == words.size() ? 0 : 1;
}
