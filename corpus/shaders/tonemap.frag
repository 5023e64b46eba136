#version 310 es
// Mixed precision, a push constant, and a curve that nothing calls.
precision mediump float;
layout(location = 2) in highp vec2 uv;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D scene;
layout(push_constant) uniform Grade { float exposure; float gamma; } grade;

vec3 reinhard(vec3 light) { return light / (light + 1.0); }
vec3 clipped(vec3 light) { return min(light, vec3(1.0)); }

void main() {
    vec3 light = texture(scene, uv).rgb;
    light *= grade.exposure;
    highp float vignette = 1.0 - dot(uv - 0.5, uv - 0.5);
    colour = vec4(pow(reinhard(abs(light) * vignette), vec3(1.0 / grade.gamma)), grade.exposure);
}
