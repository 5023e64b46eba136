// passes: forward, values, dead-stores
// The stores of 1, 5 and 8 go. A call may read 3, and a load through another member cannot read 8.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint x; uint y; uvec2 v; uint cells[4]; } data;
uint global;
void peek() { data.v.x = global; }

void main() {
    global = 1u;
    if (data.x > 0u) global = 2u; else global = 3u;
    peek();
    uint local[2];
    local[0] = 4u;
    data.cells[0] = local[data.y];
    local[1] = 5u;
    data.x = 8u;
    data.x = data.y;
}
