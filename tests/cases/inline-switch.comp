// passes: inline, inline-switch
// Both arms of the outer `if` go on to more code, so only a break can skip that.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint x; uint y; } data;

uint nested(const uint a, const uint b) {
    if (a > 3u) {
        if (b > 5u) return b;
        data.y = a;
    }
    return a * b;
}

void main() { data.x = nested(data.x, data.y); }
