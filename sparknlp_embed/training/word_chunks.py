"""Stored documents as chunks of consecutive words, each with its negatives."""

from functools import lru_cache
from threading import Lock

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.errors import EmbedError
from sparknlp_embed.store.holdout import Dictionary
from sparknlp_embed.store.parts import read_tokens, stretch_numbers
from sparknlp_embed.text.repeats import find_repeats
from sparknlp_embed.text.word_index import WordIndex
from sparknlp_embed.training.plan import Plan
from sparknlp_embed.training.schedule import OPEN_PARTS

Ids = NDArray[np.int32]

_LOWEST_THRESHOLD = 10  # in a tiny corpus, every word is above the share that is subsampled
_NOISE_POWER = 0.75


class WordChunks:
    def __init__(self, plan: Plan, vocabulary: pa.Table):
        self.plan = plan
        words, counts = WordIndex(vocabulary["token"]), vocabulary["count"].to_numpy()
        self.dictionary = lru_cache(4 * OPEN_PARTS)(
            lambda part: Dictionary.read(plan.source, part, words)
        )
        # An unknown word is -1, which indexes the extra 0, and so is never kept.
        self.keep = np.append(keep_probabilities(counts, plan.sample), np.float32(0))
        self.noise = _noise_table(counts)
        self._surplus: dict[int, NDArray[np.uint8] | None] = {}  # by unit: a bit for each token
        self._searching = [Lock() for _ in plan.units.files]

    def read(self, unit: int, generator: np.random.Generator) -> tuple[Ids, Ids]:
        """A unit's subsampled words, as rows of the vocabulary, and their document numbers."""
        plan, units = self.plan, self.plan.units
        part = units.files[units.file_of[unit]]
        dictionary = self.dictionary(part)
        ids, documents = read_tokens(plan.source, part, [int(units.row_groups[unit])])
        # XLA would silently clamp a bad id, so a damaged file has to be caught here.
        if len(ids) != units.tokens[unit] or ids.min() < 0 or ids.max() >= len(dictionary.rows):
            raise EmbedError(f"part {part} of the documents in {plan.source} is damaged.")
        words = dictionary.rows.take(ids)
        if plan.hold_out:
            words[dictionary.held_out(ids, documents)] = -1
        if plan.bound_repeats and (surplus := self._surplus_of(unit)) is not None:
            words[np.unpackbits(surplus, count=len(words)).view(bool)] = -1
        kept = np.flatnonzero(generator.random(len(words), np.float32) < self.keep.take(words))
        return words.take(kept), documents.take(kept)

    def _surplus_of(self, unit: int) -> NDArray[np.uint8] | None:
        """A unit's surplus copies, if it has any. All of its stretch is searched at once."""
        plan, units = self.plan, self.plan.units
        with self._searching[file := units.file_of[unit]]:
            if unit not in self._surplus:
                part, together = units.files[file], np.flatnonzero(units.file_of == file)
                stretches = stretch_numbers(units.tokens[together])
                together = together[stretches == stretches[together == unit]]
                tokens = read_tokens(plan.source, part, units.row_groups[together].tolist())
                surplus = find_repeats(*tokens, self.dictionary(part).is_number).left_out(
                    plan.words
                )
                pieces = np.split(surplus, units.tokens[together].cumsum()[:-1])
                for number, piece in zip(together.tolist(), pieces, strict=True):
                    self._surplus[number] = np.packbits(piece) if piece.any() else None
        return self._surplus[unit]

    def batches(self, units: list[tuple[Ids, Ids]], generator: np.random.Generator) -> list[Ids]:
        """Words, documents and negatives: (steps, chunks, length), with the chunks shuffled."""
        length, chunks = self.plan.chunk_length, self.plan.batch_chunks
        # The cuts between chunks fall elsewhere in every epoch, so no pair is always parted.
        end = int(generator.integers(length))
        steps = -(-(end + sum(len(ids) for ids, _ in units)) // (length * chunks))
        words = np.zeros(steps * chunks * length, np.int32)
        # Each padding position is a document of its own, so it is in no pair.
        documents = np.arange(-len(words), 0, dtype=np.int32)
        for number, (unit_words, unit_documents) in enumerate(units):
            place = slice(end, end := end + len(unit_words))
            # Document numbers restart in each unit, so make them differ between units.
            words[place], documents[place] = unit_words, unit_documents * len(units) + number
        order = generator.permutation(steps * chunks).reshape(steps, chunks)
        shuffled = [array.reshape(-1, length).take(order, axis=0) for array in (words, documents)]
        return [*shuffled, self._negatives(steps, generator)]

    def _negatives(self, steps: int, generator: np.random.Generator) -> Ids:
        """Each chunk draws once from every equal slice of the noise: less variance, same mean."""
        shape = steps, self.plan.batch_chunks, self.plan.chunk_negatives
        stratum = len(self.noise) // max(shape[2], 1)
        starts = np.linspace(0, len(self.noise) - stratum, shape[2]).astype(np.int64)
        return self.noise.take(starts + generator.integers(stratum, size=shape))


def keep_probabilities(counts: NDArray[np.int64], sample: float) -> NDArray[np.float32]:
    """The chance that an occurrence of each word survives subsampling, by word2vec's formula."""
    if not sample:
        return np.ones(len(counts), np.float32)
    ratio = max(sample * counts.sum(), _LOWEST_THRESHOLD) / counts
    return np.minimum(np.sqrt(ratio) + ratio, 1).astype(np.float32)


def _noise_table(counts: NDArray[np.int64]) -> Ids:
    """Each word as many times as its share of the negatives."""
    weights = np.cumsum(counts**_NOISE_POWER)
    ends = np.rint(weights / weights[-1] * max(1 << 22, 16 * len(counts))).astype(np.int64)
    return np.repeat(np.arange(len(counts), dtype=np.int32), np.diff(ends, prepend=0))
