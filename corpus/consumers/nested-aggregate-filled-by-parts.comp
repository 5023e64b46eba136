// glslang copies a block's struct to a local part by part. Once that is a chain of inserts, naga's time doubles with
// each link if the struct has one member, as `Tree` does, or is left with one, as `Body` is.
#version 450
struct Joint { vec2 limits[2]; float weights[3][2]; };
struct Limb { float reach; Joint joints[3]; };
struct Tree { Limb limbs[2]; };
struct Body { float mass; Limb limbs[2]; };
layout(binding = 0, std430) buffer Scene { Tree tree; Tree bent; Body body; Limb posed[2]; } scene;
void main() {
  Tree tree = scene.tree;
  tree.limbs[1].joints[2].weights[0][1] *= 0.5;
  scene.bent = tree;
  Body body = scene.body;
  body.limbs[0].reach += body.mass;
  scene.posed = body.limbs;
}
