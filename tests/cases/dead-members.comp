// passes: dead-members
// The private and the shared struct lose members. The buffer and the uniform block do not.
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint spare; int x; } data;
layout(binding = 1) uniform Settings { int spare; int scale; } settings;
struct Sample { int unread; int ignored; int value; };

Sample take() { return Sample(1, 2, settings.scale); }

struct Tile { int value; int unread; };
shared Tile tile;

void main() { tile.value = take().value; barrier(); data.x = tile.value; }
