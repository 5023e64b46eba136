// passes: merge-functions
// The precise function differs by a decoration.
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { float x; } data;

void first() { data.x = data.x * 3.0; }
void second() { data.x = data.x * 3.0; }
void exact() { precise float product = data.x * 3.0; data.x = product; }

void main() { first(); second(); exact(); }
