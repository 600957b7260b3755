"""Making a version: train it, put it before the gate, and publish it or hold it back."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import pyarrow.compute as pc

from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.tables import Features
from sparknlp_embed.errors import InputError
from sparknlp_embed.evaluation.drift import Comparison
from sparknlp_embed.evaluation.report import write_report
from sparknlp_embed.evaluation.scores import scores_of
from sparknlp_embed.release.decide import (
    blames_files,
    held_back_error,
    is_judged_as,
    last_held_back,
    trains_as,
)
from sparknlp_embed.release.gate import (
    GATE_WORDS,
    Candidate,
    Gate,
    Text,
    finite_check,
)
from sparknlp_embed.runtime.resources import choose_resources
from sparknlp_embed.runtime.run import Run
from sparknlp_embed.store import history as histories
from sparknlp_embed.store.corpora import first_rejected
from sparknlp_embed.store.layout import REPORT, Store, check_name, read_tokenizer
from sparknlp_embed.store.manifests import CorpusManifest
from sparknlp_embed.store.version_records import VersionManifest
from sparknlp_embed.store.versions import place_version, read_words
from sparknlp_embed.training.driver import Trained, train_model
from sparknlp_embed.training.warm_start.pretrained import check_initial_vectors, state_of
from sparknlp_embed.training.warm_start.replay import known_and_new
from sparknlp_embed.vectors.loading import load_model
from sparknlp_embed.vectors.vectors import Vectors

log = logging.getLogger(__name__)

FEWEST_WORDS = 2  # in a vocabulary that vectors can be trained on

_EXAMPLES = 15  # of each kind, for the report


class Release:
    def __init__(self, run: Run, given: Settings):
        """Refuses, before any long work, what would make training or the gate fail."""
        self._run, training = run, run.settings.training
        self._gate = Gate(run.settings.gate)
        if run.summary.command != "nightly" or "initial_vectors" in given.training.model_fields_set:
            check_initial_vectors(training)
        self._resources = choose_resources(training, given.training.model_fields_set, run.cluster)

    def update(self, corpus: CorpusManifest, name: str | None) -> None:
        """Train from scratch, unless there is a version of this corpus and these settings."""
        run, store = self._run, self._run.store
        initial = state_of(run.settings.training.initial_vectors)

        def is_the_same(version: VersionManifest) -> bool:
            made_from = version.corpus.content, version.initial_vectors
            return made_from == (corpus.summary.content, initial) and trains_as(
                run.settings, version
            )

        named = [n for n, entry in store.history().versions.items() if name and entry.name == name]
        earlier = next(map(store.version, named), None) if name else store.current_version()
        if earlier and is_the_same(earlier):
            log.info(f"Version {earlier.version} is up to date.")
            run.summary.outcome = "unchanged"
            return
        held = None if name else last_held_back(store)
        if held and is_the_same(held) and is_judged_as(run.settings, held):
            raise held_back_error(run, held)
        self.make(corpus, name=name)

    def make(
        self,
        corpus: CorpusManifest,
        warm_from: VersionManifest | None = None,
        name: str | None = None,
        quarantining: bool = False,
    ) -> None:
        run, store = self._run, self._run.store
        current = store.current_version()
        with ThreadPoolExecutor(1) as idle:  # the driver, while the worker imports TensorFlow
            idle.submit(import_module, "sklearn.manifold")  # for the report
            reads_cells = run.settings.training.reads_cells
            cells = Features(run, corpus).update_cooccurrence() if reads_cells else None
            trained = train_model(run, corpus, cells, self._resources, current, warm_from)
        run.count("train", trained.status.seconds)
        start = time.perf_counter()
        tokenizer = read_tokenizer(store.corpus_folder(corpus.summary.number))
        vectors = load_model(trained.folder, tokenizer, GATE_WORDS)
        manifest = self._judge(corpus, trained, vectors, current)
        run.count("gate", time.perf_counter() - start)
        start = time.perf_counter()
        manifest = manifest.model_copy(update={"version": histories.reserve_number(store)})
        write_report(trained.folder / REPORT, store.root.name, vectors, manifest)
        run.count("report", time.perf_counter() - start)
        start = time.perf_counter()
        place_version(store, trained.folder, manifest, corpus.fingerprints, tokenizer)
        self._commit(manifest, corpus.fingerprints, name, quarantining)
        trained.checkpoints.delete()
        run.count("publish", time.perf_counter() - start)
        if words := trained.status.untrained_words:
            log.warning(f"{words:,} word(s) were in no pair, and got zeros.")
        done = f"version {manifest.version}, trained in {manifest.seconds:.1f} s."
        if name:
            for check in manifest.failures:
                log.warning(f"the candidate fails the gate's {check.name}: {check.detail}.")
            log.info(f"Kept {store.root}@{name} unpublished, as {done}")
        elif manifest.failures:
            raise held_back_error(run, manifest)
        else:
            run.summary.outcome = "published"
            log.info(f"Published {done}")

    def _judge(
        self,
        corpus: CorpusManifest,
        trained: Trained,
        vectors: Vectors,
        current: VersionManifest | None,
    ) -> VersionManifest:
        """The version's manifest, with the gate's findings, but with no number yet."""
        run, store, status = self._run, self._run.store, trained.status
        manifest = VersionManifest(
            version=0,
            corpus=corpus.summary,
            training=run.settings.training,
            cooccurrence=run.settings.counting,
            settings=run.settings.chosen(),
            initial_vectors=trained.initial_vectors,
            warm_start=trained.warm_start,
            held_out=trained.plan.hold_out,
            learning_rate=trained.plan.learning_rate,
            losses=list(status.losses),
            seconds=status.seconds,
            usage=status.usage,
            rejected=first_rejected(store, corpus, _EXAMPLES),
            checks=[finite_check(status.non_finite_words)],
        )
        if manifest.failures:
            return manifest
        manifest = manifest.model_copy(update={"scores": scores_of(vectors, self._gate.sets)})
        if not current:
            return manifest
        old, new = contender(store, current.version), Candidate(manifest, vectors)
        comparison = Comparison(old.vectors, vectors)
        drift = comparison.drift(current.version)
        text = Text(store.root, *known_and_new(corpus, store.version_inputs(current.version)))
        checks = [*manifest.checks, *self._gate.checks(old, new, drift, text)]
        pinned = [number for number, entry in store.history().versions.items() if entry.pinned]
        run.summary.drift_from_pinned = [
            Comparison(contender(store, number).vectors, vectors).drift(number) for number in pinned
        ]
        for check in checks:
            if check.passed is None:
                log.warning(f"the gate cannot check {check.name}: {check.detail}.")
        words, old_words = map(read_words, (trained.folder, store.version_folder(current.version)))
        new_words = words.filter(pc.invert(pc.is_in(words, old_words)))
        findings = {
            "checks": checks,
            "drift": drift,
            "moved_most": comparison.moved_most(_EXAMPLES),
            "new_words": new_words[:_EXAMPLES].to_pylist(),
        }
        return manifest.model_copy(update=findings)

    def _commit(
        self,
        manifest: VersionManifest,
        files: histories.Files,
        name: str | None,
        quarantining: bool,
    ) -> None:
        run, store, number = self._run, self._run.store, manifest.version
        is_published = not name and not manifest.failures
        if is_published:  # first, or a night after a crash would use the old settings
            run.request.remember()
        with histories.changing_history(store) as history:
            histories.add_version(history, number, "candidate" if name else "held_back", name)
            if is_published:
                histories.make_current(history, number, files)
            elif quarantining and history.current and blames_files(manifest):
                new = histories.files_beyond(files, store.version_inputs(history.current))
                histories.quarantine(history, number, new)
            histories.retire_old(history, run.settings.retention)
        run.summary.new_version = number
        run.summary.checks, run.summary.drift = manifest.checks, manifest.drift


def contender(store: Store, version: int) -> Candidate:
    return Candidate(store.version(version), Vectors.load(f"{store.root}@{version}", GATE_WORDS))


def check_candidate(run: Run, name: str) -> None:
    """A candidate is made from the shared tables, and leaves them alone."""
    check_name(name)
    if not run.store.corpus_pointer.exists():
        return
    before, now = Settings().over(run.store.memory().settings).flat(), run.settings.flat()
    shared = ("text.", "vocabulary.", "cooccurrence.", "input.deduplicate")
    for setting in (s for s in now if s.startswith(shared) and now[s] != before[s]):
        raise InputError(
            f"{setting} shapes the tables that all versions share, so --name cannot change it.\n"
            "Try it in another store."
        )
