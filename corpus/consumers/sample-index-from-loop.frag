// Nor does naga carry a value out of a loop for a sample index.
#version 450
#extension GL_EXT_samplerless_texture_functions : require
layout(binding = 0) uniform texture2DMS picture;
layout(location = 0) in float limit;
layout(location = 0) out vec4 colour;
void main() {
  int chosen = 0;
  while (float(chosen) < limit) chosen++;
  colour = texelFetch(picture, ivec2(1, 2), chosen);
}
