#version 450
// Each emit reads the outputs, so no store to them is overwritten.
layout(triangles) in;
layout(line_strip, max_vertices = 4) out;
layout(location = 0) out float along;

void main() {
    along = 0.0;
    gl_Position = gl_in[2].gl_Position;
    EmitVertex();
    for (int corner = 0; corner < 3; ++corner) {
        along = float(corner + 1);
        gl_Position = gl_in[corner].gl_Position;
        EmitVertex();
    }
    EndPrimitive();
}
