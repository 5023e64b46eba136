"""What the benchmarks share: timing, sizes and tables."""

import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from reference import modules, must

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "target/release"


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


def concatenated(folder: Path) -> bytes:
    return b"".join(module.read_bytes() for module in modules(folder))


def solid_size(data: bytes) -> int:
    return len(must("zstd", "-19", "--long=27", "-c", feed=data))


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells) + " |", flush=True)
