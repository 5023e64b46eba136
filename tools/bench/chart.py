"""The size of each corpus under each tool, as a table and as the README's chart."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from xml.sax.saxutils import escape

from bench import passes
from bench.measure import PROGRAMS, ROOT, concatenated, heading, remembered, row, scratch, solid_size
from reference import LAST_REMAP, SPIRV_TOOLS, modules, must, parallel

CHART = ROOT / "docs/sizes.svg"
OURS, THEIRS, INK = "#1f6feb", "#9aa4af", "#24292f"
LABEL_WIDTH, PANEL_WIDTH, BAR_WIDTH, ROW_HEIGHT, TOP = 250, 175, 110, 24, 64


@dataclass
class Contender:
    name: str
    size: Callable[[Path], int]
    colour: str


def filtered(tool: passes.Tool, corpus: Path) -> int:
    with scratch() as out:
        tool(corpus, out)
        passes.restore_failures(corpus, out)
        return solid_size(concatenated(out))


def packed(flags: list[str], corpus: Path) -> int:
    return len(must(PROGRAMS / "spvmin", "pack", corpus, *flags, "-o", "-"))


def peer(name: str, size: Callable[[Path], int], *recipe: str) -> Contender:
    return Contender(f"{name} + zstd", partial(remembered, size, list(recipe)), THEIRS)


def spirv_opt(name: str, flags: list[str]) -> Contender:
    return peer(f"spirv-opt {name}", partial(filtered, partial(passes.spirv_opt, flags)), SPIRV_TOOLS, *flags)


# spirv-opt -Os --compact-ids, then SMOL-V 9dd54c3 and solid zstd. No package carries SMOL-V, so these were measured
# once, on the same pinned corpora.
SMOLV_SIZES = {"llama": 2_754_824, "gltf": 210_803, "fsr2": 101_998, "wide": 219_072}

CONTENDERS = [
    peer("unchanged", lambda corpus: solid_size(concatenated(corpus))),
    peer("spirv-remap 15.4", partial(filtered, passes.original_remap), LAST_REMAP, "--do-everything"),
    spirv_opt("clean-up", passes.CLEAN_UP),
    spirv_opt("-Os --canonicalize-ids", passes.FOR_SIZE_CANONICAL),
    Contender("spirv-opt -Os + SMOL-V + zstd", lambda corpus: SMOLV_SIZES[corpus.name], THEIRS),
    Contender("our spirv-remap + zstd", partial(filtered, partial(passes.remap, PROGRAMS / "spirv-remap")), OURS),
    Contender("spvmin shrink + zstd", partial(filtered, partial(passes.shrink, [])), OURS),
    Contender("spvmin pack (lossless)", partial(packed, []), OURS),
    Contender("spvmin pack --shrink", partial(packed, ["--shrink"]), OURS),
]


def text(x: float, y: float, content: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(content)}</text>'


def draw(sizes: dict[Path, list[int]]) -> str:
    """A panel of bars for each corpus, each to its own scale."""
    width, height = LABEL_WIDTH + PANEL_WIDTH * len(sizes), TOP + ROW_HEIGHT * len(CONTENDERS) + 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        f' font-family="sans-serif" font-size="12" fill="{INK}">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        text(10, 22, "Compressed size in kB (smaller is better)", 'font-size="14" font-weight="bold"'),
    ]
    tops = [TOP + ROW_HEIGHT * place for place in range(len(CONTENDERS))]
    for top, contender in zip(tops, CONTENDERS, strict=True):
        parts.append(text(LABEL_WIDTH - 10, top + 13, contender.name, 'text-anchor="end"'))
    for panel, (corpus, column) in enumerate(sizes.items()):
        left = LABEL_WIDTH + PANEL_WIDTH * panel
        parts.append(text(left, TOP - 10, f"{corpus.name}: {len(modules(corpus)):,} modules", 'font-weight="bold"'))
        for top, contender, size in zip(tops, CONTENDERS, column, strict=True):
            length = BAR_WIDTH * size / max(column)
            parts.append(f'<rect x="{left}" y="{top}" width="{length:.1f}" height="17" fill="{contender.colour}"/>')
            parts.append(text(left + length + 5, top + 13, f"{size / 1000:,.0f}"))
    return "\n".join([*parts, "</svg>\n"])


def compare_and_draw(corpora: list[Path]) -> None:
    def measured(corpus: Path) -> list[int]:
        return parallel(lambda contender: contender.size(corpus), CONTENDERS)

    sizes = {corpus: measured(corpus) for corpus in corpora}
    heading(f"Bytes, also drawn in {CHART.relative_to(ROOT)}", "tool", *(corpus.name for corpus in corpora))
    for place, contender in enumerate(CONTENDERS):
        row(contender.name, *(column[place] for column in sizes.values()))
    CHART.write_text(draw(sizes))
