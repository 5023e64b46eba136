"""What the benchmarks share: timing, sizes and tables."""

import hashlib
import resource
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from reference import CACHE, modules, must

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "target/release"
PEER_SIZES = CACHE / "peer-sizes"
SOLID = ["-19", "--long=27"]

# The lines of each table that has been printed.
TABLES: list[list[str]] = []


@dataclass(order=True)
class Time:
    cpu: float
    wall: float


def timed(work: Callable[[], object], repeats: int = 1) -> Time:
    """The median time of the processes that `work` starts."""
    times = []
    for _ in range(repeats):
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        work()
        wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(Time(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, wall))
    return sorted(times)[repeats // 2]


def peak_megabytes(command: list[object]) -> tuple[Time, int]:
    """GNU time reads the memory, because a child of this process would start out with this process's peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        time = timed(lambda: must("time", "--format=%M", f"--output={report.name}", *command))
        return time, int(report.read()) // 1000


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder, in memory where possible, so that the disk is not what gets timed."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None) as folder:
        yield Path(folder)


@contextmanager
def on_disk() -> Iterator[Path]:
    """A temporary folder for more than memory should hold."""
    with tempfile.TemporaryDirectory(dir=ROOT / "target") as folder:
        yield Path(folder)


def without_repeats(corpora: list[Path]) -> Iterator[Path]:
    """A copy of each corpus in turn, with one of each module. spvmin works on a repeat only once; its peers do not."""
    for corpus in corpora:
        with scratch() as work:
            copy = work / corpus.name
            copy.mkdir()
            for module in {module.read_bytes(): module for module in modules(corpus)}.values():
                shutil.copy(module, copy)
            yield copy


def remembered(size: Callable[[Path], int], peer: list[str], corpus: Path) -> int:
    """A compressed size that is measured only once for a corpus's contents. `peer` is a pinned package and flags."""
    recipe = repr((peer, SOLID, must("zstd", "--version"))).encode()
    entry = PEER_SIZES / hashlib.sha256(recipe + concatenated(corpus)).hexdigest()
    if not entry.exists():
        PEER_SIZES.mkdir(parents=True, exist_ok=True)
        partial = entry.with_suffix(".partial")
        partial.write_text(str(size(corpus)))
        partial.replace(entry)
    return int(entry.read_text())


def concatenated(folder: Path) -> bytes:
    return b"".join(module.read_bytes() for module in modules(folder))


def solid_size(data: bytes) -> int:
    return len(must("zstd", *SOLID, "-c", feed=data))


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    TABLES.append([])
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    line("| " + " | ".join(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells) + " |")


def line(text: str) -> None:
    TABLES[-1].append(text)
    print(text, flush=True)
