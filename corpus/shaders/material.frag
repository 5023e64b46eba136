#version 450
// The permutation family: NORMAL_MAP, CUTOUT, FOG and LIGHTS vary.
layout(location = 0) in vec3 worldPosition;
layout(location = 1) in vec3 worldNormal;
layout(location = 2) in vec2 surfaceUv;
layout(location = 0) out vec4 colour;

struct Lamp { vec4 place; vec4 tint; };
struct Surface { vec3 albedo; vec3 normal; float gloss; float coverage; float unusedSheen; };

layout(set = 0, binding = 0) uniform Scene { vec4 eye; vec4 fog; Lamp lamps[LIGHTS]; } scene;
layout(set = 0, binding = 1) uniform sampler2D albedoMap;
layout(set = 0, binding = 2) uniform sampler2D normalMap;
layout(constant_id = 0) const float ambient = 0.05;

vec3 bumped(vec3 normal) {
    vec3 tangent = normalize(dFdx(worldPosition) * dFdy(surfaceUv).y - dFdy(worldPosition) * dFdx(surfaceUv).y);
    vec3 bump = texture(normalMap, surfaceUv).xyz * 2.0 - 1.0;
    return normalize(mat3(tangent, cross(normal, tangent), normal) * bump);
}

Surface sampleSurface() {
    Surface surface;
    vec4 texel = texture(albedoMap, surfaceUv);
    surface.albedo = texel.rgb;
    surface.coverage = texel.a;
    surface.gloss = 8.0 + 56.0 * texel.g;
    surface.unusedSheen = texel.r * texel.b;
    surface.normal = normalize(worldNormal);
#ifdef NORMAL_MAP
    surface.normal = bumped(surface.normal);
#endif
    return surface;
}

float saturate(float value) { return clamp(value, 0.0, 1.0); }

vec3 shade(Surface surface, Lamp lamp, vec3 toEye) {
    vec3 toLamp = lamp.place.xyz - worldPosition;
    float falloff = 1.0 / (1.0 + dot(toLamp, toLamp));
    toLamp = normalize(toLamp);
    float diffuse = saturate(dot(surface.normal, toLamp));
    float highlight = pow(saturate(dot(surface.normal, normalize(toLamp + toEye))), surface.gloss);
    return (surface.albedo * diffuse + highlight) * lamp.tint.rgb * falloff;
}

vec3 fogged(vec3 lit) {
    return mix(scene.fog.rgb, lit, exp(-scene.fog.a * distance(scene.eye.xyz, worldPosition)));
}

void main() {
    Surface surface = sampleSurface();
#ifdef CUTOUT
    if (surface.coverage < 0.5) discard;
#endif
    vec3 toEye = normalize(scene.eye.xyz - worldPosition);
    vec3 lit = surface.albedo * ambient;
    for (int i = 0; i < LIGHTS; ++i) lit += shade(surface, scene.lamps[i], toEye);
#ifdef FOG
    lit = fogged(lit);
#endif
    colour = vec4(lit, surface.coverage);
}
