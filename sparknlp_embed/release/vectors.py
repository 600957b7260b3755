"""Releasing vectors: decide, train, put the version before the gate, and record the result."""

import logging
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from importlib import import_module

import pyarrow.compute as pc

from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.changes import Changes, Night
from sparknlp_embed.corpus.finding_changes import find_changes
from sparknlp_embed.corpus.tables import Features
from sparknlp_embed.corpus.update import update_corpus
from sparknlp_embed.errors import DamagedError, HeldBackError, InputError
from sparknlp_embed.evaluation.drift import Comparison
from sparknlp_embed.evaluation.next_items import draw_questions
from sparknlp_embed.evaluation.report import write_report
from sparknlp_embed.evaluation.scores import scores_of
from sparknlp_embed.release.decide import Decision, Wanted
from sparknlp_embed.release.gate import Gate, Text, Version, finite_check
from sparknlp_embed.release.neighbours import add_neighbours, add_next_items, table_made_by
from sparknlp_embed.release.publishing import (
    held_back_error,
    record,
    report_decision,
)
from sparknlp_embed.release.repair import mend
from sparknlp_embed.release.screening import Screening
from sparknlp_embed.release.wanted import decide_vectors, find_baseline, wanted_vectors
from sparknlp_embed.runtime.resources import choose_resources
from sparknlp_embed.runtime.run import Run
from sparknlp_embed.store.artifacts import find_damage, require_whole
from sparknlp_embed.store.corpora import first_rejected
from sparknlp_embed.store.history import VECTORS, covered
from sparknlp_embed.store.layout import REPORT, Store, read_tokenizer
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import CorpusManifest
from sparknlp_embed.store.pointers import reserve_number
from sparknlp_embed.store.version_records import Check, VersionManifest
from sparknlp_embed.store.versions import (
    GATE_MATRIX,
    GATE_WORDS,
    NEXT_ITEMS,
    STATE,
    commit_version,
    read_words,
)
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.training.driver import Trained, check_method, train_model
from sparknlp_embed.training.methods import method_named
from sparknlp_embed.training.warm_start.pretrained import check_initial_vectors
from sparknlp_embed.training.warm_start.replay import known_and_new
from sparknlp_embed.vectors.loading import load_folder, load_for_the_gate
from sparknlp_embed.vectors.vectors import Vectors

log = logging.getLogger(__name__)

FEWEST_WORDS = 2  # in a vocabulary that vectors can be trained on

_EXAMPLES = 15  # of each kind, for the report


