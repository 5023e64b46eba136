// naga does not carry a value out of a loop for an atomic's operand, as it does for other instructions.
#version 450
layout(binding = 0) buffer Data { uint total; uint v[]; };
void main() {
  uint sum = 0u;
  for (uint k = 0u; k < v[0]; k++) sum += v[k];
  atomicAdd(total, sum);
}
