#!/usr/bin/env python3
"""Builds the release archive for this system and, with --wheel, the wheel. Both come from one cargo build."""

import argparse
import json
import platform
import shutil
import subprocess
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

from release_libraries import native_libraries, output_of, write_libraries
from release_profile import use_profile

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]
COMPLETIONS = {
    "bash": "bash-completion/completions/spvmin",
    "elvish": "elvish/lib/spvmin.elv",
    "fish": "fish/vendor_completions.d/spvmin.fish",
    "powershell": "powershell/spvmin.ps1",
    "zsh": "zsh/site-functions/_spvmin",
}
LICENCE_NAMES = ("LICENSE", "LICENCE", "UNLICENSE", "COPYING", "COPYRIGHT", "NOTICE")


@dataclass
class Build:
    """What cargo made, and the source folders of the crates that it used."""

    programs: dict[str, Path]
    libraries: list[Path]
    layer: Path
    crates: set[Path]

    def zstd(self) -> Path:
        return next(crate for crate in self.crates if crate.name.startswith("zstd-sys")) / "zstd"


def cargo_build(profile: str) -> Build:
    # This builds the programs as maturin does, which then reuses them.
    command = ["cargo", "build", "--locked", "--profile", profile, "--message-format=json-render-diagnostics"]
    programs: dict[str, Path] = {}
    libraries: list[Path] = []
    layer_files: list[Path] = []
    crates: set[Path] = set()
    for message in map(json.loads, output_of(*command, cwd=ROOT).splitlines()):
        if message["reason"] != "compiler-artifact":
            continue
        crate = Path(message["manifest_path"]).parent
        if crate.samefile(ROOT / "layer"):
            layer_files += map(Path, message["filenames"])
        elif not crate.samefile(ROOT):
            crates.add(crate)
        elif message["executable"]:
            programs[message["target"]["name"]] = Path(message["executable"])
        else:
            libraries += map(Path, message["filenames"])
    (layer,) = (file for file in layer_files if file.suffix in (".so", ".dylib", ".dll"))
    return Build(programs, libraries, layer, crates)


def copy(folder: Path, *files: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copy(file, folder)


def write(file: Path, contents: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(contents)


def write_layer(build: Build, prefix: Path) -> None:
    """The Vulkan layer where `spvmin run` looks for it, and a manifest where the loader does."""
    copy(prefix / "lib", build.layer)
    manifest = json.loads(output_of(build.programs["spvmin"], "run", "--manifest"))
    manifest["layer"]["library_path"] = str(Path("../../../lib", build.layer.name))
    write(prefix / "share/vulkan/explicit_layer.d/spvmin.json", json.dumps(manifest, indent=2).encode())


def write_manuals(spvmin: Path, share: Path) -> None:
    write(share / "man/man1/spvmin.1", output_of(spvmin, "man"))
    for shell, place in COMPLETIONS.items():
        write(share / place, output_of(spvmin, "completions", shell))
    copy(share / "doc/spvmin", ROOT / "README.md")
    for folder in "docs", "examples/cache", "examples/vulkan-backend":
        shutil.copytree(ROOT / folder, share / "doc/spvmin" / folder)


def write_decoders(build: Build, folder: Path) -> None:
    """The decoders in C, and zstd's for projects that have none."""
    shutil.copytree(ROOT / "c", folder / "c")
    zstd = build.zstd() / "lib"
    copy(folder / "zstd", zstd / "zstd.h", zstd / "zstd_errors.h", build.zstd() / "LICENSE")
    for part in "common", "decompress":
        copy(folder / "zstd" / part, *(zstd / part).glob("*.[ch]"))


def write_licences(build: Build, folder: Path) -> None:
    copy(folder, *ROOT.glob("LICENSE-*"))
    copy(folder / "zstd", build.zstd() / "LICENSE")
    copy(folder / "d3-hierarchy", ROOT / "src/cli/commands/stats/html/vendor/d3-hierarchy.LICENSE")
    for crate in build.crates:
        texts = [file for file in crate.iterdir() if file.is_file() and file.name.upper().startswith(LICENCE_NAMES)]
        copy(folder / crate.name, crate / "Cargo.toml", *texts)
    sysroot = Path(output_of("rustc", "--print", "sysroot").decode().strip())
    copy(folder / "rust", *sysroot.glob("share/doc/rust/COPYRIGHT-library.html"))


def write_packages(lib: Path, system_libraries: list[str]) -> None:
    """The CMake package and the pkg-config file. Both find the rest from their own place."""
    values = {
        "@VERSION@": PACKAGE["version"],
        "@DESCRIPTION@": PACKAGE["description"],
        "@SYSTEM@": platform.system(),
        "@SYSTEM_LIBRARIES@": " ".join(system_libraries),
    }
    for template in (ROOT / "cmake").iterdir():
        text = template.read_text(encoding="utf-8")
        for placeholder, value in values.items():
            text = text.replace(placeholder, value)
        name = template.name.removesuffix(".in")
        write(lib / ("pkgconfig" if name.endswith(".pc") else "cmake/spvmin") / name, text.encode())


def write_archive(build: Build, output: Path) -> str:
    host = output_of("rustc", "--print", "host-tuple").decode().strip()
    name = f"spvmin-{PACKAGE['version']}-{host}"
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, name)
        system_libraries = native_libraries(Path(scratch))
        copy(prefix / "bin", *build.programs.values())
        copy(prefix / "include", *(ROOT / "include").iterdir())
        write_libraries(build.libraries, system_libraries, prefix, Path(scratch))
        write_packages(prefix / "lib", system_libraries)
        write_layer(build, prefix)
        write_decoders(build, prefix / "share/spvmin")
        write_manuals(build.programs["spvmin"], prefix / "share")
        write_licences(build, prefix / "share/licenses/spvmin")
        kind = "zip" if platform.system() == "Windows" else "gztar"
        return shutil.make_archive(str(output / name), kind, scratch, name)


def write_wheel(build: Build, profile: str, output: Path) -> None:
    # maturin takes in a folder of this name, and pip installs its `data` under the environment's prefix.
    extras = ROOT / "spvmin.data"
    try:
        write_layer(build, extras / "data")
        output_of("maturin", "build", "--profile", profile, "--out", output, cwd=ROOT)
    finally:
        shutil.rmtree(extras, ignore_errors=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "target/dist", help="default: target/dist")
    parser.add_argument("--profile", default="release", help="cargo's profile; default: release")
    parser.add_argument("--wheel", action="store_true", help="build the wheel too; needs maturin")
    parser.add_argument("--pgo", action="store_true", help="optimise by a profile; needs rustup's llvm-tools")
    arguments = parser.parse_args()
    output = arguments.output.resolve()
    try:
        if arguments.pgo:
            use_profile(lambda: cargo_build(arguments.profile).programs)
        build = cargo_build(arguments.profile)
        print(write_archive(build, output))
        if arguments.wheel:
            write_wheel(build, arguments.profile, output)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(f"release.py: {error}") from error


if __name__ == "__main__":
    main()
