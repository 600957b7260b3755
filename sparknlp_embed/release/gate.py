"""The quality gate: the checks that new vectors must pass beside the current ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.config.releases import GateSettings
from sparknlp_embed.config.section import Shapes
from sparknlp_embed.evaluation.loss import CHANCE, Sample, standard_error
from sparknlp_embed.evaluation.next_items import FEWEST_QUESTIONS, TOP, model_hits
from sparknlp_embed.evaluation.scores import compare
from sparknlp_embed.evaluation.sets import EvaluationSet, read_sets
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import PartRecord, RowCounts
from sparknlp_embed.store.version_records import Check, Drift, VersionManifest
from sparknlp_embed.vectors.vectors import Vectors

FEWEST_TOKENS = 5_000  # a version of fewer has learned them by heart, and nothing else

_ERRORS = 4  # standard errors; a smaller difference may be chance
_LEAST_RISE = 0.02  # of the loss, that counts
_MOST_GROWTH = 4  # past this, the vectors ought to move


@dataclass(frozen=True)
class Version:
    """A version as the gate sees it."""

    manifest: VersionManifest
    vectors: Vectors  # of the `GATE_WORDS`, as they are published
    trained: Vectors  # and as training left them
    predictor: Location | None  # its folder, if it has held-out next items and can predict them


@dataclass(frozen=True)
class Text:
    """The stored corpus, divided by whether the baseline was made from it too."""

    root: Location
    known: list[PartRecord]
    new: list[PartRecord]
    questions: pa.Table  # the held-out next items, if it is of sessions


class Gate:
    """The checks of the vectors."""

    def __init__(self, settings: GateSettings):
        """Reads the evaluation files, so that a bad one is an error before any training."""
        self._settings = settings
        self.sets = read_sets(settings.evaluation_files)

    def checks(
        self, new: Version, current: Version, baseline: Version | None, drift: Drift, text: Text
    ) -> Iterator[Check]:
        """The `baseline` is the last version that was trained here: `current`, unless imported."""
        if not self._settings.enabled:
            return
        if baseline:
            yield from self._on_the_corpus(
                baseline, new, drift if baseline is current else None, text
            )
        else:
            sample = Sample.draw(current.trained, text.root, text.new, new.manifest.held_out)
            yield self._loss(current, new, sample, new.manifest.held_out)
        for questions in self.sets:
            yield self._score(current, new, questions)

    def _on_the_corpus(
        self, old: Version, new: Version, drift: Drift | None, text: Text
    ) -> Iterator[Check]:
        before, after = old.manifest, new.manifest
        same_text = before.corpus.has_words_like(after.corpus)
        yield size_check(before.corpus.rows, after.corpus.rows, same_text, self._settings)
        held_out = before.held_out and after.held_out
        # Phrases that were learned anew change the tokenizer, but few of the words.
        settings = before.made_from.model_copy(update={"tokenizer": after.made_from.tokenizer})
        if not same_text or settings.differences(after.made_from, Shapes.OBJECTIVE | Shapes.TABLE):
            yield from map(skipped, ["next_item" if new.predictor else "loss", "drift"])
            return
        if check := self._next_item(old, new, text.questions):
            yield check
        else:
            # On text that it has been trained on, and no other, the old version would always win.
            parts = text.known if held_out and text.known else text.known + text.new
            sample = Sample.draw(old.trained, text.root, parts, held_out)
            yield self._loss(old, new, sample, held_out)
        if drift:
            yield self._drift(before, after, drift)
        else:
            yield skipped("drift", "the current version was imported")

    def _next_item(self, old: Version, new: Version, questions: pa.Table) -> Check | None:
        """None unless both can be asked. The models are judged alone, as counts would hide much."""
        if not (old.predictor and new.predictor):
            return None
        hits = model_hits([old.predictor, new.predictor], questions)
        if hits.shape[1] < FEWEST_QUESTIONS:
            return None
        (before, after), allowed = hits.mean(axis=1).tolist(), self._settings.max_hit_rate_drop
        limit = before - max(allowed * before, _ERRORS * standard_error(hits[1] - hits[0]))
        detail = (
            f"the model's hit rate at {TOP} is {after:.3f} after {before:.3f}, on "
            f"{hits.shape[1]:,} held-out items, where the limit is {limit:.3f} "
            f"(gate.max_hit_rate_drop is {allowed:g})"
        )
        passed = after >= limit
        return Check(name="next_item", passed=passed, value=after, limit=limit, detail=detail)

    def _loss(self, old: Version, new: Version, sample: Sample, held_out: bool) -> Check:
        """The vectors as they were trained show a loss best, but the published ones count too."""
        pairs = [old.trained, new.trained], [old.vectors, new.vectors]
        trained, published = (self._loss_check(old, sample.losses(p), held_out) for p in pairs)
        return published if trained.passed and not published.passed else trained

    def _loss_check(
        self, old: Version, losses: NDArray[np.float64] | None, held_out: bool
    ) -> Check:
        if losses is None:
            return _not_made("loss", "the versions share too little text", old)
        (before, after), allowed = losses.mean(axis=1).tolist(), self._settings.max_loss_increase
        noise = _ERRORS * standard_error(losses[1] - losses[0])
        limit = before + max(allowed * before, noise, _LEAST_RISE)
        if old.manifest.imported:  # it may have seen far more text, so half its gain is enough
            limit = max(limit, (before + CHANCE) / 2)
        detail = (
            f"{after:.3f} after {before:.3f}, on {losses.shape[1]:,} pairs of "
            f"{'held-out' if held_out else 'trained'} text, where the limit is {limit:.3f} "
            f"(gate.max_loss_increase is {allowed:g})"
        )
        return Check(name="loss", passed=after <= limit, value=after, limit=limit, detail=detail)

    def _drift(self, old: VersionManifest, new: VersionManifest, drift: Drift) -> Check:
        if new.corpus.rows.tokens > _MOST_GROWTH * old.corpus.rows.tokens:
            return skipped("drift", f"the corpus is over {_MOST_GROWTH} times as large")
        setting = "min_cosine" if new.warm_start else "min_cosine_from_scratch"
        limit = getattr(self._settings, setting)
        if drift.cosine is None:
            return Check(name="drift", passed=False, limit=limit, detail="no word is in both")
        detail, passed = f"a mean cosine of {drift.cosine:.3f}", drift.cosine >= limit
        if drift.unknown_cosine is not None:
            detail += f", and {drift.unknown_cosine:.3f} for unknown words"
            passed &= drift.unknown_cosine >= limit
        detail += f" (gate.{setting} is {limit:g})"
        return Check(name="drift", passed=passed, value=drift.cosine, limit=limit, detail=detail)

    def _score(self, old: Version, new: Version, questions: EvaluationSet) -> Check:
        name = f"score:{questions.name}"
        before, after = compare([old.vectors, new.vectors], questions)
        coverage = f"{after.known:,} of {after.questions:,} questions"
        if before.score is None or after.score is None:
            return _not_made(name, f"both versions know only {coverage}", old)
        allowed = self._settings.max_score_drop
        detail = (
            f"{after.score:.3f} after {before.score:.3f}, on {coverage} "
            f"(gate.max_score_drop is {allowed:g})"
        )
        limit = before.score - allowed
        passed = after.score >= limit
        return Check(name=name, passed=passed, value=after.score, limit=limit, detail=detail)


def skipped(name: str, reason: str = "the versions' settings differ") -> Check:
    """A check that does not apply."""
    return Check(name=name, passed=None, detail=reason)


def _not_made(name: str, reason: str, old: Version) -> Check:
    """A check that no change of settings has ruled out. Unless there is little text, it fails."""
    if old.manifest.corpus.rows.tokens < FEWEST_TOKENS:
        return skipped(name, reason)
    return Check(name=name, passed=False, detail=f"it cannot be made, since {reason}")


def size_check(old: RowCounts, new: RowCounts, same_text: bool, settings: GateSettings) -> Check:
    """Tokens count too if both versions have the `same_text` settings."""
    units = ["documents", "tokens"] if same_text else ["documents"]
    sizes = [(getattr(new, unit), getattr(old, unit), unit) for unit in units]
    now, before, unit = min(sizes, key=lambda size: size[0] / size[1])
    share, limit = now / before, settings.min_corpus_share
    detail = f"{now:,} {unit} after {before:,} (gate.min_corpus_share is {limit:g})"
    return Check(name="corpus_size", passed=share >= limit, value=share, limit=limit, detail=detail)


def finite_check(non_finite_words: int) -> Check:
    detail = f"{non_finite_words:,} vectors hold NaN or infinity"
    return Check(
        name="finite", passed=not non_finite_words, value=non_finite_words, limit=0, detail=detail
    )
