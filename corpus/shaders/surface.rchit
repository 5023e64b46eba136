#version 460
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT vec4 light;
hitAttributeEXT vec2 barycentric;

void main() {
    float remainder = 1.0 - barycentric.x - barycentric.y;
    light = vec4(remainder, barycentric, gl_HitTEXT);
}
