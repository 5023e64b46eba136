"""The words and instructions of a module, for the benchmarks that edit its constants."""

import struct
from collections.abc import Iterator

GENERATOR_WORD = 2
HEADER_WORDS = 5

# The first words of the instructions for 32-bit values, with their word counts.
OP_CONSTANT = 4 << 16 | 43
OP_TYPE_FLOAT = 3 << 16 | 22


def words_of(module: bytes) -> list[int]:
    return list(struct.unpack(f"<{len(module) // 4}I", module))


def instruction_starts(words: list[int]) -> Iterator[int]:
    at = HEADER_WORDS
    while at < len(words):
        yield at
        at += words[at] >> 16
