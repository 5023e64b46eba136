#!/usr/bin/env python3
"""Prints spvmin's sizes and times beside its peers', all measured in this run.

usage: bench.py [BENCHMARK...] [--sets llama,pbr,fsr2,wide]

Builds the release programs, and any corpus that is missing (see corpora.py). Needs zstd and GNU time.
"""

import argparse
import sys
from pathlib import Path

import bench_archive
import bench_chart
import bench_filter
import bench_footprint
import bench_growth
import bench_reduce
from measure import ROOT
from reference import CORPORA, must

BENCHMARKS = {
    "sizes": bench_chart.compare_and_draw,
    "filter": bench_filter.compare_filters,
    "shrink": bench_filter.compare_optimisers,
    "passes": bench_filter.compare_passes,
    "reduce": bench_reduce.compare_reducers,
    "archive": bench_archive.compare_archives,
    "footprint": bench_footprint.compare_footprints,
    "growth": bench_growth.compare_sizes,
    "scale": bench_growth.compare_at_scale,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmarks", nargs="*", metavar="BENCHMARK", help=f"{', '.join(BENCHMARKS)} (default: all)")
    parser.add_argument("--sets", default="llama,pbr,fsr2,wide")
    options = parser.parse_args()
    if unknown := set(options.benchmarks) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")
    sets = options.sets.split(",")
    must("cargo", "build", "--release", cwd=ROOT)
    must(sys.executable, Path(__file__).with_name("corpora.py"), *sets)
    for name in options.benchmarks or BENCHMARKS:
        BENCHMARKS[name]([CORPORA / corpus for corpus in sets])


if __name__ == "__main__":
    main()
