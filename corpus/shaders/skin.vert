#version 450
// Skins a mesh with up to four joints a vertex.
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) in uvec4 joints;
layout(location = 4) in vec4 weights;
layout(location = 0) out vec3 worldPosition;
layout(location = 1) out vec3 worldNormal;
layout(location = 2) out vec2 surfaceUv;
layout(set = 0, binding = 8) uniform Camera { mat4 view; mat4 projection; vec4 unusedJitter; } camera;
layout(set = 0, binding = 9) uniform Skeleton { mat4 pose[16]; } skeleton;

mat4 blendedPose() {
    mat4 sum = mat4(0.0);
    for (int i = 0; i < 4; ++i) sum += weights[i] * skeleton.pose[joints[i] & 15u];
    return sum;
}

void main() {
    mat4 pose = blendedPose();
    vec4 moved = pose * vec4(position, 1.0);
    worldPosition = moved.xyz;
    worldNormal = normalize(mat3(pose) * normal);
    surfaceUv = uv;
    gl_Position = camera.projection * camera.view * moved;
}
