"""The .spvz format: its sizes and speeds beside its peers', and what its tables are worth."""

from pathlib import Path

from bench.c_reader import BUILDS, build
from bench.measure import PROGRAMS, ROOT, heading, row, scratch, without_repeats
from reference import modules, must

# Each module alone through SMOL-V 9dd54c3 and zstd -19: as it is, and after spirv-opt -Os --compact-ids with SMOL-V's
# stripping. No package carries SMOL-V, so these were measured once, on the same pinned corpora.
SMOLV_SIZES = {
    "llama": (9_124_847, 7_408_056),
    "gltf": (1_625_270, 573_586),
    "fsr2": (516_805, 313_648),
    "wide": (938_557, 580_661),
}
# Likewise the distinct modules, as they are, with a zstd dictionary that is trained on them and counted once.
SMOLV_DICTIONARY_SIZES = {"llama": 4_978_580, "gltf": 545_272, "fsr2": 249_633, "wide": 503_092}


def total_size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.iterdir())


def compare_with_dictionary(corpora: list[Path]) -> None:
    heading("Each distinct module alone, in bytes", "corpus", "SMOL-V + zstd + dictionary", ".spvz", "/ SMOL-V")
    for corpus in without_repeats(corpora):
        with scratch() as work:
            must(PROGRAMS / "spvmin", "compress", corpus, "-o", work)
            ours = total_size(work)
        peer = SMOLV_DICTIONARY_SIZES[corpus.name]
        row(corpus.name, peer, ours, f"{ours / peer:.2f}")


def compare_sizes(corpora: list[Path]) -> None:
    compare_with_dictionary(corpora)
    heading("Each module alone, in bytes", "corpus", "input", "zstd -19", "SMOL-V + zstd -19", ".spvz", "/ SMOL-V")
    for corpus in corpora:
        for shrinks, peer in enumerate(SMOLV_SIZES[corpus.name]):
            with scratch() as work:
                source = work / "shrunk" if shrinks else corpus
                must(PROGRAMS / "spvmin", "shrink", corpus, "--ids", "dense", "-o", work / "shrunk")
                must(PROGRAMS / "spvmin", "compress", source, "-o", work / "ours")
                plain = len(must("zstd", "-19", "--no-check", "-c", *modules(source)))
                ours = total_size(work / "ours")
                row(corpus.name + ", shrunk" * shrinks, total_size(source), plain, peer, ours, f"{ours / peer:.2f}")


def compare_speeds(corpora: list[Path]) -> None:
    with scratch() as work:
        build_and_time(corpora, work)


def build_and_time(corpora: list[Path], work: Path) -> None:
    heading("The size of c/spvz.c", "build", "bytes")
    programs = {}
    for compiler, level in BUILDS:
        size, programs[compiler, level] = build("spvz", compiler, level, work)
        row(f"{compiler} {level}", size)
    heading("MB/s, on one thread", "corpus", "decode in C", "in Rust", "zstd", "encode", "zstd -9")
    for corpus in without_repeats(corpora):
        with scratch() as shrunk:
            must(PROGRAMS / "spvmin", "shrink", corpus, "--ids", "dense", "-o", shrunk)
            for label, source in ((corpus.name, corpus), (f"{corpus.name}, shrunk", shrunk)):
                c, rust, peer, encode, peer_encode = map(float, must(programs["gcc", "-O2"], *modules(source)).split())
                decoding = (f"{speed:.0f} ({speed / peer:.2f})" for speed in (c, rust))
                row(label, *decoding, f"{peer:.0f}", f"{encode:.0f} ({encode / peer_encode:.1f})", f"{peer_encode:.0f}")


def compare_tables(corpora: list[Path]) -> None:
    heading("Bytes, by what the tables are made from", "corpus", "all corpora", "the others", "nothing")
    trainer = ["--release", "--no-default-features", "--features=training", "--target-dir=target/training"]
    for text in must("cargo", "run", *trainer, "--bin=spvz-train", "--", *corpora, cwd=ROOT).decode().splitlines()[2:]:
        name, *sizes = text.strip("| ").split(" | ")
        row(name, *map(int, sizes))
