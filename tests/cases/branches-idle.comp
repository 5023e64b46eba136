// passes: memory, values, branches
// A nest of selections in which nothing happens goes at once. One that breaks, stores or hands a value on stays.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint a, b, c; };
void main() {
    if (a > 1) { switch (b) { case 1: if (c > a) {} case 2: break; default: if (a > b) {} } }
    while (a > 2) { if (b > 3) { if (c > 4) break; } a--; }
    if (a > 5) { if (b > 6) {} else c = 7; }
    uint d;
    switch (a) { default: d = b * c; }
    c = d;
}
