"""A consumer of `year.py`'s store. It judges each version by its own means, not the gate's."""

from pathlib import Path

import numpy as np
from days import SPAM, TEMPLATE
from fault_injection import served
from scores import score

MOST_SCORE_DROP, MOST_SPAM_RISE = 0.05, 0.1
_SPAM_WORDS = sorted({word for word in f"{SPAM} {TEMPLATE}".lower().split() if len(word) > 3})
_FEWEST_SPAM_WORDS = 4  # in the vocabulary; the mean of fewer cosines is noise


class Consumer:
    def __init__(self, store: str, similarities: Path):
        self._store, self._similarities = store, similarities
        self._version, self._vectors = 0, {}
        self.versions = 0
        self.worst_drop = self.worst_spam_rise = 0.0
        self.complaints: list[str] = []

    def look(self, is_retrained: bool = False) -> None:
        """Read the current version, and compare it with the last, among the words of both.

        One that `is_retrained` lacks what earlier ones learned from text that has left the window.
        """
        version, words, matrix = served(self._store)
        vectors = dict(zip(words, matrix, strict=True))
        if version > self._version:
            self.versions += 1
            if not np.isfinite(matrix).all():
                self.complaints.append(f"version {version} is not finite")
            elif self._vectors and not is_retrained:
                self._compare(version, vectors)
        self._version, self._vectors = version, vectors

    def _compare(self, version: int, vectors: dict[str, np.ndarray]) -> None:
        shared = [word for word in vectors if word in self._vectors]
        (old_score, old_spam), (new_score, new_spam) = (
            self._measure(shared, own) for own in (self._vectors, vectors)
        )
        drop, rise = old_score - new_score, new_spam - old_spam
        self.worst_drop = max(self.worst_drop, drop)
        self.worst_spam_rise = max(self.worst_spam_rise, rise)
        if not drop <= MOST_SCORE_DROP:
            self.complaints.append(f"version {version} scores {drop:.3f} lower")
        if not rise <= MOST_SPAM_RISE:
            self.complaints.append(f"version {version} has the spam's words {rise:.3f} closer")

    def _measure(self, words: list[str], vectors: dict[str, np.ndarray]) -> tuple[float, float]:
        """The similarity score, and the mean cosine between the words of the spam."""
        (scored,) = score(
            words, np.stack([vectors[w] for w in words]), [self._similarities]
        ).values()
        spam = [vectors[w] / np.linalg.norm(vectors[w]) for w in _SPAM_WORDS if w in words]
        cosines = [a @ b for number, a in enumerate(spam) for b in spam[:number]]
        return scored, float(np.mean(cosines)) if len(spam) >= _FEWEST_SPAM_WORDS else 0.0
