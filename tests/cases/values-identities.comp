// passes: memory, values
// 0.1 + 0.2 has to be rounded, so it stays, and so does the form of the precise product.
// The second load of y passes a store to x, but not the one to y.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint x; uint y; uvec2 v; uint cells[4]; } data;

void main() {
    float half_ = 0.5, tenth = 0.1, fifth = 0.2;
    uvec2 ones = uvec2(1u);
    bool no = false;
    uint y = data.y;
    data.x = floatBitsToUint(half_ * 3.0) + floatBitsToUint(tenth + fifth) + (y - y);
    data.y = uint((data.y < 7u) == no);
    data.v = uvec2(vec2(data.v * ones + (ones + ones)) * vec2(float(data.y)));
    precise vec2 exact = vec2(data.v) * vec2(float(y));
    data.cells[0] = uint(exact.x);
}
