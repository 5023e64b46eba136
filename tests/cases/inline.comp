// passes: inline
// Only `searches`, which returns from a loop, and `large`, which has two calls, stay.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint x; uint y; uvec2 v; uint cells[4]; } data;

uint tiny(const uint a) { return a + 1u; }
uint early(const uint a, const uint b) { if (a > 3u) return b; data.y = a; return a * b; }
uint searches(const uint a) { for (uint i = 0u; i < data.y; ++i) if (data.cells[i] == a) return i; return a; }
void large() { data.x = data.x * data.y + (data.cells[0] ^ data.cells[1]); }

void main() { data.x = searches(early(tiny(data.x), tiny(data.y))); large(); large(); }
