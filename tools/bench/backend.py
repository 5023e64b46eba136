"""The size of the example back end, with a corpus embedded in each way. Needs CMake and Vulkan's headers."""

import shutil
import sys
from pathlib import Path

from bench.measure import ROOT, heading, row, scratch
from reference import khronos, modules, must

PLAIN_LOADER = """#include "load_shader.h"
asm(R"(.section .rodata
{arrays}
.section .data.rel.ro
.balign 8
bounds: .quad {bounds}
.text)");
extern "C" const uint32_t *const bounds[];
std::vector<uint32_t> load_shader(size_t entry) {{ return {{bounds[entry], bounds[entry + 1]}}; }}
"""


def plain_loader(files: list[Path]) -> str:
    """Entries are numbered in order of name."""
    ordered = sorted(files, key=lambda file: file.name)
    arrays = [f'shader{number}: .incbin "{file}"' for number, file in enumerate(ordered)]
    labels = [f"shader{number}" for number in range(len(files) + 1)]
    return PLAIN_LOADER.format(arrays="\n".join([".balign 4", *arrays, f"{labels[-1]}:"]), bounds=", ".join(labels))


def program_size(source: Path, settings: list[str], zstd: str) -> int:
    build = source / f"build-{zstd or 'system'}"
    must("cmake", "-S", source, "-B", build, *settings, f"-DSPVMIN_ZSTD={zstd}")
    must("cmake", "--build", build)
    must("strip", build / "backend")
    return (build / "backend").stat().st_size


def compare_embeddings(corpora: list[Path]) -> None:
    (corpus,) = corpora
    with scratch() as work:
        archive = must(sys.executable, ROOT / "tools/release.py", "-o", work).decode().strip()
        shutil.unpack_archive(archive, work / "release")
        (release,) = (work / "release").iterdir()
        settings = [
            "-DCMAKE_BUILD_TYPE=Release",
            f"-DCMAKE_PREFIX_PATH={release}",
            f"-DGLSLANG={khronos('glslangValidator')}",
            f"-DMORE_SHADERS={corpus}",
        ]
        source = Path(shutil.copytree(ROOT / "examples/vulkan-backend", work / "source"))
        shrunk = program_size(source, settings, "bundled")
        shrunk_with_shared_zstd = program_size(source, settings, "")

        lists = source / "CMakeLists.txt"
        lists.write_text(lists.read_text().replace(" SHRINK ", " "))
        exact = program_size(source, settings, "bundled")

        own_modules = list((source / "build-bundled").glob("*.spv"))
        (source / "load_shader.cpp").write_text(plain_loader([*own_modules, *modules(corpus)]))
        plain = program_size(source, settings, "bundled")

    heading("The example back end", "shaders are embedded as", "bytes")
    row("Plain arrays, with `.incbin`", plain)
    row("An archive of the exact bytes, with the decoder and zstd's", exact)
    row("A shrunk archive, with the decoder and zstd's", shrunk)
    row("A shrunk archive, with the decoder and the system's shared zstd", shrunk_with_shared_zstd)