class Release:
    """The making of a version of the vectors in one run."""

    def __init__(self, run: Run, given: Settings, night: Night | None = None):
        """Refuses, before any long work, what would make training or the gate fail."""
        self._run, self._night, training = run, night, run.settings.training
        self._gate, self._method = Gate(run.settings.gate), method_named(training.method)
        check_method(training)
        table_made_by(run.settings)
        named = given.training.model_fields_set
        if not night or "initial_vectors" in named:
            check_initial_vectors(training)
        keras_module = self._method.worker if self._method.is_iterative else None
        self._resources = choose_resources(training, named, run.cluster, keras_module)
        self._text_checks: list[Check] = []
        self._is_whole = True  # the current version

    def take_in(self, changes: Changes) -> tuple[CorpusManifest, Changes]:
        """`update_corpus`, without the new files that are not fit to train on."""
        run, store = self._run, self._run.store
        self._is_whole = mend(store, VECTORS, store.history().of(VECTORS).current, run.staging)
        screening = Screening(run, find_baseline(store), bool(self._night))
        corpus, changes = update_corpus(run, changes, FEWEST_WORDS, screening)
        self._text_checks = screening.checks
        return corpus, replace(changes, quarantined=screening.record(changes))

    def update(self, corpus: CorpusManifest, changes: Changes) -> None:
        """Publish a version of `corpus` if one is due. One that fails the gate ends the run."""
        run, store = self._run, self._run.store
        wanted = self._wanted(corpus, changes)
        decision = decide_vectors(store, wanted, self._is_whole)
        report_decision(run, VECTORS, decision, changes.quarantined)
        if not decision.trains:
            return
        if self._night and decision.action == "from_scratch" and decision.version:
            log.warning(f"training from scratch, since {decision.reason}.")
        warm_from = store.version(decision.version) if decision.action == "warm_start" else None
        manifest = self._make(corpus, wanted, warm_from)
        if manifest.failures:
            self._drop_quarantined(corpus)
            raise held_back_error(run, VECTORS, manifest)
        log.info(f"Published version {manifest.version}, trained in {manifest.seconds:.1f} s.")

    def replace(self, corpus: CorpusManifest, changes: Changes) -> None:
        """Publish a version from scratch, whether or not one is due."""
        if (manifest := self._make(corpus, self._wanted(corpus, changes), None)).failures:
            raise held_back_error(self._run, VECTORS, manifest)

    def update_candidate(self, corpus: CorpusManifest, changes: Changes, name: str) -> None:
        """Train the candidate `name`, unless it is up to date. It is checked, but not published."""
        run, store, wanted = self._run, self._run.store, self._wanted(corpus, changes)
        for number, entry in store.history().of(VECTORS).versions.items():
            is_wanted = entry.name == name and entry.made_from.matches(wanted.made_from)
            if is_wanted and mend(store, VECTORS, number, run.staging):
                report_decision(run, VECTORS, Decision("nothing", "nothing is new", number))
                return
        manifest = self._make(corpus, wanted, None, name)
        for check in manifest.failures:
            log.warning(f"the candidate fails the gate's {check.name}: {check.detail}.")
        log.info(
            f"Kept {store.root}@{name} unpublished, as version {manifest.version}, trained in "
            f"{manifest.seconds:.1f} s."
        )

    def _wanted(self, corpus: CorpusManifest, changes: Changes) -> Wanted:
        return wanted_vectors(self._run.request, changes, self._night, corpus)

    def _make(
        self,
        corpus: CorpusManifest,
        wanted: Wanted,
        warm_from: VersionManifest | None,
        name: str | None = None,
    ) -> VersionManifest:
        """Train, judge, commit and record a version."""
        run, store = self._run, self._run.store
        current, baseline = _current_and_baseline(store)
        tables = Features(run, corpus)
        cells = tables.cells_to_train_on(shared=not name) if self._method.reads_cells else None
        anchor = current.manifest if current else None
        import_for_report = partial(import_module, "sklearn.manifold")
        trained = train_model(
            run, corpus, cells, self._resources, anchor, warm_from, import_for_report
        )
        run.count("train", trained.status.seconds - trained.status.subword_seconds)
        if trained.plan.buckets:
            run.count("subwords", trained.status.subword_seconds)
        if words := trained.status.untrained_words:
            log.warning(f"{words:,} word(s) were in no pair, and got zeros.")
        tokenizer = read_tokenizer(store.root / corpus.folder)
        manifest = self._describe(corpus, wanted, trained, warm_from)
        if not trained.status.non_finite_words:
            manifest = self._with_neighbours(manifest, corpus, trained, tokenizer)
        with run.timing("gate"):
            vectors = Vectors(*load_folder(trained.folder, tokenizer, GATE_WORDS))
            if not manifest.failures:
                scores = scores_of(vectors, self._gate.sets)
                manifest = manifest.model_copy(update={"scores": scores})
            if not manifest.failures and current:
                new = _for_the_gate(manifest, vectors, trained.folder)
                manifest = self._judge(new, current, baseline, corpus, trained.folder)
        with run.timing("report"):
            manifest = manifest.model_copy(update={"version": reserve_number(store)})
            write_report(trained.folder / REPORT, store.root.name, vectors, manifest)
        with run.timing("publish"):
            manifest = commit_version(store, trained.folder, manifest, wanted.files, tokenizer)
            if not name and not manifest.failures:
                run.request.remember()  # first, or a night after a crash would use the old settings
            record(run, VECTORS, manifest, wanted, name)
            trained.checkpoints.delete()
        run.summary.drift = manifest.drift
        return manifest

    def _with_neighbours(
        self,
        manifest: VersionManifest,
        corpus: CorpusManifest,
        trained: Trained,
        tokenizer: Tokenizer,
    ) -> VersionManifest:
        """Add the next items and the table of neighbours, where they are due, to the model."""
        run, settings, next_items, table = self._run, self._run.settings.neighbours, None, None
        if trained.plan.sessions:
            with run.timing("next_items"):
                next_items = add_next_items(run, corpus, trained, manifest.warm_start)
        if settings.top:
            with run.timing("neighbours"):
                table = add_neighbours(
                    settings, run.cluster, trained.folder, tokenizer, next_items, run.staging
                )
        return manifest.model_copy(update={"next_items": next_items, "neighbours": table})

    def _describe(
        self,
        corpus: CorpusManifest,
        wanted: Wanted,
        trained: Trained,
        warm_from: VersionManifest | None,
    ) -> VersionManifest:
        """The manifest of a trained model, which has no number yet."""
        settings, status = self._run.settings, trained.status
        return VersionManifest(
            version=0,
            made_from=wanted.made_from.adding({}, trained.initial_vectors),
            corpus=corpus.summary,
            training=settings.for_corpus(corpus.summary.rows.are_sessions).training,
            settings=settings.chosen(),
            inputs=self._run.request.inputs,
            warm_start=warm_from.version if warm_from else None,
            held_out=trained.plan.hold_out and not trained.plan.sessions,
            learning_rate=trained.plan.learning_rate,
            losses=list(status.losses),
            seconds=status.seconds - status.subword_seconds,
            buckets=trained.plan.buckets,
            subword_seconds=status.subword_seconds,
            usage=status.usage,
            rejected=first_rejected(self._run.store, corpus, _EXAMPLES),
            set_aside=self._run.summary.set_aside,
            repeated=self._run.summary.repeated,
            checks=[finite_check(status.non_finite_words), *self._text_checks],
        )

    def _judge(
        self,
        new: Version,
        current: Version,
        baseline: Version | None,
        corpus: CorpusManifest,
        folder: Location,
    ) -> VersionManifest:
        """The new version's manifest, with the gate's checks and what has changed."""
        store, comparison = self._run.store, Comparison(current.vectors, new.vectors)
        drift = comparison.drift(current.manifest.version)
        accepted = store.version_inputs(baseline.manifest.version if baseline else None)
        questions = draw_questions(store.root, corpus.parts if new.predictor else [])
        text = Text(store.root, *known_and_new(corpus, accepted), questions)
        checks = self._gate.checks(new, current, baseline, drift, text)
        entries = store.history().of(VECTORS).versions
        pinned = filter(None, (_load(store, n) for n, entry in entries.items() if entry.pinned))
        self._run.summary.drift_from_pinned = [
            Comparison(old.vectors, new.vectors).drift(old.manifest.version) for old in pinned
        ]
        words, old_words = map(read_words, (folder, store.root / current.manifest.folder))
        new_words = words.filter(pc.invert(pc.is_in(words, old_words)))
        findings = {
            "checks": [*new.manifest.checks, *checks],
            "drift": drift,
            "moved_most": comparison.moved_most(_EXAMPLES),
            "new_words": new_words[:_EXAMPLES].to_pylist(),
        }
        return new.manifest.model_copy(update=findings)

    def _drop_quarantined(self, corpus: CorpusManifest) -> None:
        """Take the files that have just been blamed out of the counts again."""
        run, files = self._run, self._run.summary.files
        if not covered(corpus.fingerprints, run.store.history().of(VECTORS).quarantine):
            return
        # If nothing usable is left, they stay until there is.
        with suppress(HeldBackError, InputError):
            night = Night(full=False) if self._night else None  # so that only those files are read
            changes = find_changes(run.request, run.cluster, night)
            corpus, _ = update_corpus(run, changes, FEWEST_WORDS)
            run.summary.files = files | {"quarantined": run.summary.files["quarantined"]}
            tables = Features(run, corpus)
            if run.summary.command == "run":
                tables.update_all()
            elif self._method.reads_cells:
                tables.update_cooccurrence()


def _current_and_baseline(store: Store) -> tuple[Version | None, Version | None]:
    """The first trusted version that can be read, and the first such of the `baselines`."""
    model, load = store.history().of(VECTORS), cache(partial(_load, store))
    current = next(filter(None, map(load, model.trusted)), None)
    return current, next(filter(None, map(load, model.baselines)), None)


def _load(store: Store, number: int) -> Version | None:
    """None if what the gate reads of it is damaged."""
    try:
        store.version_inputs(number)
        manifest = store.version(number)
        vectors = Vectors.load(f"{store.root}@{number}", GATE_WORDS)
        require_whole(store, manifest, "", only=[GATE_MATRIX])
        version = _for_the_gate(manifest, vectors, store.root / manifest.folder)
    except DamagedError:
        return None
    if version.predictor and find_damage(store, manifest, only=[STATE, NEXT_ITEMS]):
        return replace(version, predictor=None)
    return version


def _for_the_gate(manifest: VersionManifest, vectors: Vectors, folder: Location) -> Version:
    predictor = folder if manifest.next_items and manifest.next_items.questions else None
    return Version(manifest, vectors, Vectors(*load_for_the_gate(folder)), predictor)
