// passes: inline, parameters, merge-functions
// These are too large to inline at two calls each, so they take their parameter by value and merge.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint x; uint cells[4]; } data;

void first(uint a) { if (data.x > a) data.cells[a & 3u] += a; }
void second(uint a) { if (data.x > a) data.cells[a & 3u] += a; }

void main() { first(1u); second(2u); first(data.x); second(3u); }
