// The only file that includes the archive, and so the only one that is compiled again when a shader changes.
#include "load_shader.h"

#include <memory>
#include <stdexcept>

#include "shaders.h"
#include "spvpack.h"

namespace {

using Archive = std::unique_ptr<spvpack_archive, decltype(&spvpack_close)>;
using Context = std::unique_ptr<spvpack_context, decltype(&spvpack_destroy_context)>;

void check(spvpack_status status) {
    if (status != SPVPACK_OK) throw std::runtime_error(spvpack_status_text(status));
}

Archive open_archive() {
    spvpack_archive *archive;
    check(spvpack_open_memory(shaders, sizeof shaders, nullptr, &archive));
    return {archive, spvpack_close};
}

Context create_context(const Archive &archive) {
    spvpack_context *context;
    check(spvpack_create_context(archive.get(), SPVPACK_DEFAULT_CACHE, &context));
    return {context, spvpack_destroy_context};
}

}  // namespace

std::vector<uint32_t> load_shader(size_t entry) {
    static const Archive archive = open_archive();
    thread_local const Context context = create_context(archive);
    std::vector<uint32_t> code(spvpack_size(archive.get(), entry) / sizeof(uint32_t));
    check(spvpack_decode(context.get(), entry, code.data(), code.size() * sizeof(uint32_t)));
    return code;
}
