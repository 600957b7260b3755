"""Compiled hash tables, which stand in for Arrow's and NumPy's calls on large blocks of text.

They hold no rule about words or terms, and give the same results as those calls. Loading Numba
takes half a second, so `text.bulk` says when they are worth it.
"""

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.compiling import compiled

Bytes = NDArray[np.uint8]
Keys = NDArray[np.uint64]
Offsets = NDArray[np.int64]
Ints = NDArray[np.int32]

_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_ROOM = 1 << 17  # fragments, which is enough for a block of most languages
_CHUNK = 512  # keys whose look-ups are under way at once


def split_at_spaces(content: Bytes, offsets: Offsets) -> tuple[Bytes, Offsets, Ints, Offsets]:
    """The distinct fragments' bytes and their offsets; and the texts' ids and their offsets."""
    spellings, ids = np.empty(len(content), np.uint8), np.empty(len(content), np.int32)
    starts, room = np.zeros(len(offsets), np.int64), _FIRST_ROOM
    while not len(ends := _split(content, offsets, room, spellings, ids, starts)):
        room *= 8
    return spellings[: ends[-1]], ends, ids[: starts[-1]], starts


@compiled
def _split(
    content: Bytes, offsets: Offsets, room: int, spellings: Bytes, ids: Ints, starts: Offsets
) -> Offsets:
    """The offsets of the distinct fragments; or none, if there is no `room` for them all."""
    ends, hashes = np.zeros(room + 1, np.int64), np.empty(room, np.uint64)
    slots, distinct, count = np.full(2 * room, -1, np.int32), 0, 0
    for text in range(len(offsets) - 1):
        place, end = offsets[text], offsets[text + 1]
        while place < end:
            first, value = place, np.uint64(0)
            while place < end:
                byte = content[np.uint64(place)]
                if byte <= 32 and (byte == 32 or 9 <= byte <= 13):
                    break
                value = value * (np.uint64(256) if place < first + 8 else _SCRAMBLE) + byte
                place += 1
            length, place = place - first, place + 1
            if not length:
                continue
            value = (value ^ value >> np.uint64(32)) * _SCRAMBLE
            slot = np.int64(value >> np.uint64(34)) & 2 * room - 1
            while slots[slot] >= 0:
                number = np.uint32(slots[slot])
                is_same = hashes[number] == value and ends[number + 1] - ends[number] == length
                for n in range(length if is_same and length > 8 else 0):  # a hash holds 8 bytes
                    is_same &= spellings[ends[number] + n] == content[first + n]
                if is_same:
                    break
                slot = slot + 1 & 2 * room - 1
            if slots[slot] < 0:
                if distinct == room:
                    return ends[:0]
                slots[slot], hashes[distinct] = distinct, value
                for n in range(length):
                    spellings[ends[distinct] + n] = content[first + n]
                ends[distinct + 1] = ends[distinct] + length
                distinct += 1
            ids[count] = slots[slot]
            count += 1
        starts[text + 1] = count
    return ends[: distinct + 1]


@compiled
def positions_among(wanted: Keys, keys: Keys) -> Ints:
    """Where each key is in the sorted hashes `wanted`, or -1. Its top bits say where to look."""
    bits, last = max(1, int(np.log2(len(wanted))) + 1), np.uint32(len(wanted) - 1)
    shift, firsts = np.uint64(64 - bits), np.full(1 << bits, last, np.uint32)
    for position in range(len(wanted) - 1, -1, -1):
        firsts[wanted[position] >> shift] = position
    found, places = np.empty(len(keys), np.int32), np.empty(_CHUNK, np.uint32)
    for start in range(0, len(keys), _CHUNK):
        # These loops have no branch, so the processor waits for many rows of memory at once.
        chunk = keys[start : start + _CHUNK]
        for n in range(len(chunk)):
            places[n] = firsts[chunk[n] >> shift]
        for _ in range(2):
            for n in range(len(chunk)):
                places[n] += (wanted[places[n]] < chunk[n]) & (places[n] < last)
        for n in range(len(chunk)):
            place = places[n]
            while wanted[place] < chunk[n] and place < last:
                place += np.uint32(1)
            found[start + n] = np.int32(place) | np.int32(wanted[place] == chunk[n]) - 1
    return found


@compiled
def count_columns(
    columns: Ints, offsets: Offsets, width: int
) -> tuple[NDArray[np.float32], Ints, Ints]:
    """A sparse matrix's arrays: how often each text's stretch of `columns` has each one but -1."""
    counts, indices = np.empty(columns.size, np.float32), np.empty(columns.size + 1, np.int32)
    starts, cell = np.zeros(len(offsets), np.int32), np.uint32(0)
    seen = np.zeros(width + 1, np.int32)  # by column, with -1 first
    seen[0] = 1
    for text in range(len(offsets) - 1):
        for row in range(len(columns)):
            for column in columns[row, offsets[text] : offsets[text + 1]]:
                before = seen[np.uint32(column + 1)]
                seen[np.uint32(column + 1)], indices[cell] = before + 1, column
                cell += np.uint32(before == 0)
        for own in range(np.uint32(starts[text]), cell):
            counts[own] = seen[np.uint32(indices[own] + 1)]
            seen[np.uint32(indices[own] + 1)] = 0
        starts[text + 1] = cell
    return counts[:cell], indices[:cell], starts
