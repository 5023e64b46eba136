// passes: memory, selects
// The division could fault, and the last branch is marked.
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint x; uint y; uvec2 v; uint cells[4]; } data;

void main() {
    uint x = data.x, y = data.y;
    uvec2 v = data.v;
    if (x > y) { x -= y; v = v.yx; } else { y += 2u; }
    if (y != 0u) x /= y;
    [[dont_flatten]] if (x > 9u) y += x;
    data.v = v + uvec2(x, y);
}
