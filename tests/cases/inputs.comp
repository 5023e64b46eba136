// passes: inputs
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint x; uint y; uvec2 v; uint cells[4]; } data;

void main() { if (data.x > gl_WorkGroupID.x) data.y = gl_WorkGroupID.y + gl_WorkGroupID.x; }
