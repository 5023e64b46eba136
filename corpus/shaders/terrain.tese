#version 450
layout(quads, fractional_even_spacing) in;
layout(binding = 1) uniform sampler2D heights;

void main() {
    vec4 near = mix(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_TessCoord.x);
    vec4 far = mix(gl_in[3].gl_Position, gl_in[2].gl_Position, gl_TessCoord.x);
    gl_Position = mix(near, far, gl_TessCoord.y);
    gl_Position.y += textureLod(heights, gl_Position.xz, 0.0).r;
}
