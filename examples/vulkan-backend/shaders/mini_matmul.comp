#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Left { ELEMENT left[]; };
layout(binding = 1) readonly buffer Right { ELEMENT right[]; };
layout(binding = 2) writeonly buffer Result { ELEMENT result[]; };
layout(push_constant) uniform Shape { uint side; };

void main() {
    uint cell = gl_GlobalInvocationID.x;
    if (cell >= side * side) return;
    uint row = cell / side, column = cell % side;
    ELEMENT sum = ELEMENT(0);
    for (uint step = 0; step < side; step++) sum += left[row * side + step] * right[step * side + column];
    result[cell] = sum;
}
