"""`spvmin pack`: size, time and memory beside solid zstd, decoding speed, and the size of an update."""

import random
import shutil
import struct
from functools import partial
from pathlib import Path

from bench.measure import (
    PROGRAMS,
    ROOT,
    SOLID,
    concatenated,
    heading,
    line,
    peak_megabytes,
    row,
    scratch,
    timed,
    without_repeats,
)
from bench.words import GENERATOR_WORD, OP_CONSTANT, instruction_starts, words_of
from reference import modules, must

MODES = {"lossless": [], "fast": ["--fast"], "shrunk": ["--shrink"]}


def pack(source: Path, archive: Path, *flags: object) -> list[object]:
    return [PROGRAMS / "spvmin", "pack", "--jobs", 1, source, *flags, "-o", archive]


def time_decoding(*archives: Path) -> str:
    """Builds in a folder of its own, since it would otherwise replace the release library."""
    build = ["--no-default-features", "--features=reader", "--target-dir=target/bench"]
    return must("cargo", "bench", "-q", "--bench=archive", *build, "--", *archives, cwd=ROOT).decode()


def fingerprint(module: Path) -> bytes:
    return must(PROGRAMS / "spvmin", "hash", module).split()[0]


def large_constants(words: list[int]) -> list[int]:
    """The places of the 32-bit constants that are no plausible index or size."""
    places = []
    for at in instruction_starts(words):
        if words[at] == OP_CONSTANT and words[at + 3] > 1 << 20:
            places.append(at + 3)
    return places


def edit_a_constant(module: Path) -> None:
    """Changes the last large constant that outlasts shrinking, or else the generator's version."""
    words = words_of(module.read_bytes())
    before = fingerprint(module)
    for place in [*reversed(large_constants(words)), GENERATOR_WORD]:
        edited = words.copy()
        edited[place] ^= 1
        module.write_bytes(struct.pack(f"<{len(edited)}I", *edited))
        if fingerprint(module) != before:
            return


def update_size(corpus: Path, old: Path, flags: list[str]) -> int:
    """The download that takes `old` to an archive in which a random 1% of the modules have changed."""
    with scratch() as work:
        changed = modules(shutil.copytree(corpus, work / "new"))
        for module in random.Random(1).sample(changed, max(1, len(changed) // 100)):
            edit_a_constant(module)
        must(*pack(work / "new", work / "new.spvpack", *flags, "--base", old))
        return len(must("zstd", "-19", f"--patch-from={old}", "-c", work / "new.spvpack"))


def compare_archives(corpora: list[Path]) -> None:
    heading("Packing, on one thread", "corpus", "tool", "bytes", "seconds", "peak MB", "update of 1%")
    with scratch() as work:
        for corpus in without_repeats(corpora):
            (work / "all").write_bytes(concatenated(corpus))
            zstd = ["zstd", *SOLID, "-f", work / "all"]
            time = timed(partial(must, *zstd))
            row(corpus.name, "solid zstd", (work / "all.zst").stat().st_size, f"{time.wall:.1f}", "", "")
            for mode, flags in MODES.items():
                archive = work / f"{corpus.name}, {mode}.spvpack"
                time, peak = peak_megabytes(pack(corpus, archive, *flags))
                size, update = archive.stat().st_size, update_size(corpus, archive, flags)
                row(corpus.name, mode, size, f"{time.wall:.1f}", peak, f"{update:,}, {update / size:.1%}")
        columns = "MB/s", "zstd -3 MB/s", "ratio", "open and read one: median", "p99"
        heading("Decoding, on one thread (percentages are of the time to decode everything)", "archive", *columns)
        archives = sorted(work.glob("*.spvpack"))
        for text in time_decoding(*archives).splitlines():
            line(text)
