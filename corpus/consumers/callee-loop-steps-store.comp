// Three ways for a callee's loop to end up with a store in its continue block, and a test that needs a statement.
// SPIRV-Cross throws "Cannot resolve expression type" on each.
#version 450
layout(binding = 0) buffer Data { uint v[]; };

void mark() { v[2] = 2u; }

void stepIsInlined() {
    for (bool stuck = v[0] > 1u; stuck; mark()) {
        if (v[3] > 0u) continue;
    }
}

void testIsForwarded() {
    uint n = v[0];
    for (bool stuck = n > 1u; stuck; v[n] = 2u) {}
}

void testReusesAValue() {
    uint cells[4], n = v[0];
    for (uint i = 0u; (i * n) * (i * n) < n; i++) cells[i & 3u] = i;
    v[1] = cells[n];
}

void main() {
    stepIsInlined(); testIsForwarded(); testReusesAValue();
    stepIsInlined(); testIsForwarded(); testReusesAValue();
}
