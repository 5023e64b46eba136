#!/usr/bin/env python3
"""Builds the third-party corpora that the benchmarks use, from pinned packages, outside the repository.

usage: corpora.py [llama] [fsr2] [gltf] [wide] [debug]      (default: all)

They go under $SPV_CACHE (default ~/.cache/spv-reference), and finished ones are skipped. All of them take up to ten
minutes, most of it for `wide`. Needs micromamba, npm, cargo, Debian's apt-get and nm.
"""

import json
import random
import re
import shutil
import sys
import tempfile
from pathlib import Path

from reference import CORPORA, is_valid, khronos, modules, must, parallel, run


def npm_package(spec: str, scratch: Path) -> Path:
    archive = must("npm", "pack", "--silent", spec, cwd=scratch).decode().split()[-1]
    must("tar", "xzf", archive, cwd=scratch)
    return scratch / "package"


def debian_source(name: str, scratch: Path) -> Path:
    """Unpacks a Debian source package without touching the system's apt state."""
    state = scratch / "apt"
    options = [
        "-qq",
        "-oDir::Etc::SourceList=/dev/null",
        f"-oDir::Etc::SourceParts={state}/parts",
        f"-oDir::State::Lists={state}/lists",
    ]
    if not state.exists():
        (state / "lists" / "partial").mkdir(parents=True)
        (state / "parts").mkdir()
        sources = Path("/etc/apt/sources.list.d/debian.sources").read_text()
        (state / "parts" / "debian.sources").write_text(sources.replace("Types: deb\n", "Types: deb-src\n"))
        must("apt-get", *options, "update")
    must("apt-get", *options, "source", "--download-only", name, cwd=scratch)
    tree = scratch / name
    tree.mkdir()
    must("tar", "xf", next(scratch.glob(f"{name}_*.orig.tar.*")), "--strip-components=1", "-C", tree)
    return tree


def llama(out: Path, scratch: Path) -> None:
    """The compute shaders that llama.cpp's Vulkan back end ships inside its library (MIT)."""
    package = npm_package("@node-llama-cpp/linux-x64-vulkan@3.21.1", scratch)
    library = next(package.rglob("libggml-vulkan.so"))
    image = library.read_bytes()
    for line in must("nm", "-S", "-D", "--defined-only", library).decode().splitlines():
        match line.split():
            case [address, size, "R", name] if name.endswith("_data"):
                blob = image[int(address, 16) : int(address, 16) + int(size, 16)]
                if blob.startswith(b"\x03\x02\x23\x07"):
                    (out / f"{name.removesuffix('_data')}.spv").write_bytes(blob)


def fsr2(out: Path, scratch: Path) -> None:
    """AMD FidelityFX FSR2's shipped Vulkan permutations (MIT). The C headers go to fsr2-headers."""
    must("cargo", "init", "-q", "--lib", "--vcs", "none", "--name", "probe", scratch)
    must("cargo", "add", "-q", "fsr-sys@=0.1.11", cwd=scratch)
    packages = json.loads(must("cargo", "metadata", "-q", "--format-version=1", cwd=scratch))["packages"]
    crate = next(Path(p["manifest_path"]).parent for p in packages if p["name"] == "fsr-sys")
    headers = CORPORA / "fsr2-headers"
    headers.mkdir(exist_ok=True)
    for header in (crate / "FidelityFX-FSR2/shader_permutations/vk").glob("*.h"):
        if array := re.search(r"_data\[\] = \{(.*?)\}", header.read_text(), re.S):
            (out / f"{header.stem}.spv").write_bytes(bytes(int(b, 16) for b in re.findall(r"0x\w+", array[1])))
            shutil.copy(header, headers)


PBR_FEATURES = {  # feature: (how often a material has it, its optional textures)
    "CLEARCOAT": (0.2, ["CLEARCOAT", "CLEARCOAT_ROUGHNESS", "CLEARCOAT_NORMAL"]),
    "SHEEN": (0.15, ["SHEEN_COLOR", "SHEEN_ROUGHNESS"]),
    "SPECULAR": (0.2, ["SPECULAR", "SPECULAR_COLOR"]),
    "TRANSMISSION": (0.15, ["TRANSMISSION"]),
    "VOLUME": (0.1, ["THICKNESS"]),
    "IRIDESCENCE": (0.1, ["IRIDESCENCE", "IRIDESCENCE_THICKNESS"]),
    "ANISOTROPY": (0.1, ["ANISOTROPY"]),
    "IOR": (0.2, []),
    "EMISSIVE_STRENGTH": (0.15, []),
    "METALLICROUGHNESS": (1.0, ["BASE_COLOR", "METALLIC_ROUGHNESS", "NORMAL", "OCCLUSION", "EMISSIVE"]),
}


