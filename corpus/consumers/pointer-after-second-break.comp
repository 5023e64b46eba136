// naga nests what follows a conditional break, and the continue construct does not see a pointer that is made there.
#version 450
layout(binding = 0) buffer Data { uint v[]; };
void main() {
  uint id = gl_GlobalInvocationID.x;
  for (uint k = 0u; k < v[0]; k++) {
    if (v[id] > 9u) break;
    v[id] += k;
  }
  for (uint k = 0u; k < v[1]; k += v[id + 1u]) {
    if (k == 7u) break;
    v[id + 1u] *= 3u;
  }
  switch (v[2]) {
    case 1u: v[id + 2u] = 1u; break;
    default: return;
  }
  v[id + 2u] += 2u;
  if (v[3] == 0u) { v[id + 3u]++; } else { return; }
  v[id + 3u] *= 5u;
}
