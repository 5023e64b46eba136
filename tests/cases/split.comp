// passes: split
// The array is indexed dynamically, but each member of the struct is picked by a constant.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint x; uint y; uvec2 v; uint cells[4]; } data;
struct Mixed { uint count; uint total; uint cells[4]; };

void main() {
    Mixed mixed;
    mixed.count = mixed.total = 0u;
    for (uint i = 0u; i < data.x; ++i) { mixed.cells[mixed.count & 3u] = mixed.total++; mixed.count += mixed.cells[i & 3u]; }
    data.x = mixed.count;
}
