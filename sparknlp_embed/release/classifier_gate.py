"""The checks that a new classifier must pass.

A published classifier has been fitted to all its rows, so it cannot be tried on them again. Each
version therefore stores which validation rows it got right before that, and the next is compared
with it on the rows that both have. The split follows from the texts, so those are most of them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparknlp_embed.config.releases import GateSettings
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
    rows: pa.Table | None  # `key`, `label` and `right`; a new version's has `file` too


def classifier_checks(
    new: Validated, old: Validated | None, accepted: list[Quarantined], settings: GateSettings
) -> Iterator[Check]:
    """`old` is the current version, if there is one. A person has `accepted` some new files."""
    if not settings.enabled or new.rows is None:
        return
    yield _baseline(new.rows, new.manifest.majority_label)
    if old is None:
        return
    yield size_check(old.manifest.rows, new.manifest.rows, False, settings)
    rows = _beside(new.rows, old.rows)
    yield _accuracy(rows, new.manifest, old.manifest, settings.max_score_drop)
    files = files_beyond(new.manifest.files, old.manifest.files)
    new_files = pa.array(sorted(files.keys() - covered(files, accepted).keys()), pa.string())
    is_new = pc.and_(pc.is_in(rows["file"], new_files), rows["was_right"].is_null())
    if pc.any(is_new).as_py():
        yield from _new_labels(rows.filter(is_new), rows.filter(pc.invert(is_new)), settings)


def _baseline(rows: pa.Table, commonest: str) -> Check:
    """The model must beat that answer by McNemar's test; or on few rows, halve its errors."""
    right, usual = rows["right"].to_numpy(), pc.equal(rows["label"], commonest).to_numpy()
    if usual.all():
        return skipped("baseline", f'every validation row has the label "{commonest}"')
    margin = min(_ERRORS * _paired_error(right, usual), (1 - usual.mean()) / 2)
    accuracy, limit = float(right.mean()), float(usual.mean() + margin)
    detail = (
        f'an accuracy of {accuracy:.3f}, where always answering "{commonest}" has '
        f"{usual.mean():.3f} on {len(rows):,} rows; the limit is {limit:.3f}"
    )
    passed = accuracy >= limit and accuracy > usual.mean()
    return Check(name="baseline", passed=passed, value=accuracy, limit=limit, detail=detail)


def _beside(rows: pa.Table, earlier: pa.Table | None) -> pa.Table:
    """`rows`, with `was_right` from the `earlier` row that has the same text and label, or null."""
    if earlier is None:
        return rows.append_column("was_right", pa.nulls(len(rows), pa.bool_()))
    once = earlier.group_by(["key", "label"]).aggregate([("right", "all")])
    return rows.join(once.rename_columns({"right_all": "was_right"}), ["key", "label"])


def _accuracy(
    rows: pa.Table, new: ClassifierManifest, old: ClassifierManifest, allowed: float
) -> Check:
    shared = rows.filter(rows["was_right"].is_valid())
    if len(shared) >= _FEWEST_ROWS:
        right, was_right = shared["right"].to_numpy(), shared["was_right"].to_numpy()
        after, before = float(right.mean()), float(was_right.mean())
        error, where = _paired_error(right, was_right), f"the same {len(shared):,} validation rows"
    else:  # as after a change of the tokenizer
        after, before = new.validation["accuracy"], old.validation["accuracy"]
        errors = _error(after, new.split["validation"]), _error(before, old.split["validation"])
        error, where = float(np.hypot(*errors)), "the validation rows of each"
    limit = before - max(allowed, _ERRORS * error)
    detail = (
        f"{after:.3f} after {before:.3f}, on {where}, where the limit is {limit:.3f} "
        f"(gate.max_score_drop is {allowed:g})"
    )
    return Check(name="accuracy", passed=after >= limit, value=after, limit=limit, detail=detail)


def _new_labels(new: pa.Table, known: pa.Table, settings: GateSettings) -> Iterator[Check]:
    """Whether new rows are predicted better than by chance. Small files are judged together.

    A row is expected to be right as often as the known rows of its class are, so that a file is
    not blamed for holding hard classes. By chance it is right as often as its class is common.
    """
    classes = known.group_by("label").aggregate([("right", "mean"), ("right", "count")])
    chance = pc.divide(classes["right_count"], float(max(len(known), 1)))
    usual = pa.table({"label": classes["label"], "usual": classes["right_mean"], "chance": chance})
    least = _least_fit(len(new), known, settings)
    sums = [(column, "sum") for column in ("right", "usual", "chance")]
    files = new.join(usual, "label", join_type="inner").group_by("file")
    files = files.aggregate([*sums, ("right", "count")]).sort_by("file").to_pylist()
    groups = [[file] for file in files if file["right_count"] >= _FEWEST_ROWS]
    groups.append([file for file in files if file["right_count"] < _FEWEST_ROWS])
    for group in filter(None, groups):
        rows = sum(file["right_count"] for file in group)
        accuracy, expected, by_chance = (sum(f[f"{c}_sum"] for f in group) / rows for c, _ in sums)
        name = group[0]["file"] + f" and {len(group) - 1:,} other file(s)" * (len(group) > 1)
        if rows < _FEWEST_ROWS or (gain := expected - by_chance) < _LEAST_GAIN or least is None:
            yield skipped("new_labels", f"too few of the rows of {name} are new, or comparable")
            continue
        fit, limit = (
            (accuracy - by_chance) / gain,
            least - _ERRORS / 2 * _error(accuracy, rows) / gain,
        )
        detail = (
            f"the new labels of {name} fit by {fit:.2f}, where random labels have 0 and the others "
            f"1; the limit for {rows:,} rows is {limit:.2f} (see gate.min_new_text_fit)"
        )
        check = Check(name="new_labels", passed=fit >= limit, value=fit, limit=limit, detail=detail)
        yield from (
            check.model_copy(update={"file": f["file"]})
            for f in group[: 1 if check.passed else None]
        )


def _least_fit(new_rows: int, known: pa.Table, settings: GateSettings) -> float | None:
    """The limit follows from what the new rows have done to those that both versions have.

    Corrected mistakes are as hard to predict as random labels, so a few rows that do no harm have
    no limit. Rows that do harm beyond chance must fit twice as well.
    """
    shared = known.filter(known["was_right"].is_valid())
    if len(shared) < _FEWEST_ROWS:
        return settings.min_new_text_fit
    right, was_right = shared["right"].to_numpy(), shared["was_right"].to_numpy()
    change, error = float(right.mean() - was_right.mean()), _paired_error(right, was_right)
    if change >= -error and new_rows <= _FEW * len(known):
        return None
    return settings.min_new_text_fit * (2 if change < -_ERRORS * error else 1)


def _error(accuracy: float, rows: int) -> float:
    return float(np.sqrt(accuracy * (1 - accuracy) / rows))


def _paired_error(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> float:
    """The standard error of the difference between two accuracies on the same rows."""
    return float(np.sqrt(np.count_nonzero(first != second)) / len(first))
