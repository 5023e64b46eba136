"""What the tests of a release share: an unpacked copy outside the checkout, and a PATH without Rust."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MODULES = ROOT / "corpus/modules"
DIST = Path(os.environ.get("SPVMIN_DIST", ROOT / "target/dist")).resolve()
PATH_WITHOUT_RUST = os.pathsep.join(
    folder for folder in os.get_exec_path() if not any(shutil.which(tool, path=folder) for tool in ("cargo", "rustc"))
)


def released(*patterns: str) -> Path:
    files = [file for pattern in patterns for file in DIST.glob(pattern)]
    if len(files) != 1:
        raise AssertionError(f"{DIST} should hold one {' or '.join(patterns)}, and holds {len(files)}")
    return files[0]


class ReleaseTest(unittest.TestCase):
    def setUp(self) -> None:
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="with space "))).resolve()
        self.environment = os.environ | {"PATH": PATH_WITHOUT_RUST}
        shutil.unpack_archive(released("*.tar.gz", "*.zip"), self.work / "unpacked")
        (self.prefix,) = (self.work / "unpacked").iterdir()
        self.spvmin = self.prefix / "bin/spvmin"

    def call(self, *command: str | Path, succeeds: bool = True) -> str:
        """Runs a command in the work folder, and returns all that it prints."""
        result = subprocess.run(
            command, cwd=self.work, env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
        )
        output = result.stdout.decode(errors="replace")
        self.assertEqual(result.returncode == 0, succeeds, f"{command}\n{output}")
        return output

    def configure(self, *flags: str, generator: str = "Ninja", succeeds: bool = True) -> str:
        """Configures the project in `source`, for a build in `source/build`."""
        release = f"-DCMAKE_PREFIX_PATH={self.prefix.as_posix()}"
        return self.call("cmake", "-Ssource", "-Bsource/build", "-G", generator, release, *flags, succeeds=succeeds)

    def copy_project(self, project: Path) -> None:
        self.source = self.work / "source"
        self.built = self.source / "build"
        shutil.copytree(project, self.source)

    def build(self, succeeds: bool = True) -> str:
        return self.call("cmake", "--build", self.built, "--parallel", "2", succeeds=succeeds)
