// A vote, a ballot and both operands of a shuffle take values that a loop leaves behind. naga panics on each.
#version 450
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require
layout(binding = 0) buffer Data { uint v[]; };

void main() {
    uint sum = 0u, lane = 0u;
    bool found = false;
    for (uint i = 0u; i < v[0]; i++) {
        sum += v[i];
        lane ^= i;
        found = v[i] > sum;
    }
    v[1] = subgroupShuffle(sum, lane) + subgroupBroadcastFirst(sum) + subgroupBallot(found).x + uint(subgroupAny(found));
}
