#!/usr/bin/env python3
"""Compiles corpus/shaders into corpus/modules with the pinned glslang."""

import itertools
import shutil
from pathlib import Path

from reference import khronos, must

CORPUS = Path(__file__).resolve().parent.parent / "corpus"
FEATURES = ["NORMAL_MAP", "CUTOUT", "FOG"]


def compile_shader(source: str, target: str, *flags: str) -> None:
    # Relative paths, because debug builds record them.
    output = Path("../modules") / target
    (CORPUS / "shaders" / output).parent.mkdir(parents=True, exist_ok=True)
    must(khronos("glslang"), "-V", "--target-env", "vulkan1.2", *flags, source, "-o", output, cwd=CORPUS / "shaders")
    forget_working_folder(CORPUS / "shaders" / output)


def forget_working_folder(module: Path) -> None:
    """glslang's debug info records where it ran, which would differ from one checkout to the next."""
    folder, original = bytes(CORPUS / "shaders"), module.read_bytes()
    if folder in original:
        text = must(khronos("spirv-dis"), "--raw-id", module).replace(folder, b"shaders")
        assembled = must(khronos("spirv-as"), "--preserve-numeric-ids", "-", "-o", "-", feed=text)
        module.write_bytes(original[:20] + assembled[20:])


def main() -> None:
    shutil.rmtree(CORPUS / "modules", ignore_errors=True)
    for source in sorted((CORPUS / "shaders").iterdir()):
        if source.name != "material.frag":
            compile_shader(source.name, f"{source.name}.spv")
    for lights, *switches in itertools.product((1, 4), *[(False, True)] * len(FEATURES)):
        features = list(itertools.compress(FEATURES, switches))
        name = "-".join([f"lights{lights}", *features]).lower()
        compile_shader(
            "material.frag", f"material/{name}.frag.spv", f"-DLIGHTS={lights}", *(f"-D{f}" for f in features)
        )
    for flag, name in (("-g0", "bare"), ("-g", "lines"), ("-gV", "debug-info"), ("-gVS", "debug-source")):
        compile_shader("material.frag", f"debug/{name}.frag.spv", "-DLIGHTS=4", "-DFOG", flag)


if __name__ == "__main__":
    main()
