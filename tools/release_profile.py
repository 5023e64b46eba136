"""Makes the profile for a profile-guided build, by running the programs on the repository's own shaders.

Code that the training never runs is optimised for size, so it runs every command whose speed matters.
"""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from release_libraries import output_of

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / "target/profile"
SHADERS = ROOT / "corpus/modules"
# These are small, but they reach the passes that the shaders leave idle.
CASES = ROOT / "tests/binaries/cases"

Programs = dict[str, Path]


def find_profdata() -> str:
    """The llvm-profdata that matches rustc."""
    libraries = Path(output_of("rustc", "--print", "target-libdir").decode().strip())
    program = shutil.which("llvm-profdata", path=libraries.parent / "bin")
    if program is None:
        raise FileNotFoundError("--pgo needs llvm-profdata: run `rustup component add llvm-tools`")
    return program


def set_flags(flags: list[str]) -> None:
    # Unlike RUSTFLAGS, this form allows spaces in a path. maturin sees it too.
    os.environ["CARGO_ENCODED_RUSTFLAGS"] = "\x1f".join(flags)


def train(programs: Programs, scratch: Path) -> None:
    def spvmin(*arguments: str | Path) -> None:
        output_of(programs["spvmin"], "-q", "-j1", *arguments, cwd=scratch)

    for number, inputs in enumerate([SHADERS, CASES]):
        spvmin("shrink", inputs, "-o", f"shrunk{number}")
    spvmin("shrink", SHADERS, "--specialize", "defaults", "-o", "specialized")
    spvmin("hash", "--key", SHADERS)
    spvmin("compress", SHADERS, "-o", "compressed")
    spvmin("decompress", "compressed", "-o", "decompressed")
    spvmin("pack", SHADERS, "-o", "all.spvpack")
    spvmin("unpack", "all.spvpack", "-o", "unpacked")
    modules = sorted(SHADERS.glob("*.spv"))
    output_of(programs["spirv-remap"], "--do-everything", "-o", scratch, "-i", *modules)


def use_profile(build_programs: Callable[[], Programs]) -> None:
    """Builds instrumented programs and trains them. Every later cargo build of this process uses the profile."""
    profdata = find_profdata()
    own_flags = os.environ.get("RUSTFLAGS", "").split()
    with tempfile.TemporaryDirectory() as scratch:
        set_flags([*own_flags, f"-Cprofile-generate={FOLDER / 'unused'}"])
        programs = build_programs()
        # Only the training's counts go here, and not those of cargo's build scripts.
        counts = Path(scratch, "counts")
        os.environ["LLVM_PROFILE_FILE"] = str(counts / "%m.profraw")
        train(programs, Path(scratch))
        del os.environ["LLVM_PROFILE_FILE"]

        FOLDER.mkdir(parents=True, exist_ok=True)
        output_of(profdata, "merge", "-o", FOLDER / "spvmin.profdata", counts)
    set_flags([*own_flags, f"-Cprofile-use={FOLDER / 'spvmin.profdata'}"])
