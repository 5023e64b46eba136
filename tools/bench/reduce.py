"""`spvmin reduce` beside spirv-reduce, with the same interestingness scripts."""

import shlex
from pathlib import Path

from bench.measure import PROGRAMS, heading, row, scratch
from reference import VALIDATOR_FLAGS, khronos, parallel, run, spirv_remap

CAP_SECONDS = 20
REMAP_FAILS = "spirv-remap fails"
TASKS = [
    ("gltf", "material003.frag.spv", "OpDPdy"),
    ("gltf", "material007.vert.spv", "OpMatrixTimesVector"),
    ("llama", "matmul_q4_0_f32.spv", "OpControlBarrier"),
    ("llama", "matmul_f16_cm1.spv", REMAP_FAILS),
    ("wide", "glslang.spv.image.frag.spv", "OpAtomicXor"),
    ("wide", "glslang.spv.switch.frag.spv", "OpSwitch"),
]


def script(goal: str, work: Path) -> Path:
    """Counts its runs in `work`/runs."""
    if goal == REMAP_FAILS:
        test = f'! {shlex.quote(str(spirv_remap()))} --do-everything -i "$1" -o /dev/null'
    else:
        test = f'{shlex.quote(str(khronos("spirv-dis")))} "$1" | grep -qw {goal}'
    validator = shlex.join([str(khronos("spirv-val")), *VALIDATOR_FLAGS])
    path = work / "interesting"
    path.write_text(f'#!/bin/sh\necho >>{shlex.quote(str(work / "runs"))}\n{validator} "$1" && {test}\n')
    path.chmod(0o755)
    return path


def reduced(module: Path, goal: str, is_ours: bool) -> tuple[int, int, bool]:
    """The size of the smallest interesting module, the number of runs, and whether the cap was hit."""
    with scratch() as work:
        test, output = script(goal, work), work / "out.spv"
        # spirv-reduce writes nothing if it is ended, so every candidate that passes is kept.
        test.write_text(test.read_text().rstrip() + f' && cp "$1" {shlex.quote(str(work / "last.spv"))}\n')
        command: list[object]
        if is_ours:
            command = [PROGRAMS / "spvmin", "reduce", "-j1", module, "-o", output, "--", test]
        else:
            command = [
                khronos("spirv-reduce"),
                "--scalar-block-layout",
                "--step-limit=1000000",
                module,
                "-o",
                output,
                "--",
                test,
            ]
        result = run(*command, cwd=work, timeout=CAP_SECONDS)
        best = output if result.returncode == 0 else work / "last.spv"
        return best.stat().st_size, len((work / "runs").read_bytes()), result.returncode == 124


def compare_reducers(corpora: list[Path]) -> None:
    folders = {corpus.name: corpus for corpus in corpora}
    columns = "input", "spvmin", "its runs", "spirv-reduce", "its runs"
    heading(f"Reducing: bytes and runs (* hit the cap of {CAP_SECONDS} s)", "module", "valid, and", *columns)
    for corpus, name, goal in TASKS:
        if corpus in folders:
            module = folders[corpus] / name
            results = parallel(lambda job: reduced(*job), [(module, goal, True), (module, goal, False)])
            cells = [cell for size, runs, capped in results for cell in (f"{size:,}{'*' * capped}", runs)]
            row(f"{corpus}/{name}", goal, module.stat().st_size, *cells)
