"""Stored documents as chunks, each of a few segments of consecutive words."""

from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.compiling import compiled
from sparknlp_embed.errors import EmbedError
from sparknlp_embed.store.holdout import Dictionary, read_sessions
from sparknlp_embed.store.parts import read_tokens, stretch_numbers
from sparknlp_embed.text.repeats import find_repeats
from sparknlp_embed.text.word_index import WordIndex
from sparknlp_embed.training.plan import Plan
from sparknlp_embed.training.schedule import OPEN_PARTS
from sparknlp_embed.training.subsampling import keep_probabilities, noise_weights

Ids = NDArray[np.int32]
Arrays = list[NDArray[Any]]


class WordChunks:
    def __init__(self, plan: Plan, vocabulary: pa.Table):
        self.plan = plan
        words, counts = WordIndex(vocabulary["token"]), vocabulary["count"].to_numpy()
        self.dictionary = lru_cache(2 * OPEN_PARTS * (plan.replicas + 1))(
            lambda part: Dictionary.read(plan.source, part, words)
        )
        # An unknown word is -1, which indexes the extra 0, and so is never kept.
        self.keep = np.append(keep_probabilities(counts, plan.sample), np.float32(0))
        self.noise = noise_weights(counts, plan.sample, plan.negative_exponent)
        # By file and row group: a bit for each token.
        self._surplus: dict[tuple[int, int], NDArray[np.uint8] | None] = {}
        self._searching = [Lock() for _ in plan.units.files]

    def read(self, unit: int, generator: np.random.Generator) -> tuple[Ids, Ids]:
        """A unit's subsampled words, as rows of the vocabulary, and their document numbers."""
        plan, units = self.plan, self.plan.units
        part = units.files[units.file_of[unit]]
        dictionary = self.dictionary(part)
        place = plan.source, part, [int(units.row_groups[unit])]
        ids, documents, last_items = (
            read_sessions(*place) if plan.sessions else (*read_tokens(*place), None)
        )
        # XLA would silently clamp a bad id, so a damaged file has to be caught here.
        if len(ids) != units.tokens[unit] or ids.min() < 0 or ids.max() >= len(dictionary.rows):
            raise EmbedError(f"part {part} of the documents in {plan.source} is damaged.")
        draws = generator.random(len(ids), np.float32)
        # No word is kept at a draw of 1.
        if plan.hold_out:
            draws[last_items if plan.sessions else dictionary.held_out(ids, documents)] = 1
        if plan.bound_repeats and (surplus := self._surplus_of(unit)) is not None:
            draws[np.unpackbits(surplus, count=len(ids)).view(bool)] = 1
        return _subsampled(ids, documents, dictionary.rows, self.keep, draws)

    def _surplus_of(self, unit: int) -> NDArray[np.uint8] | None:
        """A unit's surplus copies, if it has any.

        All of its stretch is searched, also row groups that a night does not train on. In a few of
        them alone, a passage may have too few copies to be found.
        """
        plan, units = self.plan, self.plan.units
        file, row_group = int(units.file_of[unit]), int(units.row_groups[unit])
        with self._searching[file]:
            if (file, row_group) not in self._surplus:
                part, sizes = units.files[file], np.array(units.whole_files[file])
                stretches = stretch_numbers(sizes)
                together = np.flatnonzero(stretches == stretches[row_group]).tolist()
                tokens = read_tokens(plan.source, part, together)
                repeats = find_repeats(*tokens, self.dictionary(part).is_number)
                pieces = np.split(repeats.left_out(plan.words), sizes[together].cumsum()[:-1])
                for number, piece in zip(together, pieces, strict=True):
                    self._surplus[file, number] = np.packbits(piece) if piece.any() else None
        return self._surplus[file, row_group]

    def batches(self, units: list[tuple[Ids, Ids]], generator: np.random.Generator) -> Arrays:
        """Words, documents and noise weights: (steps, chunks, length), with shuffled segments."""
        plan, tokens = self.plan, sum(len(ids) for ids, _ in units)
        # The cuts between segments fall elsewhere in every epoch, so no pair is always parted.
        start = end = int(generator.integers(plan.segment_length))
        if plan.sessions:  # the last segment goes on into this padding
            start = end = start + plan.window
        size = start + tokens + -(start + tokens) % (plan.batch_chunks * plan.chunk_length)
        words, documents = np.zeros((2, size), np.int32)
        for number, (unit_words, unit_documents) in enumerate(units):
            place = slice(end, end := end + len(unit_words))
            # Document numbers restart in each unit, so make them differ between units.
            words[place], documents[place] = unit_words, unit_documents * len(units) + number
        # Each padding position is a document of its own, so it is in no pair, and only a negative.
        padding = np.r_[:start, end:size]
        documents[padding] = -1 - padding
        words[padding] = generator.choice(words[start:end], len(padding)) if tokens else 0
        if plan.sessions:
            words, documents = (_overlapping(a, plan.segment_length) for a in (words, documents))
        order = generator.permutation(len(words) // plan.segment_length)
        shape = -1, plan.batch_chunks, plan.chunk_length
        words, documents = (
            array.reshape(-1, plan.segment_length).take(order, axis=0).reshape(shape)
            for array in (words, documents)
        )
        noise = self.noise.take(words)
        noise /= noise.mean() if size else 1
        return [words, documents, noise]


def _overlapping(tokens: Ids, segment_length: int) -> Ids:
    """The segments, and then those that start halfway through each. So no cut loses a pair."""
    return np.concatenate([tokens, np.roll(tokens, -segment_length // 2)])


@compiled
def _subsampled(
    ids: Ids, documents: Ids, rows: Ids, keep: NDArray[np.float32], draws: NDArray[np.float32]
) -> tuple[Ids, Ids]:
    """The rows and documents of the tokens whose draw is below their word's chance to be kept."""
    kept_rows, kept_documents, count = np.empty_like(draws, np.int32), np.empty_like(documents), 0
    for place in range(len(ids)):
        # Each is written and only some are counted, since a branch could not be predicted.
        kept_rows[count] = row = rows[ids[place]]
        kept_documents[count] = documents[place]
        count += draws[place] < keep[row]
    return kept_rows[:count], kept_documents[:count]
