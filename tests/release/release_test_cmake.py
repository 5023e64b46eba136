"""Tests of the CMake package."""

import platform
import shutil
import unittest

from release_test_support import MODULES, ROOT, ReleaseTest

LINUX = platform.system() == "Linux"


class CMake(ReleaseTest):
    def put(self, name: str, module: str) -> None:
        (self.source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(MODULES / module, self.source / name)

    def copy_archive_project(self) -> None:
        self.copy_project(ROOT / "tests/release/archive")
        self.put("plain one.spv", "skin.vert.spv")
        self.put("seed.spv", "sky.rmiss.spv")
        self.put("folder/deep/a.spv", "camera.rgen.spv")

    def assert_embeds(self, entry: str, module: str, *emulator: str) -> None:
        self.call(*emulator, self.built / "extract", entry, "entry.spv")
        self.assertEqual((self.work / "entry.spv").read_bytes(), (MODULES / module).read_bytes())

    def assert_idle(self) -> None:
        self.assertNotRegex(self.build(), "Packing|Building|Linking|Generating")

    def check_incremental_builds(self, generator: str) -> None:
        self.copy_archive_project()
        loose = self.built / "data files/loose.spvpack"
        self.configure(generator=generator)
        self.assertRegex(self.build(), r"Building.*constants\.c")
        self.assert_embeds("plain one.spv", "skin.vert.spv")
        self.assert_embeds("deep/a.spv", "camera.rgen.spv")
        self.assert_idle()
        self.configure(generator=generator)
        self.assert_idle()

        self.put("plain one.spv", "tonemap.frag.spv")
        self.assertNotRegex(self.build(), r"Packing loose|Building.*constants\.c")
        self.assert_embeds("plain one.spv", "tonemap.frag.spv")
        self.assert_idle()

        self.put("seed.spv", "outline.geom.spv")
        self.build()
        self.assert_embeds("generated.spv", "outline.geom.spv")
        self.assert_embeds("remote.spv", "outline.geom.spv")

        (self.source / "folder/deep/a.spv").touch()
        self.assertIn("Packing loose", self.build())
        self.assert_idle()

        self.put("folder/b.spv", "skin.vert.spv")
        self.build()
        self.assert_embeds("b.spv", "skin.vert.spv")
        (self.source / "folder/deep/a.spv").unlink()
        self.build()
        self.assertRegex(self.call(self.spvmin, "list", "-q", loose), r"\A\s*\d+\s+b\.spv\s*\Z")
        self.assert_idle()

        for output in ("embedded.spvmin/embedded_entries.h", "embedded.spvmin/embedded.h", "data files/loose.spvpack"):
            contents = (self.built / output).read_bytes()
            (self.built / output).unlink()
            self.build()
            self.assertEqual((self.built / output).read_bytes(), contents)
            self.assert_idle()

        stripped = loose.stat().st_size
        self.configure("-DLOOSE_OPTIONS=--keep;debug", generator=generator)
        self.build()
        self.assertGreater(loose.stat().st_size, stripped)

        (self.source / "folder/b.spv").write_bytes((MODULES / "skin.vert.spv").read_bytes()[:24])
        for _ in range(2):
            self.assertIn("b.spv", self.build(succeeds=False))

    def test_incremental_builds_with_ninja(self) -> None:
        self.check_incremental_builds("Ninja")

    @unittest.skipUnless(LINUX, "macOS's Make compares whole seconds, and Windows has none")
    def test_incremental_builds_with_make(self) -> None:
        self.check_incremental_builds("Unix Makefiles")

    def check_linked_folders(self, generator: str) -> None:
        self.copy_archive_project()
        self.put("outside/LIGHTS=4.spv", "skin.vert.spv")
        (self.source / "folder/linked").symlink_to("../outside")
        (self.source / "outside/loop").symlink_to(".")
        self.configure(generator=generator)
        self.build()
        self.assert_idle()

        self.put("outside/LIGHTS=4.spv", "tonemap.frag.spv")
        self.build()
        self.assert_embeds("linked/LIGHTS=4.spv", "tonemap.frag.spv")

        self.put("outside/new.spv", "sky.rmiss.spv")
        self.build()
        self.assert_embeds("linked/new.spv", "sky.rmiss.spv")

        (self.source / "outside/LIGHTS=4.spv").unlink()
        self.build()
        self.assertNotIn("LIGHTS", self.call(self.spvmin, "list", self.built / "data files/loose.spvpack"))
        self.assert_idle()

    @unittest.skipUnless(LINUX, "needs symbolic links and Make")
    def test_linked_folders_with_ninja(self) -> None:
        self.check_linked_folders("Ninja")

    @unittest.skipUnless(LINUX, "needs symbolic links and Make")
    def test_linked_folders_with_make(self) -> None:
        self.check_linked_folders("Unix Makefiles")

    @unittest.skipUnless(LINUX, "needs the system's zstd, shared and static")
    def test_only_a_static_zstd_is_asked_for_experimental_functions(self) -> None:
        self.copy_archive_project()
        static = self.call("cc", "-print-file-name=libzstd.a").strip()
        shared = self.call("cc", "-print-file-name=libzstd.so").strip()
        with (self.source / "CMakeLists.txt").open("a") as project:
            for kind, library in (("STATIC", static), ("SHARED", shared)):
                project.write(f"add_library(own::{kind} {kind} IMPORTED)\n")
                project.write(f"set_target_properties(own::{kind} PROPERTIES IMPORTED_LOCATION {library})\n")
        for zstd in ("", "zstd", "own::SHARED", "own::STATIC", static, "bundled"):
            self.configure(f"-DSPVMIN_ZSTD={zstd}")
            self.build()
            self.assert_embeds("plain one.spv", "skin.vert.spv")
            imports = self.call("nm", "--undefined-only", self.built / "libspvmin_spvpack.a")
            self.assertEqual("ZSTD_initStaticDCtx" in imports, zstd in ("own::STATIC", static, "bundled"), zstd)

    @unittest.skipUnless(LINUX, "needs a cross compiler and qemu")
    def test_cross_build_takes_the_program_of_the_host_and_the_bundled_zstd(self) -> None:
        self.copy_archive_project()
        host = self.work / "host/spvmin"
        host.parent.mkdir()
        self.spvmin.rename(host)
        # As in a release for the target, the package's own program does not run here.
        self.spvmin.write_bytes(b"")
        toolchain = [
            "-DCMAKE_SYSTEM_NAME=Linux",
            "-DCMAKE_SYSTEM_PROCESSOR=ppc",
            f"-DCMAKE_C_COMPILER={shutil.which('powerpc-linux-gnu-gcc')}",
            "-DCMAKE_EXE_LINKER_FLAGS=-static",
            f"-DCMAKE_FIND_ROOT_PATH=/usr/powerpc-linux-gnu;{self.prefix}",
            *(f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("PROGRAM", "LIBRARY", "INCLUDE", "PACKAGE")),
            f"-DCMAKE_MAKE_PROGRAM={shutil.which('ninja')}",
        ]
        if not shutil.which("spvmin", path=self.environment["PATH"]):
            self.assertIn("SPVMIN_PROGRAM", self.configure(*toolchain, succeeds=False))
        self.environment["PATH"] = f"{host.parent}:{self.environment['PATH']}"
        self.configure(*toolchain)
        self.assertIn("spvmin_zstd", self.build())
        self.assert_embeds("generated.spv", "sky.rmiss.spv", "qemu-ppc")

    def test_an_archive_over_its_budget_fails_the_build(self) -> None:
        self.copy_archive_project()
        lists = self.source / "CMakeLists.txt"
        lists.write_text(lists.read_text().replace("1.5 MiB", "0.1 kB"))
        self.configure()
        self.assertIn("over the limit of 100", self.build(succeeds=False))

    def test_mistakes_are_named(self) -> None:
        self.source = self.work / "source"
        self.source.mkdir()
        for code, message in [
            ("find_package(spvmin 999 REQUIRED)", "999"),
            ("find_package(spvmin)\nspvmin_add_archive(TARGET a SHADERS)", "TARGET and SHADERS"),
            ("find_package(spvmin)\nspvmin_add_archive(TARGET a SHRUNK SHADERS a.spv)", "unknown arguments: SHRUNK"),
        ]:
            start = "cmake_minimum_required(VERSION 3.21)\nproject(mistake NONE)\n"
            (self.source / "CMakeLists.txt").write_text(start + code)
            self.assertIn(message, self.configure(succeeds=False))

    @unittest.skipUnless(LINUX, "needs glslang and a Vulkan driver")
    def test_the_cache_example_compiles_once_and_then_loads(self) -> None:
        self.copy_project(self.prefix / "share/doc/spvmin/examples/cache")
        self.configure()
        self.build()
        for origin in "compiled", "loaded":
            output = self.call(self.built / "shader_cache", "shaders.spvcache", "64")
            self.assertEqual(output.strip(), f"{origin}: 140 bytes, width 64")

    def test_vulkan_back_end(self) -> None:
        self.copy_project(self.prefix / "share/doc/spvmin/examples/vulkan-backend")
        self.configure()
        self.build()
        expected = []
        for name in (f"mini_{operation}_{kind}" for operation in ("add", "matmul") for kind in ("f32", "i32", "u32")):
            self.call(self.spvmin, "shrink", "--ids=dense", self.built / f"{name}.spv", "-o", f"{name}.spv")
            expected.append(f"{name}: {(self.work / f'{name}.spv').stat().st_size} bytes")
        lines = self.call(self.built / "backend").splitlines()
        self.assertEqual([line for line in lines if line.startswith("mini_")], expected)
