"""The archive reader in C: its size, and its speed beside the Rust reader's and zstd's."""

from pathlib import Path

from bench.archive import MODES, pack
from bench.measure import PROGRAMS, ROOT, heading, row, scratch, without_repeats
from reference import must

BUILDS = [(compiler, level) for compiler in ("gcc", "clang") for level in ("-O2", "-Os")]


def build(name: str, compiler: str, level: str, work: Path) -> tuple[int, Path]:
    """The size of c/NAME.c, and the program that times it."""
    reader, program = work / f"{name}.o", work / f"{compiler}{level}"
    must(compiler, level, "-c", ROOT / f"c/{name}.c", "-o", reader)
    includes = [f"-I{ROOT / folder}" for folder in ("c", "include", "tests/c")]
    libraries = [PROGRAMS / "libspvmin.a", "-Wl,--gc-sections", "-lpthread", "-ldl", "-lm"]
    must(compiler, "-O2", *includes, ROOT / f"benches/{name}.c", reader, *libraries, "-o", program)
    return int(must("size", reader).splitlines()[1].split()[0]), program


def compare_readers(corpora: list[Path]) -> None:
    with scratch() as work:
        heading("The size of c/spvpack.c, without zstd", "build", "bytes")
        programs = {}
        for compiler, level in BUILDS:
            size, programs[compiler, level] = build("spvpack", compiler, level, work)
            row(f"{compiler} {level}", size)
        columns = "C MB/s", "Rust MB/s", "zstd -3 MB/s", "one entry in C, ms", "in Rust"
        heading("Decoding, on one thread", "archive", "gcc", *columns)
        for corpus in without_repeats(corpora):
            for mode, flags in MODES.items():
                must(*pack(corpus, work / "all.spvpack", *flags))
                for level in ("-O2", "-Os"):
                    figures = must(programs["gcc", level], work / "all.spvpack").decode().split()
                    row(f"{corpus.name}, {mode}", level, *figures)
