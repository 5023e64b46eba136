#version 450
// Shared memory, barriers and an atomic.
layout(local_size_x = 16) in;
layout(constant_id = 0) const uint bias = 1u;
layout(binding = 0) readonly buffer Source { uint values[]; } source;
layout(binding = 1) buffer Sums { uint total; uint values[]; } sums;
shared uint partial[16];

void main() {
    uint lane = gl_LocalInvocationID.x;
    partial[lane] = source.values[gl_GlobalInvocationID.x] + bias;
    for (uint reach = 1u; reach < 16u; reach *= 2u) {
        barrier();
        uint earlier = lane >= reach ? partial[lane - reach] : 0u;
        barrier();
        partial[lane] += earlier;
    }
    sums.values[gl_GlobalInvocationID.x] = partial[lane];
    if (lane == 15u) atomicAdd(sums.total, partial[lane]);
}
