// passes: parameters
// One parameter is only read, one is written, and one is unused.
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int x; int y; } data;

void add(int amount, inout int sum, int unused) { sum += amount * amount; }

void main() {
    int sum = data.y;
    add(data.x, sum, data.y);
    data.y = sum;
}
