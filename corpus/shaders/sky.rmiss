#version 460
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT vec4 light;

void main() {
    float height = gl_WorldRayDirectionEXT.y * 0.5 + 0.5;
    light = vec4(mix(vec3(1.0), vec3(0.4, 0.6, 1.0), height), -1.0);
}
