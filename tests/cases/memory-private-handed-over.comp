// passes: dead-functions, dead-variables, memory, values, branches
// `main` gets `late` to itself in the very round in which it stops owning `early`.
#version 450
layout(binding = 0) buffer Data { uint v[]; };
uint early, late;
void touch() { late = 7u; }
void main() {
  early = 0u;
  late = v[0];
  if (early != 0u) touch();
  v[1] = 3u;
  if (v[2] != 0u) v[3] = late;
}
