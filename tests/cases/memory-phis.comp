// passes: memory
// Locals and a Private variable flow through a branch and a loop.
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int x; int y; } data;
int total;

void main() {
    total = 0;
    for (int i = 0; i < data.x; ++i) {
        if (data.y > i) total += i;
    }
    data.y = total;
}
