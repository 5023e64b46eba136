// passes: memory, values, branches, loops
// Only the loops that are smaller unrolled, may be, and have a fixed count.
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int x; int y; } data;
layout(constant_id = 0) const int count = 1;

void main() {
    for (int i = 0; i < 2; ++i) data.x = i;
    for (bool again = true; again; again = false) data.y = 4;
    do { data.x = 5; } while (false);
    [[dont_unroll]] for (int i = 0; i < 2; ++i) data.y = i;
    for (int i = 0; i < count; ++i) data.x = i;
    for (int i = 0; i < 40; ++i) data.y = i;
}
