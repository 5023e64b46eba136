#!/usr/bin/env python3
"""Runs other people's programs on lavapipe, plain and under `spvmin run`, and compares the results.

It needs Debian's piglit, vulkan-tools, xvfb, mesa-vulkan-drivers and libvulkan-dev, and installs the rest itself.
The exit status is 1 if a test passes plain and fails shrunk, or if a suite has compared nothing.
"""

import argparse
import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from reference import CACHE, must, parallel, run, vulkan

ROOT = Path(__file__).resolve().parent.parent
SLANGPY = "slangpy==0.43.1"
PIGLIT_SECONDS = 30
SLANGPY_SECONDS = 600
VKCUBE_FRAMES = (1, 30, 61)
SCREEN_PIXELS = 600

# The words that go before a program's own, such as `spvmin run --`.
Prefix = list[str]
# For each test that has passed, its name and what it has produced.
Results = dict[str, str]


@dataclass
class Suite:
    """Parts that run as separate processes, and how to run one."""

    parts: list[str]
    run_part: Callable[[Prefix, str], Results]
    is_parallel: bool = True


def in_environment(**variables: object) -> Prefix:
    return ["env", *(f"{name}={value}" for name, value in variables.items())]


@contextmanager
def piglit(every: int, _scratch: Path) -> Iterator[Suite]:
    """piglit's shader tests. Zink turns their GLSL into SPIR-V."""
    (home,) = Path("/usr/lib").glob("*/piglit")
    tests = sorted(str(test.relative_to(home)) for test in home.rglob("*.shader_test"))
    zink = in_environment(
        GALLIUM_DRIVER="zink",
        LIBGL_ALWAYS_SOFTWARE=1,
        MESA_LOADER_DRIVER_OVERRIDE="zink",
        PIGLIT_PLATFORM="surfaceless_egl",
        PIGLIT_SOURCE_DIR=home,
    )

    def run_test(prefix: Prefix, test: str) -> Results:
        runner = home / "bin/shader_runner"
        ran = run(*zink, *prefix, runner, home / test, "-auto", "-fbo", timeout=PIGLIT_SECONDS)
        has_passed = ran.returncode == 0 and b'"result": "pass"' in ran.stdout
        return {test: "pass"} if has_passed else {}

    yield Suite(tests[::every], run_test)


@contextmanager
def slangpy(every: int, scratch: Path) -> Iterator[Suite]:
    """The tests in the slangpy package, whose SPIR-V comes from the Slang compiler."""
    python = CACHE / "slangpy/bin/python"
    if not python.exists():
        must(sys.executable, "-m", "venv", CACHE / "slangpy")
    must(python, "-m", "pip", "install", "-q", SLANGPY, "pytest", "pytest-xdist", "deepdiff")
    (tests,) = (CACHE / "slangpy").glob("lib/*/site-packages/slangpy/tests")
    files = [file for folder in ("device", "slangpy_tests") for file in sorted((tests / folder).glob("test_*.py"))]
    # slangpy needs a newer driver than Debian's.
    driver = in_environment(LD_LIBRARY_PATH=vulkan() / "lib", VK_DRIVER_FILES=vulkan() / "share/vulkan/icd.d")
    # Some tests crash the driver, so a worker that can be replaced runs them.
    plugins = ["-p", "no:cacheprovider", "-p", "slangpy.testing.plugin", "-n1", "--max-worker-restart=1000"]

    def run_file(prefix: Prefix, file: str) -> Results:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            report = Path(folder, "report.xml")
            pytest = ["-m", "pytest", *plugins, "--device-types=vulkan", f"--junitxml={report}"]
            run(*driver, *prefix, python, *pytest, tests / file, cwd=Path(folder), timeout=SLANGPY_SECONDS)
            if not report.exists():
                return {}
            # A test that has failed or was skipped has an element that says so.
            cases = ElementTree.parse(report).iter("testcase")
            return {f"{file}::{case.get('name')}": "pass" for case in cases if len(case) == 0}

    yield Suite([str(file.relative_to(tests)) for file in files[::every]], run_file)


def cover_screen(display_name: str) -> None:
    """Opens a window without a background, which keeps showing what another window leaves above it."""
    x11 = ctypes.CDLL("libX11.so.6")
    x11.XOpenDisplay.restype = ctypes.c_void_p
    display = ctypes.c_void_p(x11.XOpenDisplay(display_name.encode()))
    root = ctypes.c_ulong(x11.XDefaultRootWindow(display))
    no_value = ctypes.c_ulong(0)
    size = (SCREEN_PIXELS, SCREEN_PIXELS)
    window = ctypes.c_ulong(x11.XCreateSimpleWindow(display, root, 0, 0, *size, 0, no_value, no_value))
    x11.XSetWindowBackgroundPixmap(display, window, no_value)
    x11.XMapWindow(display, window)
    x11.XSync(display, 0)


