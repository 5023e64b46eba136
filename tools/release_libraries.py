"""Turns cargo's libraries into ones that export only `spvmin_*`.

cargo's static library also defines zstd's functions and Rust's runtime, which would stand in for a host's own or clash
with them. So its members are linked into one object, in which every other symbol is made local.
"""

import platform
import re
import shutil
import subprocess
from pathlib import Path

# Changes only if a function of spvmin.h is removed or changed. cmake/spvmin-config.cmake.in names it too.
ABI_VERSION = 0


def output_of(*command: str | Path, cwd: Path | None = None) -> bytes:
    """Runs a command that has to succeed. Its messages go to the terminal."""
    return subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=True).stdout


def native_libraries(scratch: Path) -> list[str]:
    """The linker flags for the system libraries that Rust's standard library needs."""
    output_of("rustc", "--crate-type=staticlib", "--print=native-static-libs=native.txt", "-", cwd=scratch)
    # Every C compiler adds these itself, and naming libgcc_s would rule out `cc -static`.
    implied = {"-lc", "-lgcc_s", "-lSystem"}
    return [flag for flag in (scratch / "native.txt").read_text().split() if flag not in implied]


def interface(header: Path) -> list[str]:
    """The functions that the header declares or calls."""
    code = re.sub(r"/\*.*?\*/", "", header.read_text(encoding="utf-8"), flags=re.DOTALL)
    return sorted(set(re.findall(r"\b(spvmin_\w+)\(", code)))


def link_elf(archive: Path, functions: list[str], merged: Path, system_libraries: list[str], lib: Path) -> None:
    # A section group is matched by name even if its symbols are local, so another Rust library's would replace ours.
    roots = [f"--require-defined={function}" for function in functions]
    output_of("ld", "-r", "--gc-sections", "--force-group-allocation", *roots, archive, "-o", merged)
    exports = [f"--keep-global-symbol={function}" for function in functions]
    # ld turns the weak references of the code that it dropped into strong ones. Stripping removes them.
    output_of("objcopy", *exports, "--strip-unneeded", "--remove-section=.llvm*", merged)
    name = f"libspvmin.so.{ABI_VERSION}"
    flags = f"-Wl,-soname,{name},--no-undefined,--as-needed,-z,relro,-z,now,--strip-all"
    output_of("cc", "-shared", flags, merged, *system_libraries, "-o", lib / name)
    (lib / "libspvmin.so").symlink_to(name)


def link_mach_o(archive: Path, functions: list[str], merged: Path, system_libraries: list[str], lib: Path) -> None:
    exports = [f"-Wl,-u,_{function},-exported_symbol,_{function}" for function in functions]
    output_of("cc", "-r", "-nostdlib", "-Wl,-S", *exports, archive, "-o", merged)
    name = f"libspvmin.{ABI_VERSION}.dylib"
    flags = f"-Wl,-install_name,@rpath/{name},-dead_strip"
    output_of("cc", "-dynamiclib", flags, merged, *system_libraries, "-o", lib / name)
    (lib / "libspvmin.dylib").symlink_to(name)


def write_libraries(built: list[Path], system_libraries: list[str], prefix: Path, scratch: Path) -> None:
    def built_file(*endings: str) -> Path:
        return next(file for file in built if file.name.endswith(endings))

    lib = prefix / "lib"
    lib.mkdir()
    if platform.system() == "Windows":
        # Microsoft's linker cannot merge objects, so there is no static library. The DLL exports only the interface.
        shutil.copy(built_file(".dll"), prefix / "bin/spvmin.dll")
        shutil.copy(built_file(".dll.lib", ".dll.a"), lib / "spvmin.lib")
        return
    merged = scratch / "spvmin.o"
    link = link_mach_o if platform.system() == "Darwin" else link_elf
    link(built_file(".a"), interface(prefix / "include/spvmin.h"), merged, system_libraries, lib)
    output_of("ar", "rcs", lib / "libspvmin.a", merged)
