#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "shaders_entries.h"

// Decodes the entry that a constant of shaders_entries.h names. Any thread may call it.
std::vector<uint32_t> load_shader(size_t entry);
