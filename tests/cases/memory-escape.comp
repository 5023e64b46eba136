// passes: memory
// The array is written to memory only on the path that indexes it dynamically.
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { int x; int y; } data;
void main() {
    int row[2];
    row[0] = data.x;
    row[1] = data.y;
    if (row[0] > row[1]) {
        data.x = row[data.y & 1];
    } else {
        data.x = row[0] * row[1];
    }
}
