"""How two versions of the vectors differ, among the commonest words that both have."""

import numpy as np

from sparknlp_embed.store.version_records import Drift
from sparknlp_embed.vectors.neighbours import nearest, unit_rows
from sparknlp_embed.vectors.vectors import Vectors

COMMONEST = 10_000
_PROBES, _NEIGHBOURS = 500, 10


class Comparison:
    def __init__(self, old: Vectors, new: Vectors):
        old_rows = old.rows(new.words, exact=True)
        # A word that was in no pair has zeros, and so nowhere to move from.
        rows = np.flatnonzero(old_rows >= 0)[:COMMONEST]
        rows = rows[old.matrix[old_rows[rows]].any(axis=1)]
        self.words = [new.words[row] for row in rows]
        self._subwords = old.subwords, new.subwords
        self._old, self._new = old.unit(old_rows[rows]), new.unit(rows)
        self.cosines = np.zeros(0, np.float32)  # of each word's two vectors, if dimensions agree
        if self._old.shape == self._new.shape:
            self.cosines = np.einsum("wd,wd->w", self._old, self._new)

    def moved_most(self, top: int) -> dict[str, float]:
        """The `top` words whose vectors turned furthest, each with its cosine."""
        order = np.argsort(self.cosines, kind="stable")[:top]
        return {self.words[row]: float(self.cosines[row]) for row in order}

    def drift(self, version: int) -> Drift:
        cosine = float(self.cosines.mean()) if len(self.cosines) else None
        return Drift(
            version=version,
            cosine=cosine,
            neighbour_overlap=self._overlap(),
            unknown_cosine=self._unknown_cosine(),
        )

    def _unknown_cosine(self) -> float | None:
        """The mean for some words that have a letter doubled, if the two tables are alike."""
        old, new = self._subwords
        if not (old and new and self.words) or old.table.shape != new.table.shape:
            return None
        typos = [word[0] + word for word in self.words[:: -(-len(self.words) // _PROBES)]]
        before, after = (unit_rows(subwords.vectors(typos)) for subwords in (old, new))
        cosines = np.einsum("wd,wd->w", before, after)[before.any(axis=1)]
        return float(cosines.mean()) if len(cosines) else None

    def _overlap(self) -> float | None:
        """The share of the ten nearest neighbours that both versions have, for some words."""
        words = len(self.words)
        if words < 2:
            return None
        probes, top = np.arange(0, words, -(-words // _PROBES)), min(_NEIGHBOURS, words - 1)
        old, new = (
            nearest(unit, np.ones(words, np.float32), unit[probes], probes[:, None], top)[0]
            for unit in (self._old, self._new)
        )
        return float((old[:, :, None] == new[:, None, :]).sum() / old.size)


def words_beyond(vectors: Vectors, others: Vectors) -> list[str]:
    """The words that `others` lacks, commonest first."""
    missing = np.flatnonzero(others.rows(vectors.words, exact=True) < 0)
    return [vectors.words[row] for row in missing.tolist()]
