"""Prints spvmin's sizes and times beside its peers'.

Builds the release programs, and any corpus that is missing (see corpora.py). Needs zstd and GNU time. All times are
measured in this run. The peers' compressed sizes are kept in $SPV_CACHE/peer-sizes.
"""

import argparse
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bench import archive, backend, blocks, c_reader, cache, chart, footprint, growth, passes, reduce, spvz
from bench.measure import ROOT, TABLES
from reference import CORPORA, must

PAGES = [ROOT / "docs/benchmarks.md", ROOT / "docs/reference/measurements.md"]
ALL_SETS = "llama gltf fsr2 wide"


class Benchmark(NamedTuple):
    run: Callable[[list[Path]], None]
    sets: str


BENCHMARKS = {
    "sizes": Benchmark(chart.compare_and_draw, ALL_SETS),
    "filter": Benchmark(passes.compare_filters, "gltf fsr2"),
    "shrink": Benchmark(passes.compare_optimisers, "gltf fsr2"),
    "passes": Benchmark(passes.compare_passes, ALL_SETS),
    "reduce": Benchmark(reduce.compare_reducers, "llama gltf wide"),
    "archive": Benchmark(archive.compare_archives, "llama gltf"),
    "blocks": Benchmark(blocks.compare_block_sizes, "llama"),
    "c-reader": Benchmark(c_reader.compare_readers, ALL_SETS),
    "spvz": Benchmark(spvz.compare_sizes, ALL_SETS),
    "spvz-decoder": Benchmark(spvz.compare_speeds, ALL_SETS),
    "spvz-tables": Benchmark(spvz.compare_tables, f"{ALL_SETS} debug"),
    "backend": Benchmark(backend.compare_embeddings, "llama"),
    "cache": Benchmark(cache.compare_caches, ALL_SETS),
    "footprint": Benchmark(footprint.compare_footprints, ""),
    "growth": Benchmark(growth.compare_sizes, ""),
    "scale": Benchmark(growth.compare_at_scale, ""),
}


def record(name: str, tables: list[list[str]]) -> None:
    """Replaces the tables in the section for one benchmark."""
    title = f"## `{name}`\n"
    (page,) = [page for page in PAGES if title in page.read_text()]
    before, _, rest = page.read_text().partition(title)
    section, next_title, after = rest.partition("\n## ")
    prose = re.split(r"(?m)(?:^\|.*\n)+", section)
    if len(prose) != len(tables) + 1:
        raise SystemExit(f"{page}: the section `{name}` needs {len(tables)} tables, and has {len(prose) - 1}")
    section = prose[0] + "".join("\n".join([*table, text]) for table, text in zip(tables, prose[1:], strict=True))
    page.write_text(before + title + section + next_title + after)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmarks", nargs="*", metavar="BENCHMARK", help=f"{', '.join(BENCHMARKS)} (default: all)")
    parser.add_argument("--sets", metavar="A,B", help=f"corpora among {ALL_SETS} (default: those in the manual)")
    parser.add_argument("--record", action="store_true", help="also write the tables into the manual")
    options = parser.parse_args()
    if unknown := set(options.benchmarks) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")
    must("cargo", "build", "--release", cwd=ROOT)
    for name in options.benchmarks or BENCHMARKS:
        sets = options.sets.split(",") if options.sets else BENCHMARKS[name].sets.split()
        if sets:
            must(sys.executable, ROOT / "tools/corpora.py", *sets)
        TABLES.clear()
        BENCHMARKS[name].run([CORPORA / corpus for corpus in sets])
        if options.record:
            record(name, TABLES)


if __name__ == "__main__":
    main()
