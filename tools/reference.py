#!/usr/bin/env python3
"""The pinned reference tools: where they live, and how they are installed.

usage: reference.py          installs the Khronos tools and prints their folder
       reference.py vulkan   installs a recent lavapipe with its loader and layers, and prints their prefix

Everything goes under $SPV_CACHE (default ~/.cache/spv-reference). Needs micromamba.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

CACHE = Path(os.environ.get("SPV_CACHE", Path.home() / ".cache" / "spv-reference"))
CORPORA = CACHE / "corpora"
SPIRV_TOOLS = "spirv-tools=2026.4"
LAST_REMAP = "glslang=15.4.0"
HEADERS = "spirv-headers=1.4.350.0"

# The layout rules depend on device features that a module does not record.
VALIDATOR_FLAGS = ["--scalar-block-layout", "--workgroup-scalar-block-layout", "--allow-localsizeid"]


def run(
    *command: object, cwd: Path | None = None, feed: bytes = b"", timeout: float = 900
) -> subprocess.CompletedProcess[bytes]:
    """Runs a command, capturing its output. A time-out gives return code 124."""
    words = [str(word) for word in command]
    try:
        return subprocess.run(words, capture_output=True, cwd=cwd, input=feed, timeout=timeout, check=False)
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(words, 124, b"", b"timed out")


def must(*command: object, cwd: Path | None = None, feed: bytes = b"") -> bytes:
    """Runs a command that has to succeed, and returns its standard output."""
    result = run(*command, cwd=cwd, feed=feed)
    if result.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, command))[:300]}\n{(result.stderr or result.stdout).decode()[-1500:]}")
    return result.stdout


def parallel(work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(work, items))


def installed(prefix: str, probe: str, *packages: str) -> Path:
    """The path `probe` within an environment that holds `packages`, which is created on first use."""
    path = CACHE / prefix / probe
    if not path.exists():
        must("micromamba", "create", "-y", "-q", "-p", CACHE / prefix, "-c", "conda-forge", *packages)
    return path


def khronos(tool: str) -> Path:
    return installed("khronos", f"bin/{tool}", SPIRV_TOOLS, "glslang=16.6.0")


def spirv_remap() -> Path:
    """The original, from the last glslang release that has it."""
    return installed("remap", "bin/spirv-remap", LAST_REMAP)


def grammar_folder() -> Path:
    return installed("grammar", "include/spirv/unified1", HEADERS)


def vulkan() -> Path:
    """Distributions' lavapipe can lack shader objects and ray tracing."""
    sdk = [f"{name}=1.4.341.0" for name in ("libvulkan-headers", "libvulkan-loader", "vulkan-validation-layers")]
    return installed("vulkan", "share/vulkan", "mesa-lavapipe=26.2.3", *sdk).parent.parent


def is_valid(module: Path) -> bool:
    return run(khronos("spirv-val"), *VALIDATOR_FLAGS, module).returncode == 0


def modules(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.spv"))


if __name__ == "__main__":
    print(vulkan() if sys.argv[1:] == ["vulkan"] else khronos("glslang").parent)
