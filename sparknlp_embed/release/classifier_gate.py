"""The checks that a new classifier must pass.

A published classifier has been fitted to all its rows, so it cannot be tried on them again. Each
version therefore stores what it answered for its validation rows before that, and the next is
compared with it on the rows that both have. The split follows from the texts, so those are most.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparknlp_embed.classifiers.answered import Answered
from sparknlp_embed.config.releases import GateSettings
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.release.gate import size_check, skipped
from sparknlp_embed.store.classifier_records import ClassifierManifest
from sparknlp_embed.store.history import Quarantined, covered
from sparknlp_embed.store.provenance import files_beyond
from sparknlp_embed.store.version_records import Check

_ERRORS = 2.5  # standard errors; a smaller difference may be chance
_FEWEST_ROWS = 30  # to compare on
_FEW = 0.1  # new rows for each known one
_LEAST_GAIN = 0.1  # over chance; a model with less says nothing about a file's labels


@dataclass(frozen=True)
class Validated:
    """A classifier, and how it did on each validation row."""

    manifest: ClassifierManifest
    rows: pa.Table | None  # `key`, `labels` and `predicted`; a new version's has `file` too


@dataclass(frozen=True)
class _Change:
    """The mean F1 of two versions, on the same rows."""

    after: float
    before: float
    error: float  # of their difference
    rows: int


def classifier_checks(
    new: Validated, old: Validated | None, accepted: list[Quarantined], settings: GateSettings
) -> Iterator[Check]:
    """`old` is the current version, if there is one. A person has `accepted` some new files."""
    if not settings.enabled or new.rows is None:
        return
    rows, names = new.rows, [*dict.fromkeys(new.manifest.labels + (old or new).manifest.labels)]
    answered = Answered.of(rows["labels"], rows["predicted"], names)
    chosen = Settings().over(new.manifest.memory.settings).classifier
    commonest = names.index(new.manifest.majority_label)
    yield _baseline(answered, commonest, names, chosen.class_weights == "balanced")
    if old is None:
        return
    yield size_check(old.manifest.rows, new.manifest.rows, False, settings)
    if chosen.multilabel is None:
        yield from _same_kind(new.manifest, old.manifest)
    earlier = rows[:0] if old.rows is None else old.rows
    places = pc.index_in(rows["key"], earlier["key"].combine_chunks())
    is_shared, change = places.is_valid().to_numpy(), None
    if is_shared.sum() >= _FEWEST_ROWS:
        same = earlier.take(places.drop_null())
        after = answered.take(is_shared)
        before = Answered.of(same["labels"], same["predicted"], names)
        change = _Change(after.f1, before.f1, after.error(before), len(same))
    yield _f1(change, answered, old.manifest, settings.max_score_drop)
    files = files_beyond(new.manifest.files, old.manifest.files)
    new_files = pa.array(sorted(files.keys() - covered(files, accepted).keys()), pa.string())
    if (is_new := pc.is_in(rows["file"], new_files).to_numpy() & ~is_shared).any():
        least = _least_fit(change, is_new.sum() <= _FEW * (~is_new).sum(), settings)
        yield from _new_labels(answered, is_new, rows["file"], least)


def _baseline(answered: Answered, commonest: int, names: list[str], is_balanced: bool) -> Check:
    """The model must beat answers that ignore the text; or on few rows, halve their shortfall.

    Balanced weights give up F1 for recall, so then only answers in random order need be beaten.
    """
    usual, (chance, error) = answered.always(commonest), answered.by_chance()
    if usual == 1:
        return skipped("baseline", f'every validation row has the label "{names[commonest]}"')
    f1, floor = answered.f1, chance if is_balanced else max(usual, chance)
    limit = floor + min(_ERRORS * error, (1 - floor) / 2)
    detail = (
        f'a mean F1 of {f1:.3f}, where always answering "{names[commonest]}" has {usual:.3f} and '
        f"its own answers in random order {chance:.3f}, on {len(answered):,} rows; the limit is "
        f"{limit:.3f}"
    )
    passed = f1 >= limit and f1 > floor + 1e-9
    return Check(name="baseline", passed=passed, value=f1, limit=limit, detail=detail)


def _same_kind(new: ClassifierManifest, old: ClassifierManifest) -> Iterator[Check]:
    """Programs read one label or a list of them, so the data alone must not change which."""
    if (multilabel := new.calibration.multilabel) != old.calibration.multilabel:
        kinds = "one label", "a list of labels"
        detail = (
            f"a text would get {kinds[multilabel]}, and no longer {kinds[not multilabel]}; say "
            "which is meant with classifier.multilabel"
        )
        yield Check(name="multilabel", passed=False, detail=detail)


def _f1(change: _Change | None, new: Answered, old: ClassifierManifest, allowed: float) -> Check:
    if change:
        after, before, error = change.after, change.before, change.error
        where = f"the same {change.rows:,} validation rows"
    else:  # as after a change of the tokenizer
        after, before, where = new.f1, old.validation["f1"], "the validation rows of each"
        error = float(np.hypot(new.error(), _error(before, old.split["validation"])))
    limit = before - max(allowed, _ERRORS * error)
    detail = (
        f"{after:.3f} after {before:.3f}, on {where}, where the limit is {limit:.3f} "
        f"(gate.max_score_drop is {allowed:g})"
    )
    return Check(name="f1", passed=after >= limit, value=after, limit=limit, detail=detail)


def _new_labels(
    answered: Answered, is_new: NDArray[np.bool_], names: pa.ChunkedArray, least: float | None
) -> Iterator[Check]:
    """Whether new rows get their labels more often than by chance. Small files are judged together.

    A label is expected to be found as often as in the known rows, so that a file is not blamed for
    holding hard classes. By chance it is found as often as it is given to any row.
    """
    known, new = answered.take(~is_new), answered.take(is_new)
    right, support, given = known.counts
    is_known = support > 0
    figures = {
        "labels": new.truth @ is_known.astype(np.int32),
        "right": new.right @ is_known.astype(np.int32),
        "usual": new.truth @ (right / np.maximum(support, 1)),
        "chance": new.truth @ (is_known * given / max(len(known), 1)),
    }
    table = pa.table({"file": names.filter(is_new), **figures}).filter(pc.field("labels") > 0)
    table = table.group_by("file").aggregate([(name, "sum") for name in figures])
    files = table.sort_by("file").to_pylist()
    groups = [[file] for file in files if file["labels_sum"] >= _FEWEST_ROWS]
    groups.append([file for file in files if file["labels_sum"] < _FEWEST_ROWS])
    for group in filter(None, groups):
        rows, *sums = (sum(file[f"{name}_sum"] for file in group) for name in figures)
        found, expected, by_chance = (value / rows for value in sums)
        name = group[0]["file"] + f" and {len(group) - 1:,} other file(s)" * (len(group) > 1)
        if rows < _FEWEST_ROWS or (gain := expected - by_chance) < _LEAST_GAIN or least is None:
            yield skipped("new_labels", f"too few of the rows of {name} are new, or comparable")
            continue
        fit, limit = (found - by_chance) / gain, least - _ERRORS / 2 * _error(found, rows) / gain
        detail = (
            f"the new labels of {name} fit by {fit:.2f}, where random labels have 0 and the others "
            f"1; the limit for {rows:,} labels is {limit:.2f} (see gate.min_new_text_fit)"
        )
        check = Check(name="new_labels", passed=fit >= limit, value=fit, limit=limit, detail=detail)
        yield from (
            check.model_copy(update={"file": f["file"]})
            for f in group[: 1 if check.passed else None]
        )


def _least_fit(change: _Change | None, are_few: bool, settings: GateSettings) -> float | None:
    """The limit follows from what the new rows have done to those that both versions have.

    Corrected mistakes are as hard to predict as random labels, so a few rows that do no harm have
    no limit. Rows that do harm beyond chance must fit twice as well.
    """
    if change is None:
        return settings.min_new_text_fit
    loss = change.before - change.after
    if loss <= change.error and are_few:
        return None
    return settings.min_new_text_fit * (2 if loss > _ERRORS * change.error else 1)


def _error(share: float, rows: int) -> float:
    return float(np.sqrt(share * (1 - share) / rows))