@contextmanager
def vkcube(_every: int, scratch: Path) -> Iterator[Suite]:
    """The last picture of vkcube, after several numbers of frames."""
    screen = f"{SCREEN_PIXELS}x{SCREEN_PIXELS}x24"
    server = ["Xvfb", "-displayfd", "1", "-screen", "0", screen, "-fbdir", str(scratch), "-nolisten", "tcp"]
    with subprocess.Popen(server, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as xvfb:
        assert xvfb.stdout is not None
        display = ":" + xvfb.stdout.readline().strip()
        cover_screen(display)

        def picture() -> str:
            return hashlib.sha256((scratch / "Xvfb_screen0").read_bytes()).hexdigest()

        blank = picture()

        def draw(prefix: Prefix, frames: str) -> Results:
            ran = run(*in_environment(DISPLAY=display), *prefix, "vkcube", "--c", frames)
            # The server may still be drawing what vkcube sent last.
            time.sleep(1)
            return {frames: picture()} if ran.returncode == 0 and picture() != blank else {}

        try:
            yield Suite([str(frames) for frames in VKCUBE_FRAMES], draw, is_parallel=False)
        finally:
            xvfb.terminate()


SUITES = {"piglit": piglit, "slangpy": slangpy, "vkcube": vkcube}


def damaging_layer(scratch: Path) -> Prefix:
    """Puts the tests' faulty layer below spvmin's."""
    folder = scratch / "faulty"
    folder.mkdir()
    must("cc", "-shared", "-fPIC", ROOT / "tests/c/faulty_layer.c", "-o", folder / "faulty_layer.so")
    shutil.copy(ROOT / "tests/c/faulty_layer.json", folder)
    return in_environment(VK_ADD_LAYER_PATH=folder, VK_INSTANCE_LAYERS="VK_LAYER_SPVMIN_faulty", FAULTY_DAMAGE=1)


def compare(suite: Suite, shrinking: Prefix) -> tuple[int, list[str]]:
    """Returns how many tests pass plain, and those of them whose result is another when shrunk."""

    def compare_part(part: str) -> tuple[int, list[str]]:
        plain = suite.run_part([], part)
        if not plain:
            return 0, []
        shrunk = suite.run_part(shrinking, part)
        differing = [test for test in plain if shrunk.get(test) != plain[test]]
        if differing:
            # A test that is unsteady by itself says nothing of spvmin.
            again = suite.run_part([], part)
            differing = [test for test in differing if again.get(test) == plain[test]]
        return len(plain), differing

    parts = parallel(compare_part, suite.parts) if suite.is_parallel else [compare_part(part) for part in suite.parts]
    return sum(passed for passed, _ in parts), [test for _, differing in parts for test in differing]


def check(name: str, arguments: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory() as folder, SUITES[name](arguments.every, Path(folder)) as suite:
        record = Path(folder, "record") if arguments.record is None else arguments.record.resolve() / name
        shrinking = [str(arguments.spvmin.resolve()), "run", "--record", str(record), "--"]
        if arguments.damage:
            shrinking = damaging_layer(Path(folder)) + shrinking
        passed, differing = compare(suite, shrinking)
        modules = len(list(record.glob("*.spv")))

    print(f"{name}: {passed} tests pass plain, on {modules} distinct modules; {len(differing)} of them fail shrunk")
    if not arguments.damage:
        for test in differing:
            print(f"  {test}")
    return passed > 0 and modules > 0 and not differing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="*", metavar="SUITE", default=list(SUITES), help=", ".join(SUITES))
    parser.add_argument("--every", type=int, default=1, metavar="N", help="run every Nth test, or file of slangpy's")
    parser.add_argument("--damage", action="store_true", help="break the shrunk shaders, to show that tests then fail")
    parser.add_argument("--record", type=Path, metavar="FOLDER", help="keep the modules here")
    parser.add_argument(
        "--spvmin", type=Path, default=ROOT / "target/release/spvmin", help="default: the release build"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")

    os.environ.setdefault("VK_DRIVER_FILES", ":".join(map(str, Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))))
    outcomes = [check(name, arguments) for name in arguments.suites]
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
