#version 310 es
// Each value that the loop leaves behind goes on to arithmetic of the other precision.
precision mediump float;
layout(location = 0) in vec4 rough;
layout(location = 1) in highp vec4 exact;
layout(location = 0) out highp vec4 colour;

void main() {
    vec4 low = rough;
    highp vec4 high = exact;
    for (int i = 0; i < int(rough.x); i++) {
        low += rough * low;
        high += exact * high;
    }
    highp vec4 widened = low;
    vec4 narrowed = high;
    colour = widened * widened + narrowed * rough;
}
