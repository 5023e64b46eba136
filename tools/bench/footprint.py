"""What the library adds to a C program that only reads archives, and to one that has a cache."""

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

CACHE = """#include "spvmin.h"
int main(int argc, char **argv) {
    spvmin_cache *cache;
    uint8_t *value;
    size_t size;
    return spvmin_cache_open(argv[0], NULL, &cache) || spvmin_cache_put(cache, argv[1], argc, argv[2], argc) ||
           spvmin_cache_get(cache, argv[1], argc, &value, &size) || spvmin_cache_close(cache);
}
"""


def added_bytes(features: str, source: str) -> int:
    target = ROOT / "target/reader"
    flags = ["--no-default-features", "--features", features, "--target-dir", target]
    must("cargo", "rustc", "--release", "--lib", "--crate-type", "staticlib", *flags, cwd=ROOT)
    link = [target / "release/libspvmin.a", "-Wl,--gc-sections", "-s", "-lpthread", "-ldl", "-lm"]
    with scratch() as work:

        def size(text: str) -> int:
            program = work / "program"
            must("cc", "-Os", f"-I{ROOT / 'include'}", "-xc", "-", "-xnone", *link, "-o", program, feed=text.encode())
            return program.stat().st_size

        return size(source) - size("int main(void) { return 0; }")


def compare_footprints(_corpora: list[Path]) -> None:
    heading("The library's footprint", "features", "added to a stripped program, in bytes")
    row("capi, reader", added_bytes("capi,reader", READER))
    row("capi, cache", added_bytes("capi,cache", CACHE))
