"""Our two programs beside the original spirv-remap and spirv-opt."""

import re
import shutil
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

from bench.measure import PROGRAMS, Time, concatenated, heading, row, scratch, timed, without_repeats
from reference import is_valid, khronos, modules, must, parallel, run, spirv_remap

CLEAN_UP = [
    "--strip-debug",
    "--strip-nonsemantic",
    "--eliminate-dead-functions",
    "--eliminate-local-single-block",
    "--eliminate-local-single-store",
    "--eliminate-dead-variables",
    "--eliminate-dead-const",
    "--canonicalize-ids",
]

NO_INLINING = [
    "--strip-nonsemantic",
    "--strip-debug",
    "--eliminate-dead-functions",
    "--private-to-local",
    "--scalar-replacement=0",
    "--ssa-rewrite",
    "--redundancy-elimination",
    "--eliminate-dead-code-aggressive",
    "--merge-blocks",
    "--cfg-cleanup",
    "--eliminate-dead-const",
]

FOR_SIZE = ["--strip-nonsemantic", "--strip-debug", "-Os"]
# The canonical ids compress better if the gaps that -Os leaves are closed first.
FOR_SIZE_CANONICAL = [*FOR_SIZE, "--compact-ids", "--canonicalize-ids"]

Tool = Callable[[Path, Path], object]


def remap(program: Path, corpus: Path, out: Path) -> None:
    must(program, "--do-everything", "-i", *modules(corpus), "-o", out)


def shrink(flags: list[str], corpus: Path, out: Path) -> None:
    must(PROGRAMS / "spvmin", "shrink", corpus, *flags, "-o", out)


def original_remap(corpus: Path, out: Path) -> None:
    """It stops at the first module that it fails on, so it is started again after that one."""
    left = modules(corpus)
    while left:
        run(spirv_remap(), "--do-everything", "-i", *left, "-o", out)
        done = next((index for index, module in enumerate(left) if not (out / module.name).exists()), len(left))
        left = left[done + 1 :]


def spirv_opt(flags: list[str], corpus: Path, out: Path) -> None:
    parallel(lambda m: run(khronos("spirv-opt"), "--skip-validation", *flags, m, "-o", out / m.name), modules(corpus))


def restore_failures(corpus: Path, out: Path) -> int:
    """A module that a tool has lost or broken counts as unchanged. Gives how many there were."""
    valid = parallel(is_valid, [out / module.name for module in modules(corpus)])
    failed = [module for module, is_good in zip(modules(corpus), valid, strict=True) if not is_good]
    for module in failed:
        shutil.copy(module, out)
    return len(failed)


def compare(title: str, corpora: list[Path], tools: dict[str, Tool], rounds: int) -> None:
    """The tools take turns, so that each meets the same load on the machine."""
    heading(title, "corpus", "modules", "tool", "failed", "bytes", "CPU s", "wall s", "CPU / first", "wall / first")
    for corpus in without_repeats(corpora):
        runs: dict[str, list[Time]] = {name: [] for name in tools}
        results = {}
        for _, (name, tool) in product(range(rounds), tools.items()):
            with scratch() as out:
                runs[name].append(timed(partial(tool, corpus, out)))
                if len(runs[name]) == rounds:
                    results[name] = restore_failures(corpus, out), len(concatenated(out))
        times = {name: Time(median(t.cpu for t in own), median(t.wall for t in own)) for name, own in runs.items()}
        first = next(iter(times.values()))
        for name, time in times.items():
            ratios = f"{time.cpu / first.cpu:.1f}", f"{time.wall / first.wall:.1f}"
            row(corpus.name, len(modules(corpus)), name, *results[name], f"{time.cpu:.3f}", f"{time.wall:.3f}", *ratios)


def compare_filters(corpora: list[Path]) -> None:
    tools: dict[str, Tool] = {
        "our spirv-remap": partial(remap, PROGRAMS / "spirv-remap"),
        "spirv-remap 15.4": original_remap,
        "spirv-opt clean-up": partial(spirv_opt, CLEAN_UP),
    }
    compare("The filter", corpora, tools, rounds=9)


def compare_optimisers(corpora: list[Path]) -> None:
    tools: dict[str, Tool] = {
        "spvmin shrink": partial(shrink, []),
        "spirv-opt, no inlining": partial(spirv_opt, NO_INLINING),
        "spirv-opt -Os": partial(spirv_opt, FOR_SIZE),
        "spirv-opt -Os --canonicalize-ids": partial(spirv_opt, FOR_SIZE_CANONICAL),
    }
    compare("All passes", corpora, tools, rounds=3)


def compare_passes(corpora: list[Path]) -> None:
    def size(flags: list[str], corpus: Path) -> int:
        with scratch() as out:
            shrink(flags, corpus, out)
            return len(concatenated(out))

    heading("Bytes that each pass saves, given all the others", "pass", *(corpus.name for corpus in corpora))
    with_all = {corpus: size([], corpus) for corpus in corpora}
    help_text = must(PROGRAMS / "spvmin", "shrink", "-h").decode()
    for name in re.findall(r"possible values: (strip[^]]*)", help_text)[0].replace(",", " ").split():
        row(name, *(size(["--skip", name], corpus) - with_all[corpus] for corpus in corpora))
