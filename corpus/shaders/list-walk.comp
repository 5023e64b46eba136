#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_debug_printf : require
#extension GL_KHR_shader_subgroup_arithmetic : require
// A type that refers to itself, a subgroup operation, and a string that must survive stripping.
layout(local_size_x = 32) in;
layout(buffer_reference) buffer Link;
layout(buffer_reference, std430) buffer Link { Link next; int weight; };
layout(push_constant) uniform Walk { Link first; int steps; } walk;

void main() {
    Link link = walk.first;
    int sum = 0;
    for (int i = 0; i < walk.steps; ++i, link = link.next) sum += link.weight;
    sum = subgroupAdd(sum);
    if (subgroupElect()) debugPrintfEXT("the list weighs %d", sum);
}
