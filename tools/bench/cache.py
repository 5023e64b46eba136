"""The run-time cache, beside a zstd file for each shader and SQLite holding zstd blobs."""

import random
import tempfile
from pathlib import Path

from bench.measure import PROGRAMS, ROOT, heading, on_disk, row, timed
from reference import modules, must

COUNTS = [2_000, 100_000]
STORES = {"spvmin": "spvmin", "files": "a zstd file each", "sqlite": "SQLite and zstd"}


def build(work: Path) -> Path:
    program = work / "cache"
    includes = [f"-I{ROOT / folder}" for folder in ("include", "tests/c")]
    # The system's zstd comes first, so that the peers get a whole one.
    libraries = ["-lsqlite3", "-lzstd", PROGRAMS / "libspvmin.so", f"-Wl,-rpath,{PROGRAMS}"]
    must("cc", "-O2", *includes, ROOT / "benches/cache.c", *libraries, "-o", program)
    return program


def bytes_on_disk(path: Path) -> int:
    return int(must("du", "--summarize", "--block-size=1", path).split()[0])


def read_at_random(program: Path, store: str, path: Path, count: int) -> list[str]:
    """The figures that the program prints, and its peak memory."""
    with tempfile.NamedTemporaryFile("r") as report:
        figures = must("time", "--format=%M", f"--output={report.name}", program, "read", store, path, count)
        return [*figures.decode().split(), str(int(report.read()) // 1000)]


def measure(program: Path, store: str, count: int, sources: list[Path]) -> None:
    with on_disk() as work:
        path = work / "store"
        filling = timed(lambda: must(program, "fill", store, path, count, *sources))
        figures = read_at_random(program, store, path, count)
        row(count, STORES[store], bytes_on_disk(path), f"{filling.cpu:.1f}", *figures)
        if store == "spvmin":
            compacting = timed(lambda: must(PROGRAMS / "spvmin", "cache", "compact", path))
            figures = read_at_random(program, store, path, count)
            row(count, "spvmin, compacted", bytes_on_disk(path), f"+{compacting.cpu:.1f}", *figures)


def compare_caches(corpora: list[Path]) -> None:
    distinct = {module.read_bytes(): module for corpus in corpora for module in modules(corpus)}
    sources = list(distinct.values())
    random.Random(1).shuffle(sources)
    columns = ["bytes on disk", "fill, CPU s", "open, ms", "median get, ms", "worst, ms", "1,000 gets, ms", "peak MB"]
    heading("Caches", "entries", "store", *columns)
    with on_disk() as work:
        program = build(work)
        for count in COUNTS:
            for store in STORES:
                measure(program, store, count, sources)
