#version 450
// Invocations read each other's outputs after the barrier.
layout(vertices = 4) out;
layout(location = 0) out float nearness[];
layout(binding = 0) uniform Camera { vec4 eye; } camera;

void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    nearness[gl_InvocationID] = 64.0 / distance(camera.eye, gl_in[gl_InvocationID].gl_Position);
    barrier();
    gl_TessLevelOuter[gl_InvocationID] = max(nearness[gl_InvocationID], nearness[(gl_InvocationID + 1) % 4]);
    gl_TessLevelInner[gl_InvocationID % 2] = nearness[0];
}
