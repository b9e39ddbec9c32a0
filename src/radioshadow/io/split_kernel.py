"""The compiled loop that splits long, regular tables.

It exists for speed: PyArrow takes half as long again to give each column's distinct cells, and
Polars and pandas over twice as long.
"""

import numpy as np
from numpy.typing import NDArray

from radioshadow.arrays import Ints
from radioshadow.compiled import compiled

NEWLINE, QUOTE = ord("\n"), ord('"')
MIX = np.uint64(0x9E3779B97F4A7C15)


@compiled
def split_regular(
    data: NDArray[np.uint8],
    delimiter: int,
    least: int,
    slots: Ints,
    codes: Ints,
    distinct: NDArray[np.uint8],
) -> tuple[Ints, Ints] | None:
    """Split whole lines, each blank or of `least` to `len(slots)` cells; None if one is neither.

    Column `c` is wanted if `slots[c]` is not negative. Its distinct cells, told apart by a 64-bit
    hash, go to `distinct[slot]` a line each, and each row's index among them to `codes[slot]`.
    Returns the line that each row is on, and the bytes used in each row of `distinct`.
    """
    bits = np.uint64(np.log2(codes.shape[1] + 1024) + 2)
    table = np.zeros(np.uint64(1) << bits, np.uint32)
    room = len(table) // 2
    hashes, indices = np.empty(room, np.uint64), np.empty(room, np.int32)
    counts, used = np.zeros(len(codes), np.int32), np.zeros(len(codes), np.int64)
    lines = np.empty(codes.shape[1], np.int32)
    entries = line = row = column = start = 0
    key, quoted = MIX, False
    for at in range(len(data)):
        byte = data[at]
        if byte != NEWLINE and (byte != delimiter or quoted):
            key = (key ^ np.uint64(byte)) * MIX
            quoted ^= byte == QUOTE
            continue
        if byte == NEWLINE and column == 0 and at == start:
            line, start = line + 1, at + 1
            continue
        beyond = column >= len(slots)
        if quoted or (byte == NEWLINE and column + 1 < least) or (beyond and at > start):
            return None
        slot = -1 if beyond else slots[column]
        if slot >= 0:
            place = key >> (np.uint64(64) - bits)
            while table[place] and hashes[table[place]] != key:
                place = (place + np.uint64(1)) & np.uint64(len(table) - 1)
            if not table[place]:
                entries += 1
                if entries == room:
                    return None
                table[place], hashes[entries], indices[entries] = entries, key, counts[slot]
                counts[slot] += 1
                for source in range(start, at + 1):
                    distinct[slot, used[slot]] = data[source] if source < at else NEWLINE
                    used[slot] += 1
            codes[slot, row] = indices[table[place]]
        column, start = column + 1, at + 1
        if byte == NEWLINE:
            lines[row] = line
            line, row, column = line + 1, row + 1, 0
        key = np.uint64(column + 1) * MIX
    return lines[:row], used
