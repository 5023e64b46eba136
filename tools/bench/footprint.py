"""What the reader-only library adds to a C program."""

from pathlib import Path

from bench.measure import ROOT, heading, row, scratch
from reference import must

READER = """#include "spvmin.h"
int main(int argc, char **argv) {
    spvmin_archive *archive;
    size_t index;
    return spvmin_archive_open(argv[0], argc, &archive) || spvmin_archive_find(archive, argv[1], &index) ||
           spvmin_archive_decode(archive, index, argv[2], argc);
}
"""


def compare_footprints(_corpora: list[Path]) -> None:
    target = ROOT / "target/reader"
    features = ["--no-default-features", "--features", "capi,reader", "--target-dir", target]
    must("cargo", "rustc", "--release", "--lib", "--crate-type", "staticlib", *features, cwd=ROOT)
    with scratch() as work:

        def size(source: str) -> int:
            link = [target / "release/libspvmin.a", "-Wl,--gc-sections", "-s", "-lpthread", "-ldl", "-lm"]
            must(
                "cc",
                "-Os",
                f"-I{ROOT / 'include'}",
                "-xc",
                "-",
                "-xnone",
                *link,
                "-o",
                work / "a",
                feed=source.encode(),
            )
            return (work / "a").stat().st_size

        heading("The reader's footprint", "added to a stripped program, in bytes")
        row(size(READER) - size("int main(void) { return 0; }"))
