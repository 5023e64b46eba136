// passes: memory, values, branches
// Constant branches go. One on a specialization constant stays.
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int x; int y; } data;
layout(constant_id = 0) const bool fast = true;

void main() {
    bool never = false;
    int mode = 2, step = 1;
    if (never) data.x = 666;
    switch (mode) {
        case 1: data.x = 667; break;
        case 2: data.x = 2;
        default: data.y = 3;
    }
    if (fast) step = data.x > 0 ? 4 : 8;
    data.y += step;
}
