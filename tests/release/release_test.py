#!/usr/bin/env python3
"""Tests the archive and the wheel that `tools/release.py --wheel` wrote to $SPVMIN_DIST (default target/dist).

Arguments go to unittest.
"""

import os
import platform
import shlex
import subprocess
import sys
import unittest
from pathlib import Path

from release_test_cmake import LINUX
from release_test_cmake import CMake as CMake
from release_test_support import MODULES, ROOT, ReleaseTest, released

sys.path.append(str(ROOT / "tools"))
from release_libraries import interface, link_elf

MODULE = MODULES / "skin.vert.spv"
LINKING = ROOT / "tests/release/linking"


class Programs(ReleaseTest):
    def assert_programs_work(self, folder: Path) -> None:
        self.call(folder / "spvmin", "shrink", MODULE, "-o", "shrunk.spv")
        self.call(folder / "spirv-remap", "--do-everything", "-i", MODULE, "-o", "remapped.spv")
        shrunk, remapped = ((self.work / name).stat().st_size for name in ("shrunk.spv", "remapped.spv"))
        self.assertLess(shrunk, remapped)
        self.assertLess(remapped, MODULE.stat().st_size)
        self.assertIn("spvmin_layer", self.call(folder / "spvmin", "run", "--manifest"))
        if LINUX:
            self.assert_layer_works(folder)

    def assert_layer_works(self, folder: Path) -> None:
        vkcube = ["xvfb-run", "--auto-servernum", "vkcube", "--c", "30"]
        self.assertIn("saw 2 modules", self.call(folder / "spvmin", "run", "--record", "r", "--", *vkcube))
        self.assertIn("2 modules", self.call(folder / "spvmin", "stats", "r"))

        self.environment |= {
            "VK_ADD_LAYER_PATH": str(folder.parent / "share/vulkan/explicit_layer.d"),
            "VK_INSTANCE_LAYERS": "VK_LAYER_SPVMIN_shrink",
            "SPVMIN_LAYER_RECORD": "alone",
        }
        self.call(*vkcube)
        self.assertEqual(sorted(os.listdir(self.work / "alone")), sorted(os.listdir(self.work / "r")))

    def test_wheel(self) -> None:
        self.call(sys.executable, "-m", "venv", "clean")
        scripts = self.work / "clean" / ("Scripts" if os.name == "nt" else "bin")
        self.call(scripts / "python", "-m", "pip", "install", "--no-index", released("*.whl"))
        self.assert_programs_work(scripts)

    def test_archive(self) -> None:
        self.assert_programs_work(self.prefix / "bin")
        for pattern, text in [
            ("man/man1/spvmin.1", ".TH"),
            ("bash-completion/completions/spvmin", "complete "),
            ("zsh/site-functions/_spvmin", "#compdef spvmin"),
            ("licenses/spvmin/LICENSE-MIT", "Permission"),
            ("licenses/spvmin/zstd/LICENSE", "Redistribution"),
            ("licenses/spvmin/clap-*/LICENSE-MIT", "Permission"),
        ]:
            (file,) = (self.prefix / "share").glob(pattern)
            self.assertIn(text, file.read_text(encoding="utf-8"))


class Libraries(ReleaseTest):
    def assert_host_works(self, host: Path) -> None:
        self.call(self.spvmin, "pack", MODULE, "-o", "one.spvpack")
        self.assertEqual(int(self.call(host, "one.spvpack")), MODULE.stat().st_size)

    def link_and_run(self, *flags: str | Path) -> None:
        decoders = self.prefix / "share/spvmin/c"
        self.call("cc", LINKING / "host.c", decoders / "spvz.c", "-I", decoders, *flags, "-o", "host")
        self.assert_host_works(self.work / "host")

    def defined(self, *arguments: str | Path) -> list[str]:
        return sorted(self.call("nm", "--defined-only", "--format=just-symbols", *arguments).split())

    def test_cmake_targets(self) -> None:
        self.copy_project(LINKING)
        self.configure()
        self.build()
        self.assert_host_works(self.built / "shared_host")
        if platform.system() != "Windows":
            self.assert_host_works(self.built / "static_host")

    @unittest.skipUnless(LINUX, "reads ELF")
    def test_exports_and_soname(self) -> None:
        functions = interface(self.prefix / "include/spvmin.h")
        self.assertIn("spvmin_shrink", functions)
        self.assertEqual(self.defined("--extern-only", self.prefix / "lib/libspvmin.a"), functions)
        self.assertEqual(self.defined("--dynamic", self.prefix / "lib/libspvmin.so"), functions)
        self.assertRegex(self.call("objdump", "-p", self.prefix / "lib/libspvmin.so"), r"SONAME +libspvmin\.so\.0\n")

    @unittest.skipUnless(LINUX, "reads ELF")
    def test_host_keeps_its_own_zstd(self) -> None:
        self.link_and_run("-DWITH_ZSTD", "-I", self.prefix / "include", self.prefix / "lib/libspvmin.a", "-lzstd")
        self.assertIn("ZSTD_compress", self.call("nm", "--dynamic", "--undefined-only", "host").split())

    @unittest.skipUnless(LINUX, "needs GNU ld's flags")
    def test_beside_another_rust_library(self) -> None:
        # With link-time optimisation the runtime is in the same member as the function, so the linker must take it.
        ours, theirs = self.prefix / "lib/libspvmin.a", self.work / "libneighbour.a"
        compiler = ["rustc", "--edition=2024", "--crate-type=staticlib", "-Clto"]
        subprocess.run([*compiler, LINKING / "neighbour.rs", "-o", theirs], check=True)
        for order in (ours, theirs), (theirs, ours):
            self.link_and_run("-DWITH_NEIGHBOUR", "-I", self.prefix / "include", *order)

        # No input makes spvmin panic, so the neighbour shows that a library still catches one after it is merged.
        link_elf(theirs, ["neighbour_catches_panic"], self.work / "merged.o", [], self.work)
        self.link_and_run("-DWITH_NEIGHBOUR", "-I", self.prefix / "include", ours, "merged.o")

    @unittest.skipUnless(LINUX, "links a static program")
    def test_pkg_config(self) -> None:
        # pkg-config cannot spell a space in the place of its own file.
        (self.work / "prefix").symlink_to(self.prefix)
        self.environment |= {"PKG_CONFIG_PATH": "prefix/lib/pkgconfig", "LD_LIBRARY_PATH": "prefix/lib"}
        self.link_and_run(*shlex.split(self.call("pkg-config", "--cflags", "--libs", "spvmin")))
        self.link_and_run("-static", *shlex.split(self.call("pkg-config", "--static", "--cflags", "--libs", "spvmin")))


if __name__ == "__main__":
    unittest.main()
