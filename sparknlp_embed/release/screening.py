"""Judging each new or changed input before it is counted or trained on.

A bad one is set aside in quarantine, and what the corpus has of it stays. A night goes on with the
others; a command that a person runs stops.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from sparknlp_embed.config.section import Shapes
from sparknlp_embed.corpus.changes import Changes
from sparknlp_embed.corpus.messages import LISTED_FILES
from sparknlp_embed.evaluation.text_profile import SHOWN_PASSAGES, Measured, Profile, Profiler, Sums
from sparknlp_embed.release.gate import FEWEST_TOKENS, GATE_WORDS, skipped
from sparknlp_embed.release.publishing import set_aside_error
from sparknlp_embed.release.text_checks import (
    ORDINARY,
    REAL_SIZE,
    Usual,
    shares_fault,
    shrinking_check,
    text_checks,
)
from sparknlp_embed.runtime.run import Run
from sparknlp_embed.runtime.shuffle import task_count
from sparknlp_embed.store.corpora import Placed
from sparknlp_embed.store.history import VECTORS, Quarantined
from sparknlp_embed.store.manifests import FileRecord, RowCounts
from sparknlp_embed.store.pointers import changing_history
from sparknlp_embed.store.version_records import Check, Repeated, VersionManifest
from sparknlp_embed.training.driver import bounds_repeats

log = logging.getLogger(__name__)

_USUAL_TOKENS, _USUAL_PARTS = 200_000, 8  # of the corpus's own text that are enough to measure
_DRIVER_PARTS = 4  # more are measured by tasks
_STRETCHES, _LEAST_STRETCH = 3, 6000  # of a long file, which are judged apart; and their tokens
_STRETCH = "a stretch of"


class Screening:
    """The `Screen` of one run. It keeps the `checks` of the text that has passed."""

    def __init__(self, run: Run, baseline: VersionManifest | None, nightly: bool):
        self._run, self._baseline, self._nightly = run, baseline, nightly
        self._repeated: dict[tuple[str, str], Repeated] = {}
        self.checks: list[Check] = []

    def __call__(
        self, changes: Changes, parts: list[Placed], files: dict[str, FileRecord]
    ) -> list[Quarantined]:
        """The files to set aside. After some are, it is called again for the others."""
        run, baseline, self.checks = self._run, self._baseline, []
        if baseline is None and not self._nightly:
            return []
        known = set(run.store.version_inputs(baseline.version if baseline else None).values())
        new = {name: record for name, record in files.items() if record.fingerprint not in known}
        if not new:
            return []
        before = changes.stored.files if changes.stored and changes.reusable else {}
        had = {name: before[name].rows.tokens for name in new if name in before}
        had = {name: had[name] for name in had if before[name].fingerprint in known and had[name]}
        profiler = self._profiler(RowCounts.total([record.rows for record in files.values()]))
        pieces = self._measure(profiler, parts, new, had)
        if baseline is None or not run.settings.gate.enabled:
            return []
        accepted = run.store.history().of(VECTORS).accepted
        judged = {name: new[name] for name in new if new[name].fingerprint not in accepted}
        usual = self._usual(profiler, changes, parts, new)
        checks = list(self._checks(judged, pieces, had, usual))
        self.checks = _closest(checks)
        if not usual.version:
            self.checks.append(skipped("new_text", "the last version's words cannot be compared"))
        failures = {check.file: check for check in reversed(checks) if not check.passed}
        unfit = [
            Quarantined(file=name, fingerprint=new[name].fingerprint, reason=failures[name].detail)
            for name in new
            if name in failures
        ]
        if unfit and not self._nightly:
            raise set_aside_error(run.store, self.record(changes.setting_aside(unfit)))
        return unfit

    def record(self, changes: Changes) -> dict[str, Quarantined]:
        """Put the files that this run has set aside in quarantine, and return all left out."""
        run, model = self._run, self._run.store.history().of(VECTORS)
        earlier = {entry.file: entry for entry in model.quarantine if not entry.is_readable}
        entries, gate = {}, run.settings.shaping(Shapes.GATE)
        for name in sorted(changes.set_aside):
            entry = changes.quarantined[name]
            is_old = name in earlier and earlier[name].reason == entry.reason
            entries[name] = (
                earlier[name] if is_old else entry.model_copy(update={"judged_by": gate})
            )
            if len(entries) <= LISTED_FILES:
                run.summary.set_aside[name] = entry.reason
                log.warning(f"set aside: {entry.reason}")
        renewed = {entry.fingerprint for entry in entries.values()}
        stays = [q for q in model.quarantine if q.fingerprint not in renewed]
        quarantine = [*(q for q in stays if q.is_readable or not self._nightly), *entries.values()]
        if quarantine != model.quarantine:
            with changing_history(run.store) as history:
                history.of(VECTORS).quarantine = quarantine
        return changes.quarantined | entries

    def _profiler(self, rows: RowCounts) -> Profiler:
        settings, baseline = self._run.settings, self._baseline
        corpus = baseline.corpus if baseline else None
        can_judge = corpus and corpus.text == settings.text and corpus.rows.tokens >= FEWEST_TOKENS
        folder = self._run.store.root / baseline.folder if baseline and can_judge else None
        return Profiler(folder, GATE_WORDS, bounds_repeats(settings.training, settings.text, rows))

    def _measure(
        self,
        profiler: Profiler,
        parts: list[Placed],
        new: Mapping[str, FileRecord],
        had: Mapping[str, int],
    ) -> dict[str, Sums]:
        """The pieces of each new file. One begins where the file used to end."""
        jobs, left = [], dict(had)
        for root, part in sorted(parts, key=lambda placed: placed[1].name):
            if not new.keys().isdisjoint(part.files):
                cuts = {name: left[name] for name in part.files if name in left}
                jobs.append((root, part.name, cuts))
                left |= {name: cut - sum(part.row_group_tokens) for name, cut in cuts.items()}
        if len(jobs) <= _DRIVER_PARTS:
            measured = [profiler.measure(*job) for job in jobs]
        else:
            context = self._run.cluster.context
            tasks = context.parallelize(jobs, task_count(context, len(jobs)))
            measured = tasks.map(lambda job: profiler.measure(*job)).collect()
        self._report_repeats(measured, new)
        pieces = defaultdict(list)
        for name, sums in (pair for part in measured for pair in part.pieces.items()):
            pieces[name].append(sums)
        return {name: np.vstack(pieces[name]) for name in new if name in pieces}

    def _report_repeats(self, measured: Sequence[Measured], new: Mapping[str, FileRecord]) -> None:
        """Those of a file that is then set aside stay in the summary."""
        copies: Counter[tuple[str, str]] = Counter()
        for passage in (passage for part in measured for passage in part.repeated):
            copies[passage.text, passage.file] += passage.copies if passage.file in new else 0
        for (text, file), count in (+copies).items():
            self._repeated[text, file] = Repeated(text=text, copies=count, file=file)
        most = sorted(self._repeated.values(), key=lambda found: -found.copies * len(found.text))
        self._run.summary.repeated = most[:SHOWN_PASSAGES]

    def _usual(
        self,
        profiler: Profiler,
        changes: Changes,
        parts: list[Placed],
        new: Mapping[str, FileRecord],
    ) -> Usual:
        """The profile of some text that the baseline was trained on."""
        stored, root = changes.stored, self._run.store.root
        known = [(place, part) for place, part in parts if new.keys().isdisjoint(part.files)]
        if not known and stored:  # every file has changed, and what they held is still there
            known = [(root, part) for part in stored.parts if changes.reusable >= {*part.files}]
        known.sort(key=lambda placed: -sum(placed[1].row_group_tokens))
        pieces: list[Sums] = []
        tokens = 0
        for place, part in known[:_USUAL_PARTS]:
            if tokens < _USUAL_TOKENS:
                pieces += profiler.measure(place, part.name, {}).pieces.values()
                tokens += sum(part.row_group_tokens)
        version = self._baseline.version if self._baseline and profiler.folder else None
        return Usual(Profile.of(np.vstack(pieces)) if tokens else ORDINARY, version)

    def _checks(
        self,
        files: Mapping[str, FileRecord],
        pieces: Mapping[str, Sums],
        had: Mapping[str, int],
        usual: Usual,
    ) -> Iterator[Check]:
        """The checks of each file; and of the small ones that pass, together."""
        settings, small = self._run.settings.gate, []
        for name, record in files.items():
            checks = [
                (what, check)
                for what, sums in _stretches(name, pieces.get(name), had.get(name))
                for check in text_checks(Profile.of(sums), usual, settings)
                if check.name != "repetition" or not what.startswith(_STRETCH)  # training bounds it
            ]
            if name in had and self._nightly:
                checks.insert(0, (name, shrinking_check(record.rows.tokens, had[name], settings)))
            yield from (_about(check, what, name) for what, check in checks)
            if 0 < record.rows.tokens < REAL_SIZE and all(check.passed for _, check in checks):
                small.append(name)
        if len(small) > 1:
            together = Profile.of(np.vstack([pieces[name] for name in small]))
            what = f"with {len(small) - 1:,} other small file(s),"
            for check in text_checks(together, usual, settings):
                blamed = (n for n in small if shares_fault(check, Profile.of(pieces[n])))
                yield from (_about(check, f"{name}, {what}", name) for name in blamed)


def _stretches(name: str, pieces: Sums | None, had: int | None) -> Iterator[tuple[str, Sums]]:
    """A file, and those stretches of it in which noise must not hide behind the rest."""
    if pieces is None:
        return
    yield name, pieces
    ends = pieces[:, 0].cumsum()
    if had and ends[-1] > had:
        yield f"what was added to {name}", pieces[ends > had]
    count = min(int(ends[-1]) // _LEAST_STRETCH, _STRETCHES, len(pieces))
    if count > 1:
        yield from ((f"{_STRETCH} {name}", stretch) for stretch in np.array_split(pieces, count))


def _about(check: Check, what: str, file: str) -> Check:
    return check.model_copy(update={"detail": f"{what} {check.detail}", "file": file})


def _closest(checks: list[Check]) -> list[Check]:
    """Of each kind of check, the one that came nearest to its limit."""
    nearest = sorted(checks, key=lambda check: -abs((check.value or 0) - (check.limit or 0)))
    return list({check.name: check for check in nearest}.values())
