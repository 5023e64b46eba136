// passes: memory, values
// Constants fold and repeats go, but for a division by zero and floating point.
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { ivec4 v; int x; float f; } data;

void main() {
    int three = 3, zero = 0, x = data.x;
    float tenth = 0.1;
    ivec4 v = data.v;
    int unused = x * 77;
    data.x = (x * (three << 2) + zero) ^ (x * 12) ^ (x > 9 ? three / zero : 1);
    data.v = ivec4(v.wzyx.x, v.z, v.y, v.x);
    data.f = tenth + tenth;
}
