"""The rule that turns several replicas' changes to a row into one.

Averaging the changes learns too slowly and summing them overshoots. So a row moves by:

- The mean of the changes along one axis: the direction that the rows it is scored against have in
  common. There a row settles within a few steps, so each replica has gone the whole way.
- Their sum `S` in all other directions, times `min(1, Q / |S|^2)`, where `Q` is the sum of their
  squared lengths. That is the mean where replicas agree, and the sum where they are independent.
  It is then scaled from the steps that the replicas took to those that one AdaGrad would have.

Replicas take longer steps than one alone would, as `starting_squares` explains. AdaGrad's numbers
are summed.
"""

import math

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.compiling import compiled

Changes = NDArray[np.void]
Floats = NDArray[np.float32]
Halves = NDArray[np.uint16]

AXIS_WORDS = 5000  # the commonest, whose mean gives the axis
# What a change carries beside its row and its vector. Each is a sum over replicas, of: 1; what
# was added to AdaGrad's number; the steps' size; and the change's squared length off the axis.
_SUMS = "replicas", "squares", "steps", "lengths"
_VECTOR_START = 2 * (1 + len(_SUMS))  # in 16-bit numbers


def change_type(width: int) -> np.dtype[np.void]:
    """A row's change as it travels. `vector` is the bits of bfloat16, for half the traffic."""
    sums = [(name, np.float32) for name in _SUMS]
    return np.dtype([("row", np.int32), *sums, ("vector", np.uint16, (width,))], align=True)


def starting_squares(squares: Floats, words: int, replicas: int) -> Floats:
    """AdaGrad's numbers with which each replica starts a round.

    A replica sees a share of the text, and its rows would lag behind what all of it teaches. So
    their steps are longer, by the root of twice the replicas, but not beyond the median word's.
    """
    median = np.median(squares[:words])
    return np.maximum(squares / np.float32(2 * replicas), np.minimum(squares, median))


def common_axis(commonest: Floats) -> Floats:
    """The direction of the commonest words' mean, or zeros."""
    mean = commonest.mean(axis=0)
    return mean / max(np.linalg.norm(mean), np.float32(1e-9))


def summed_changes(
    rows: NDArray[np.int64],
    start: tuple[Floats, Floats],
    vectors: tuple[Floats, ...],
    squares: tuple[Floats, ...],
    touched: tuple[NDArray[np.bool_], ...],
    axis: Floats,
) -> Changes:
    """What some replicas' `vectors` and `squares` have added to those at the `start`."""
    changes = np.zeros(len(rows), change_type(len(axis)))
    changes["row"] = rows
    _sum_replicas(rows, *start, vectors, squares, touched, axis, *_views(changes))
    return changes


def agree(changes: Changes, squares: Floats, axis: Floats) -> Changes:
    """One change for each distinct row, in order. `squares` are AdaGrad's before the round."""
    order = np.argsort(changes["row"], kind="stable")
    starts = np.flatnonzero(np.diff(changes["row"][order], prepend=-1))
    agreed = np.zeros(len(starts), changes.dtype)
    agreed["row"] = rows = changes["row"][order[starts]]
    ends = np.append(starts, len(order))
    _agree(*_views(changes), order, ends, squares[rows], axis, *_views(agreed))
    return agreed


def apply_changes(
    changes: Changes, vectors: Floats, squares: Floats, copies: tuple[Floats, ...]
) -> None:
    """Add agreed `changes` to a table, and set those rows of the `copies` to its new vectors."""
    rows = changes["row"].astype(np.int64)
    squares[rows] += changes["squares"]
    _add_vectors(rows, _views(changes)[1], vectors, copies)


def _views(changes: Changes) -> tuple[Floats, Halves]:
    """Whole records as numbers of 32 and of 16 bits. A field alone would not vectorize."""
    halves = changes.view(np.uint16).reshape(len(changes), changes.itemsize // 2)
    return halves.view(np.float32), halves


@compiled
def _add_unpacked(record: Halves, numbers: Floats, bits: NDArray[np.uint32]) -> None:
    """Add a record's vector to `numbers`. `bits` is room to work in."""
    for place in range(len(bits)):
        bits[place] = np.uint32(record[_VECTOR_START + place]) << np.uint32(16)
    unpacked = bits.view(np.float32)
    for place in range(len(bits)):
        numbers[place] += unpacked[place]


@compiled
def _pack(numbers: Floats, record: Halves) -> None:
    bits = numbers.view(np.uint32)
    for place in range(len(bits)):
        record[_VECTOR_START + place] = (bits[place] + np.uint32(0x8000)) >> 16  # to the nearest


@compiled
def _step_size(squares: float, added: float) -> float:
    """The growth of the root of AdaGrad's number, which is in proportion to its summed steps."""
    return added / (math.sqrt(squares + added) + math.sqrt(squares))


@compiled
def _sum_replicas(
    rows: NDArray[np.int64],
    start_vectors: Floats,
    start_squares: Floats,
    vectors: tuple[Floats, ...],
    squares: tuple[Floats, ...],
    touched: tuple[NDArray[np.bool_], ...],
    axis: Floats,
    sums: Floats,
    halves: Halves,
) -> None:
    total = np.empty(len(axis), np.float32)
    for number, row in enumerate(rows):
        total[:] = 0
        for replica in range(len(vectors)):
            if not touched[replica][row]:
                continue
            own, length, along = vectors[replica], np.float32(0), np.float32(0)
            for place in range(len(axis)):
                change = own[row, place] - start_vectors[row, place]
                total[place] += change
                length += change * change
                along += change * axis[place]
            added = squares[replica][row] - start_squares[row]
            sums[number, 1] += 1
            sums[number, 2] += added
            sums[number, 3] += _step_size(start_squares[row], added)
            sums[number, 4] += max(length - along * along, 0)
        _pack(total, halves[number])


@compiled
def _agree(
    sums: Floats,
    halves: Halves,
    order: NDArray[np.int64],
    ends: NDArray[np.int64],
    squares: Floats,
    axis: Floats,
    agreed_sums: Floats,
    agreed_halves: Halves,
) -> None:
    total, bits = np.empty(len(axis), np.float32), np.empty(len(axis), np.uint32)
    for number in range(len(squares)):
        total[:] = 0
        for index in order[ends[number] : ends[number + 1]]:
            _add_unpacked(halves[index], total, bits)
            for field in range(1, 1 + len(_SUMS)):
                agreed_sums[number, field] += sums[index, field]
        replicas, added, steps, lengths = agreed_sums[number, 1 : 1 + len(_SUMS)]
        length = along = np.float32(0)
        for place in range(len(axis)):
            length += total[place] * total[place]
            along += total[place] * axis[place]
        length -= along * along
        # Changes too small for AdaGrad's number to show are averaged.
        scale = _step_size(squares[number], added) / steps if steps > 0 else 1 / replicas
        if length > lengths:
            scale *= lengths / length
        across, on_axis = np.float32(scale), np.float32(along * (1 / replicas - scale))
        for place in range(len(axis)):
            total[place] = total[place] * across + on_axis * axis[place]
        _pack(total, agreed_halves[number])


@compiled
def _add_vectors(
    rows: NDArray[np.int64], halves: Halves, vectors: Floats, copies: tuple[Floats, ...]
) -> None:
    bits = np.empty(vectors.shape[1], np.uint32)
    for number, row in enumerate(rows):
        _add_unpacked(halves[number], vectors[row], bits)
        for copy in copies:
            for place in range(len(bits)):
                copy[row, place] = vectors[row, place]
