// passes: memory, values, dead-types, capabilities
// The double is dead, and the 64-bit integer is not.
#version 450
#extension GL_ARB_gpu_shader_int64 : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint x; uint y; uvec2 v; uint cells[4]; } data;

void main() { double unused = double(data.x); data.y = uint(uint64_t(data.x) * data.y >> 32); }
