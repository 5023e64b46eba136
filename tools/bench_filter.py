"""`spirv-remap --do-everything`: ours, the original, and spirv-opt's nearest equivalent."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measure import PROGRAMS, concatenated, heading, row, scratch, solid_size, timed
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

Tool = Callable[[Path, Path], object]


def remap(program: Path, corpus: Path, out: Path) -> None:
    must(program, "--do-everything", "-i", *modules(corpus), "-o", out)


def original_remap(corpus: Path, out: Path) -> None:
    """It stops at the first module that it fails on, so it is started again after that one."""
    left = modules(corpus)
    while left:
        run(spirv_remap(), "--do-everything", "-i", *left, "-o", out)
        done = next((index for index, module in enumerate(left) if not (out / module.name).exists()), len(left))
        left = left[done + 1 :]


def spirv_opt(flags: list[str], corpus: Path, out: Path) -> None:
    parallel(lambda m: run(khronos("spirv-opt"), "--skip-validation", *flags, m, "-o", out / m.name), modules(corpus))


def compare(title: str, corpora: list[Path], tools: dict[str, tuple[Tool, int]]) -> None:
    """Each tool comes with its number of timed runs. A module that it loses or breaks is counted unchanged."""
    heading(title, "corpus", "tool", "failed", "bytes", "solid zstd", "CPU s", "wall s", "CPU / first")
    for corpus in corpora:
        first = None
        for name, (tool, repeats) in tools.items():
            with scratch() as out:
                time = timed(partial(tool, corpus, out), repeats)
                first = first or time
                valid = parallel(is_valid, [out / module.name for module in modules(corpus)])
                failed = [module for module, is_good in zip(modules(corpus), valid, strict=True) if not is_good]
                for module in failed:
                    shutil.copy(module, out)
                data = concatenated(out)
            times = f"{time.cpu:.3f}", f"{time.wall:.3f}", f"{time.cpu / first.cpu:.1f}"
            row(corpus.name, name, len(failed), len(data), solid_size(data), *times)


def compare_filters(corpora: list[Path]) -> None:
    tools: dict[str, tuple[Tool, int]] = {
        "our spirv-remap": (partial(remap, PROGRAMS / "spirv-remap"), 5),
        "spirv-remap 15.4": (original_remap, 1),
        "spirv-opt clean-up": (partial(spirv_opt, CLEAN_UP), 1),
    }
    compare("The filter", corpora, tools)
