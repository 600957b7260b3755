"""Judging each new or changed input before it is counted or trained on.

A bad one is set aside in quarantine, and what the corpus has of it stays. A night goes on with the
others; a command that a person runs stops.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from sparknlp_embed.config.section import Shapes
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.changes import Changes
from sparknlp_embed.corpus.messages import LISTED_FILES
from sparknlp_embed.errors import printable
from sparknlp_embed.evaluation.text_profile import SHOWN_PASSAGES, Measured, Profile, Profiler, Sums
from sparknlp_embed.release.gate import FEWEST_TOKENS, skipped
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
from sparknlp_embed.store.history import ERASED_REASON, VECTORS, ModelHistory, Quarantined, covered
from sparknlp_embed.store.manifests import FileRecord, RowCounts
from sparknlp_embed.store.pointers import changing_history
from sparknlp_embed.store.provenance import Files, files_beyond
from sparknlp_embed.store.version_records import Check, Repeated, VersionManifest
from sparknlp_embed.training.corpus_kinds import bounds_repeats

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
        accepted = run.store.version_inputs(baseline.version if baseline else None)
        fingerprints = {name: record.fingerprint for name, record in files.items()}
        new = {name: files[name] for name in files_beyond(fingerprints, accepted)}
        had = _tokens_before(changes, fingerprints)
        checks = list(self._text_checks(changes, parts, new, had)) if new else []
        if self._nightly:
            sizes = (
                (n, shrinking_check(files[n].rows.tokens, had[n], run.settings.gate)) for n in had
            )
            checks = [*(_about(check, name, name) for name, check in sizes), *checks]
        if baseline is None or not run.settings.gate.enabled:
            return []
        exempt = covered(fingerprints, run.store.history().of(VECTORS).accepted)
        checks = [check for check in checks if check.file not in exempt]
        self.checks = _closest(checks)
        failures = {check.file: check for check in reversed(checks) if check.passed is False}
        unfit = [
            Quarantined(
                file=name,
                fingerprint=fingerprint,
                reason=check.detail,
                by_name=check.name == "file_size",
            )
            for name, fingerprint in fingerprints.items()
            if (check := failures.get(name))
        ]
        if unfit and not self._nightly:
            raise set_aside_error(run.store, self.record(changes.setting_aside(unfit)))
        return unfit

    def _text_checks(
        self, changes: Changes, parts: list[Placed], new: dict[str, FileRecord], had: dict[str, int]
    ) -> Iterator[Check]:
        """Measure the `new` files. Without a baseline, that only finds what repeats."""
        profiler = self._profiler(new)
        pieces = self._measure(profiler, parts, new, had)
        if self._baseline and self._run.settings.gate.enabled:
            usual = self._usual(profiler, changes, parts, new)
            yield from self._checks(new, pieces, had, usual)
            if not usual.version:
                yield skipped("new_text", "the last version's words cannot be compared")

    def record(self, changes: Changes) -> dict[str, Quarantined]:
        """Put the files that this run has set aside in quarantine, and return all left out."""
        run, model = self._run, self._run.store.history().of(VECTORS)
        left_out = with_news_marked(changes, model, run.settings)
        found = [left_out[name] for name in sorted(changes.set_aside)]
        for entry in found[:LISTED_FILES]:
            log.warning(f"set aside: {entry.reason}")
        shown = [
            n for n, q in left_out.items() if n in changes.set_aside or q.judged_by is not None
        ]
        run.summary.set_aside = {name: left_out[name].reason for name in shown[:LISTED_FILES]}
        run.summary.files["set_aside"] = len(shown)
        renewed = {entry.key for entry in found}
        stays = [q for q in model.quarantine if q.key not in renewed]
        quarantine = [*(q for q in stays if q.is_readable or not self._nightly), *found]
        if quarantine != model.quarantine:
            with changing_history(run.store) as history:
                history.of(VECTORS).quarantine = quarantine
        return left_out

    def _profiler(self, new: Mapping[str, FileRecord]) -> Profiler:
        settings, baseline = self._run.settings, self._baseline
        corpus = baseline.corpus if baseline else None
        can_judge = corpus and corpus.text == settings.text and corpus.rows.tokens >= FEWEST_TOKENS
        folder = self._run.store.root / baseline.folder if baseline and can_judge else None
        rows = corpus.rows if corpus else RowCounts.total([record.rows for record in new.values()])
        return Profiler(folder, bounds_repeats(settings.training, settings.text, rows))

    def _measure(
        self,
        profiler: Profiler,
        parts: list[Placed],
        new: Mapping[str, FileRecord],
        had: Mapping[str, int],
    ) -> dict[str, Sums]:
        """The pieces of each new file. Some begin where a file that has grown may have."""
        jobs, left = (
            [],
            {n: np.array([had[n], new[n].rows.tokens - had[n]]) for n in new if n in had},
        )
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
        sessions = bool(self._baseline and self._baseline.corpus.rows.are_sessions)
        return Usual(Profile.of(np.vstack(pieces)) if tokens else ORDINARY, version, sessions)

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
            yield from (_about(check, what, name) for what, check in checks)
            if 0 < record.rows.tokens < REAL_SIZE and all(check.passed for _, check in checks):
                small.append(name)
        if len(small) > 1:
            together = Profile.of(np.vstack([pieces[name] for name in small]))
            what = f"with {len(small) - 1:,} other small file(s),"
            for check in text_checks(together, usual, settings):
                blamed = (n for n in small if shares_fault(check, Profile.of(pieces[n])))
                yield from (_about(check, f"{name}, {what}", name) for name in blamed)


def with_news_marked(
    changes: Changes, model: ModelHistory, settings: Settings
) -> dict[str, Quarantined]:
    """The files that a run leaves out. One that it could not read last night either is no news."""
    earlier = {(q.file, q.reason): q for q in model.quarantine if not q.is_readable}

    def marked(entry: Quarantined) -> Quarantined:
        old = earlier.get((entry.file, entry.reason)) or earlier.get((entry.file, ERASED_REASON))
        judged_by = old.judged_by if old else settings.shaping(Shapes.GATE)
        return (old or entry).model_copy(update={"judged_by": judged_by, "reason": entry.reason})

    found = (changes.quarantined[name] for name in changes.set_aside)
    return changes.quarantined | {entry.file: marked(entry) for entry in found}


def _tokens_before(changes: Changes, files: Files) -> dict[str, int]:
    """What each changed file had, unless that text has only moved to another name."""
    stored, present = changes.stored.files if changes.stored else {}, set(files.values())
    return {
        name: record.rows.tokens
        for name, record in stored.items()
        if name in files and name in changes.reusable
        if record.rows.tokens and record.fingerprint not in present
    }


def _stretches(name: str, pieces: Sums | None, had: int | None) -> Iterator[tuple[str, Sums]]:
    """A file, and those stretches of it in which noise must not hide behind the rest."""
    if pieces is None:
        return
    yield name, pieces
    ends = pieces[:, 0].cumsum()
    if had and ends[-1] > had:
        yield f"what was added to {name}", pieces[ends > had]
        yield f"the start of {name}", pieces[ends <= ends[-1] - had]
    count = min(int(ends[-1]) // _LEAST_STRETCH, _STRETCHES, len(pieces))
    if count > 1:
        yield from ((f"{_STRETCH} {name}", stretch) for stretch in np.array_split(pieces, count))


def _about(check: Check, what: str, file: str) -> Check:
    return check.model_copy(update={"detail": printable(f"{what} {check.detail}"), "file": file})


def _closest(checks: list[Check]) -> list[Check]:
    """Of each kind of check, the one that came nearest to its limit."""
    nearest = sorted(checks, key=lambda check: -abs((check.value or 0) - (check.limit or 0)))
    return list({check.name: check for check in nearest}.values())
