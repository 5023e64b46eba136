"""What the size of an archive's blocks trades, and what an update costs."""

import shutil
from functools import partial
from pathlib import Path

from bench.archive import time_decoding
from bench.measure import PROGRAMS, heading, row, scratch, timed
from reference import modules, must

SIZES = ["128K", "512K", "2M", "10M", "32M"]


def pack(*arguments: object) -> bytes:
    return must(PROGRAMS / "spvmin", "pack", "--shrink", "--jobs=1", *arguments)


def update_one(module: Path, archive: Path) -> None:
    """Changes the module's generator word first, so that each run has something to replace."""
    data = bytearray(module.read_bytes())
    data[8] += 1
    module.write_bytes(data)
    pack(module, "--update", "-o", archive)


def compare_block_sizes(corpora: list[Path]) -> None:
    heading("Block sizes", "corpus", "--block-size", "bytes", "open and read one, ms", "pack, s", "update one, s")
    for corpus in corpora:
        with scratch() as work:
            archive, all_modules = work / "all.spvpack", modules(corpus)
            module = Path(shutil.copy(all_modules[len(all_modules) // 2], work))
            for size in SIZES:
                whole = timed(partial(pack, corpus, "--block-size", size, "-o", archive))
                cells = time_decoding(archive).split(" | ")
                before, update = archive.stat().st_size, timed(partial(update_one, module, archive), 5)
                row(corpus.name, size, before, cells[4].split()[0], f"{whole.cpu:.1f}", f"{update.cpu:.3f}")