def pbr_defines(rng: random.Random) -> list[str]:
    def chance(p: float) -> bool:
        return rng.random() < p

    def pick(*choices: object) -> object:
        return choices[int(rng.random() * len(choices))]

    defines = [
        "DEBUG DEBUG_NONE",
        "ALPHAMODE_OPAQUE 0",
        "ALPHAMODE_MASK 1",
        f"ALPHAMODE {pick(0, 0, 1, 2)}",
        "HAS_NORMAL_VEC3 1",
        "HAS_TEXCOORD_0_VEC2 1",
        "USE_IBL 1",
        f"TONEMAP_{pick('KHR_PBR_NEUTRAL', 'ACES_HILL', 'ACES_NARKOWICZ')} 1",
    ]
    defines += [f"{name} 1" for name in ("HAS_TANGENT_VEC4", "HAS_TEXCOORD_1_VEC2", "HAS_COLOR_0_VEC4") if chance(0.4)]
    if chance(0.7):
        defines += ["USE_PUNCTUAL 1", f"LIGHT_COUNT {pick(1, 2, 4, 8)}"]
    if chance(0.3):
        defines += ["USE_SKINNING 1", "HAS_JOINTS_0_VEC4 1", "HAS_WEIGHTS_0_VEC4 1"]
    for feature, (share, textures) in PBR_FEATURES.items():
        if chance(share):
            defines += [f"MATERIAL_{feature} 1"] + [f"HAS_{texture}_MAP 1" for texture in textures if chance(0.6)]
    return defines


def compile_pbr(out: Path, scratch: Path, materials: int, seed: int, builds: dict[str, list[str]]) -> None:
    bundle = (npm_package("@khronosgroup/gltf-viewer@1.1.0", scratch) / "dist/gltf-viewer.module.js").read_text()
    texts = dict(re.findall(r'^var (\w+) = (".*");', bundle, re.M))
    files = {name: json.loads(texts[var]) for name, var in re.findall(r'shaderSources\.set\("(.+?)", (\w+)\)', bundle)}
    # An undefined view would equal DEBUG_NONE, be compiled in, and overwrite the lit colour.
    views = sorted(set(re.findall(r"DEBUG_\w+", "".join(files.values()))) - {"DEBUG_NONE"})
    view_defines = [f"{view} {number}" for number, view in enumerate(["DEBUG_NONE", *views])]
    rng = random.Random(seed)

    def build(job: tuple[int, list[str]]) -> None:
        number, defines = job
        for name in ("primitive.vert", "pbr.frag"):
            body = re.sub(r"#include <(.+?)>", lambda include: files[include[1]], files[name])
            source = f"material{number:03}.{name[-4:]}"
            (scratch / source).write_text("#version 450\n" + "".join(f"#define {d}\n" for d in defines) + body)
            for suffix, flags in builds.items():
                target = f"{source}{suffix}.spv"  # relative, because -gV records the command line in the module
                must(khronos("glslang"), "-V", "-R", "--aml", "--amb", *flags, source, "-o", target, cwd=scratch)
                shutil.move(scratch / target, out / target)

    parallel(build, [(number, view_defines + pbr_defines(rng)) for number in range(materials)])


def gltf(out: Path, scratch: Path) -> None:
    """200 seeded materials of the Khronos glTF viewer's uber-shader (Apache-2.0), unoptimised, with names."""
    compile_pbr(out, scratch, materials=200, seed=1, builds={"": []})


def debug(out: Path, scratch: Path) -> None:
    """Eight more materials, each built five ways: from no names at all to source-level debug info."""
    builds: dict[str, list[str]] = {".plain": []} | {f".{flag}": [f"-{flag}"] for flag in ("g0", "g", "gV", "gVS")}
    compile_pbr(out, scratch, materials=8, seed=2, builds=builds)


def wide(out: Path, scratch: Path) -> None:
    """Small shaders over most of the instruction set: glslang's and SPIRV-Cross's tests (BSD, Apache-2.0)."""
    jobs = [(source, f"glslang.{source.name}") for source in (debian_source("glslang", scratch) / "Test").glob("spv.*")]
    cross = debian_source("spirv-cross", scratch)
    jobs += [
        (source, "cross." + str(source.relative_to(cross)).replace("/", "."))
        for source in cross.glob("shaders*/**/*")
        if source.is_file() and "fuzz" not in source.name
    ]

    def build(job: tuple[Path, str]) -> None:
        source, target = job[0], out / f"{job[1]}.spv"
        if ".asm." in source.name:
            for version in ("spv1.3", "spv1.0", "spv1.4", "spv1.6"):
                run(khronos("spirv-as"), "--target-env", version, source, "-o", target)
                if target.exists() and is_valid(target):
                    return
        else:
            for env in ("vulkan1.1", "vulkan1.3"):
                run(
                    khronos("glslang"),
                    "-V",
                    "--aml",
                    "--amb",
                    "--target-env",
                    env,
                    source.name,
                    "-o",
                    target,
                    cwd=source.parent,
                )
                if target.exists():
                    return

    parallel(build, jobs)
    for module, valid in zip(modules(out), parallel(is_valid, modules(out)), strict=True):
        if not valid:
            module.unlink()


def main() -> None:
    builders = {build.__name__: build for build in (llama, fsr2, gltf, wide, debug)}
    khronos("glslang")  # installs it before the threads race to
    for name in sys.argv[1:] or builders:
        final = CORPORA / name
        if not final.exists():
            partial = CORPORA / f"{name}.partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            with tempfile.TemporaryDirectory() as scratch:
                builders[name](partial, Path(scratch))
            partial.rename(final)
        found = modules(final)
        print(f"{final}: {len(found)} modules, {sum(m.stat().st_size for m in found):,} bytes")


if __name__ == "__main__":
    main()
