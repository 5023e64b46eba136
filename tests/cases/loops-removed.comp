// passes: memory, values, branches, loops
// A wrapping counter's last value is known. A loop that may never end stays.
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int x; int y; } data;

void main() {
    uint i = 4000000000u;
    int sum = data.x;
    for (; i != 5u; i += 7u) sum += 3;
    data.y = sum + int(i);
    int bound = data.x;
    for (int k = 0; k < bound; ++k) {}
    for (int k = 0; k != bound; k += 2) {}
}
