#version 310 es
// Parameters that come to be passed by value go on to arithmetic of the other precision.
precision mediump float;
layout(location = 0) in highp vec4 exact;
layout(location = 0) out highp vec4 colour;

highp float blend(float low, highp float high) {
    highp float widened = low;
    float narrowed = high;
    if (high > 2.0) return widened * widened;
    return narrowed * narrowed;
}

void main() { colour = vec4(blend(exact.x, exact.y), blend(exact.z, exact.w), 0.0, 1.0); }
