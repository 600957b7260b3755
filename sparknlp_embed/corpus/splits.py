"""Sharing files out among tasks.

Which documents end up in which part follows from the files alone, never from the number of cores.
So the stored corpus is the same on a laptop and on a cluster.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sparknlp_embed.corpus.listing import InputFile
from sparknlp_embed.corpus.readers.files import BLOCK_SIZE

_EXPANSION = 3  # of compressed text, roughly
_PACK_FILES = 1000
# Every task that shares a file reads all of it. Past this many, reading is all the time there is.
_MAX_SHARES = 64


@dataclass(frozen=True)
class Split:
    """One task's work: a pack of small files, or a share of the blocks of one file."""

    pack: int
    files: list[InputFile]
    share: int
    shares: int


def plan_splits(files: Sequence[InputFile], cores: int) -> list[Split]:
    """Splits that keep `cores` busy, the longest first."""
    fair_size = max(1, sum(map(_text_size, files))) / cores
    splits = []
    for number, pack in enumerate(_packs(files)):
        shareable = len(pack) == 1 and not pack[0].settings.file_is_document
        wanted = math.ceil(_text_size(pack[0]) / fair_size - 0.25) if shareable else 1
        shares = max(1, min(wanted, _MAX_SHARES))
        splits += [Split(number, pack, share, shares) for share in range(shares)]
    return sorted(splits, key=lambda split: -sum(map(_text_size, split.files)) / split.shares)


def _packs(files: Sequence[InputFile]) -> list[list[InputFile]]:
    packs: list[list[InputFile]] = []
    size = 0
    for file in files:
        size += _text_size(file)
        if not packs or size > BLOCK_SIZE or len(packs[-1]) == _PACK_FILES:
            packs.append([])
            size = _text_size(file)
        packs[-1].append(file)
    return packs


def _text_size(file: InputFile) -> int:
    return file.size * (_EXPANSION if file.compression or file.format == "parquet" else 1)
