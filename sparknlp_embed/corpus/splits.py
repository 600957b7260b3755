"""Sharing files out among tasks.

Which documents end up in which part follows from the files alone, never from the number of cores.
So the stored corpus is the same on a laptop and on a cluster.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from sparknlp_embed.corpus.extents import text_size
from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.readers.files import BLOCK_SIZE

_PACK_FILES = 1000
_TASK_EXTENTS = 64
# Every task that shares a file reads all of it. Past this many, reading is all the time there is.
_MAX_SHARES = 64


@dataclass(frozen=True)
class Split:
    """A pack of small files; or an extent; or a share of the blocks of a file that has none."""

    pack: int
    files: list[InputFile]
    share: int = 0
    shares: int = 1

    @property
    def size(self) -> float:
        return sum(map(text_size, self.files)) / self.shares

    @property
    def is_shareable(self) -> bool:
        """Whether each block is a part of its own, so that tasks can take them in turn."""
        first, *others = self.files
        may_hold_many = first.compression == "zip" and text_size(first) <= BLOCK_SIZE
        return not (others or first.extent or first.settings.file_is_document or may_hold_many)


def plan_tasks(files: Sequence[InputFile], cores: int) -> list[list[Split]]:
    """Each task's splits, such that `cores` are kept busy; the longest task first."""
    fair_size = max(1, sum(map(text_size, files))) / cores
    packs = [Split(number, pack) for number, pack in enumerate(_packs(files))]
    tasks = []
    for _, group in groupby(packs, lambda pack: pack.files[0].name):
        own = list(group)
        wanted = max(1, math.ceil(sum(split.size for split in own) / fair_size - 0.25))
        if (first := own[0]).is_shareable:
            shares = min(wanted, _MAX_SHARES)
            tasks += [[Split(first.pack, first.files, share, shares)] for share in range(shares)]
        else:
            count = min(len(own), wanted * math.ceil(len(own) / wanted / _TASK_EXTENTS))
            tasks += [own[start::count] for start in range(count)]
    return sorted(tasks, key=lambda task: -sum(split.size for split in task))


def _packs(files: Sequence[InputFile]) -> list[list[InputFile]]:
    packs: list[list[InputFile]] = []
    size = 0
    for file in files:
        size += text_size(file)
        has_room = packs and size <= BLOCK_SIZE and len(packs[-1]) < _PACK_FILES
        if not has_room or file.extent or packs[-1][0].extent:
            packs.append([])
            size = text_size(file)
        packs[-1].append(file)
    return packs
