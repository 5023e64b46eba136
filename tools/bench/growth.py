"""How time and memory grow with the size of extreme modules, and with the number of modules."""

import random
import struct
import sys
from functools import partial
from pathlib import Path

import shapes
from bench.measure import PROGRAMS, ROOT, Time, heading, on_disk, peak_megabytes, row, scratch, timed
from bench.words import OP_CONSTANT, OP_TYPE_FLOAT, instruction_starts, words_of
from reference import CORPORA, khronos, modules, must

REPEATS = [500, 5_000, 50_000]
ROUNDS = 5
WORST_SHAPES = 8
PERMUTATIONS = 100_000


def steps(figures: list[float]) -> str:
    return ", ".join(f"{larger / smaller:.1f}" for smaller, larger in zip(figures, figures[1:], strict=False))


def compare_sizes(_: list[Path]) -> None:
    columns = "MB at 100x", "CPU ms at 1x, 10x, 100x", "growth", "peak MB", "growth"
    heading(f"`spvmin shrink` on a stack of 256 KiB, with {REPEATS[0]} repeats at 1x", "shape", *columns)
    rows: list[tuple[float, float, list[object]]] = []
    for name in shapes.SHAPES:
        with scratch() as work:
            sources = [work / f"{repeats}.spv" for repeats in REPEATS]
            for repeats, source in zip(REPEATS, sources, strict=True):
                text = shapes.text(name, repeats).encode()
                must(khronos("spirv-as"), "--target-env", "vulkan1.1", "-", "-o", source, feed=text)
            shrink: list[object] = [
                "prlimit",
                f"--stack={256 << 10}",
                PROGRAMS / "spvmin",
                "shrink",
                "-o",
                work / "out",
            ]
            # The sizes take turns, so that a busy moment spoils none of them alone.
            runs = [[peak_megabytes([*shrink, source]) for source in sources] for _ in range(ROUNDS)]
            times = [min(run[size][0].cpu for run in runs) * 1000 for size in range(len(sources))]
            peaks = [float(peak) for _, peak in runs[0]]
            size = f"{sources[-1].stat().st_size / 1e6:.1f}"
            shown_times = ", ".join(f"{time:.0f}" for time in times)
            cells: list[object] = [name, size, shown_times, steps(times), int(peaks[-1]), steps(peaks)]
            rows.append((times[-1] / times[-2], times[-1], cells))
    rows.sort(key=lambda entry: entry[0], reverse=True)
    longest = max(time for _growth, time, _cells in rows)
    for place, (_growth, time, cells) in enumerate(rows):
        if place < WORST_SHAPES or time == longest:
            row(*cells)


def float_constants(module: bytes) -> list[int]:
    """Where the values of the 32-bit float constants lie, in bytes."""
    words = words_of(module)
    floats = set()
    places = []
    for at in instruction_starts(words):
        if words[at] == OP_TYPE_FLOAT and words[at + 2] == 32:
            floats.add(words[at + 1])
        elif words[at] == OP_CONSTANT and words[at + 1] in floats:
            places.append(4 * (at + 3))
    return places


def write_permutations(folder: Path) -> int:
    """Each is a module of llama or gltf in which every float constant has a value of its own. Gives their size."""
    originals = [path.read_bytes() for name in ("llama", "gltf") for path in modules(CORPORA / name)]
    bases = [(module, places) for module in originals if (places := float_constants(module))]
    values, total = random.Random(1), 0
    for number in range(PERMUTATIONS):
        module, places = bases[number % len(bases)]
        permutation = bytearray(module)
        for place in places:
            struct.pack_into("<f", permutation, place, values.uniform(1, 1000))
        path = folder / f"{number // 1000:02}/{number:05}.spv"
        path.parent.mkdir(parents=True, exist_ok=True)
        total += path.write_bytes(permutation)
    return total


def compare_at_scale(_: list[Path]) -> None:
    must(sys.executable, ROOT / "tools/corpora.py", "llama", "gltf")
    with on_disk() as work:
        source, spvmin, archive = work / "in", PROGRAMS / "spvmin", work / "all.spvpack"
        size = write_permutations(source)
        commands: dict[str, list[object]] = {
            "shrink": ["shrink", source, "-o", work / "shrunk"],
            "dedupe -o": ["dedupe", source, "-o", work / "unique"],
            "pack": ["pack", source, "-o", archive],
            "pack --shrink": ["pack", source, "--shrink", "-o", work / "shrunk.spvpack"],
            "verify": ["verify", archive],
        }
        heading(f"{PERMUTATIONS:,} permutations", "command", "wall s", "CPU s", "peak MB")

        def report(name: str, time: Time, peak: int) -> None:
            row(name, f"{time.wall:.3g}", f"{time.cpu:.3g}", peak)

        for name, arguments in commands.items():
            report(name, *peak_megabytes([spvmin, *arguments]))
        one: list[object] = [spvmin, "unpack", archive, "54/54321.spv", "-o", "-"]
        if must(*one) != (source / "54/54321.spv").read_bytes():
            raise SystemExit("the archive gave back another module")
        report("unpack one module", timed(partial(must, *one), 5), peak_megabytes(one)[1])
        heading("Their sizes", "input bytes", "distinct fingerprints", "pack", "pack --shrink")
        row(size, len(modules(work / "unique")), archive.stat().st_size, (work / "shrunk.spvpack").stat().st_size)
