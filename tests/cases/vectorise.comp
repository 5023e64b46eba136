// passes: memory, values, branches, vectorise
// Lanes written out, lanes in a loop, and an any().
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { vec3 a; vec3 b; int flag; } data;

void main() {
    vec3 a = data.a, b = data.b, c;
    data.a = vec3(a.x * b.x + 1.0, a.y * b.y + 2.0, a.z * b.z + 3.0);
    for (int i = 0; i < 3; ++i) c[i] = max(a[i], b[i]) - b[i];
    data.b = c;
    bvec3 less = lessThan(a, b);
    bool x = less.x, y = less.y, z = less.z;
    data.flag = int(x || y || z);
}
