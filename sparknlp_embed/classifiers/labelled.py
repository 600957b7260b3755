"""What a classifier's run starts from: its memory, its files and its tokenizer."""

import logging
import time
from collections.abc import Container, Iterable, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from sparknlp_embed.classifiers.examples import Examples, split_examples, stage_labelled
from sparknlp_embed.classifiers.revision import may_have_other_words
from sparknlp_embed.config.corpus import InputSettings, LabelledInput
from sparknlp_embed.config.section import Shapes
from sparknlp_embed.config.settings import Settings, select, shapes_of
from sparknlp_embed.corpus.erased import Erased
from sparknlp_embed.corpus.frames import describe_frame
from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.intake import is_one_block, take_in
from sparknlp_embed.corpus.messages import report_changes
from sparknlp_embed.corpus.preflight import check_text_column
from sparknlp_embed.corpus.sources import Sources, open_sources
from sparknlp_embed.corpus.staging import Batch
from sparknlp_embed.corpus.survey import Survey, nothing_left, survey
from sparknlp_embed.errors import DamagedError, InputError
from sparknlp_embed.runtime.inputs import DATAFRAME
from sparknlp_embed.runtime.run import Run
from sparknlp_embed.runtime.tasks import Tasks
from sparknlp_embed.store.classifiers import NETWORK
from sparknlp_embed.store.history import CLASSIFIER, VECTORS, Quarantined
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.manifests import SavedSettings
from sparknlp_embed.store.provenance import Fingerprint, MadeFrom
from sparknlp_embed.text.tokenizer import REVISION, Tokenizer
from sparknlp_embed.training.warm_start.pretrained import state_of
from sparknlp_embed.vectors.vectors import Vectors

log = logging.getLogger(__name__)

_OF_THE_CORPUS = Shapes.CORPUS | Shapes.SELECTION
_OF_A_CLASSIFIER = Shapes.READING | Shapes.LABELS | Shapes.WORDS | Shapes.CLASSIFIER | Shapes.GATE


def recall(name: str, store: Store) -> SavedSettings:
    """A classifier's own inputs and settings. A new one reads text as the store's corpus does."""
    corpus, model = store.saved().settings, store.history().of(CLASSIFIER + name)
    retention = corpus.get("retention", {})
    for number in model.trusted or model.in_state("held_back")[-1:]:
        with suppress(DamagedError):  # the run reports it, and trains anew
            saved = store.classifier(number).memory
            if versions := saved.settings.get("retention", {}).get("versions"):
                retention = retention | {"versions": max(versions, retention.get("versions", 0))}
            settings = saved.settings | {"retention": retention}
            return SavedSettings(inputs=saved.inputs, settings=settings)
    inherited = {section: corpus.get(section, {}) for section in ("input", "text", "classifier")}
    settings = select(inherited, lambda shapes: not shapes & _OF_THE_CORPUS)
    return SavedSettings(settings=settings | {"retention": retention})


def warn_of_idle_settings(given: Settings, models: Sequence[Settings]) -> None:
    """Name the settings that shape something, but none of these classifiers.

    They are no error, since one file of settings may serve all commands.
    """
    names = [f"{section}.{key}" for section, keys in given.chosen().items() for key in keys]
    idle = [
        name
        for name in names
        if shapes_of(name) and not any(shapes_of(name, m) & _OF_A_CLASSIFIER for m in models)
    ]
    if idle:
        log.warning(
            f"no effect on {', '.join(m.classifier.model for m in models)}: {', '.join(idle)}. "
            "docs/classifiers.md has the settings of each model."
        )


def check_frames(inputs: Iterable[str], frames: Container[str]) -> None:
    for name in inputs:
        if name.startswith(DATAFRAME) and name not in frames:
            raise InputError(
                f"a classifier's rows are not kept, so it needs {name} again. Pass it, or "
                "drop it with classify train --remove-input"
            )


@dataclass(frozen=True)
class Labelled:
    """A run's labelled input. Nothing is read until it is asked for."""

    run: Run
    name: str  # of the classifier
    given: Settings
    uses_vectors: bool
    retrying: int | None = None  # a held-back version whose files get another trial
    preferred: Set[str] = frozenset()  # if some of these inputs are there, the others wait

    @property
    def model(self) -> str:
        return CLASSIFIER + self.name

    @cached_property
    def inputs(self) -> Survey:
        """Its `quarantined` has only what this classifier has put there."""
        run, store, history = self.run, self.run.store, self.run.store.history()
        quarantine = [q for q in history.of(self.model).quarantine if q.version != self.retrying]
        stamps = store.stamps(self.model).files
        inputs = survey(self._open(), stamps, quarantine, run.cluster.checksums)
        distrusted = _quarantined_by_vectors(inputs, history.of(VECTORS).quarantine)
        usable = {name: file for name, file in inputs.usable.items() if name not in distrusted}
        if distrusted and not usable:
            raise nothing_left(store.root, distrusted)
        report_changes(run, {"quarantined": sorted(inputs.quarantined | distrusted)})
        return replace(
            inputs, usable={n: usable[n] for n in usable if n in self.preferred} or usable
        )

    def _open(self) -> Sources:
        request = self.run.request
        check_frames(request.inputs, request.frames)
        inputs = {
            name: LabelledInput.model_validate(dict(reading) | {"window_days": None})
            for name, reading in request.inputs.items()
        }
        cluster, masks = self.run.cluster, request.settings.text
        sources = open_sources(inputs, request.frames, cluster, request.store.root, masks=masks)
        check_text_column(sources, self.given.input)
        return sources

    @property
    def fingerprints(self) -> dict[str, Fingerprint]:
        return {name: source.fingerprint for name, source in self.inputs.usable.items()}

    @cached_property
    def vectors(self) -> Vectors | None:
        embeddings = self.run.settings.classifier.embeddings
        vectors = Vectors.load(embeddings) if embeddings and self.uses_vectors else None
        if vectors and vectors.statistics and (vectors.statistics.folder / NETWORK).exists():
            log.warning(
                f"{embeddings} was learned from labels. If those of these rows were among them, "
                "the validation scores are too high."
            )
        return vectors

    @cached_property
    def tokenizer(self) -> Tokenizer:
        """Vectors in a store have their own, and no other would find their words."""
        text = self.run.settings.text.model_copy(update={"phrases": False})
        if self.vectors is None:
            return Tokenizer(text)
        if not self.vectors.statistics:
            given = text.model_dump(exclude_unset=True)
            return Tokenizer(self.vectors.tokenizer.settings, **given).knowing(self.vectors.words)
        brought = self.vectors.text_tokenizer.replacing(revision=REVISION)
        for key, value in self.run.settings.text.model_dump(exclude_unset=True).items():
            is_binding = key in self.given.text.model_fields_set or key.startswith("mask")
            if is_binding and value != (theirs := getattr(brought.settings, key)):
                raise InputError(
                    f"text.{key} is {value}, but classifier.embeddings were made with {theirs}, "
                    "and bring their own tokenizer."
                )
        return brought

    @cached_property
    def tasks(self) -> Tasks:
        """On one machine, a few megabytes are done sooner than Spark's jobs have started."""
        cluster, files = self.run.cluster, list(self.inputs.usable.values())
        return Tasks(None if is_one_block(files) and cluster.is_one_machine else cluster.context)

    @cached_property
    def examples(self) -> Examples:
        inputs, run = self.inputs, self.run
        if not inputs.usable:
            raise nothing_left(run.store.root, inputs.quarantined)
        batch = Batch(
            1, run.staging, self.tokenizer, handle=stage_labelled, erased=Erased.read(run.store)
        )
        files = list(inputs.usable.values())
        context, start = self.tasks.context, time.perf_counter()
        staged = take_in(context, files, inputs.frames, batch)
        examples = split_examples(staged, run.settings, run.summary.command == "forget")
        run.count("read", time.perf_counter() - start)
        if rejected := examples.rows.rejected:
            reasons = ", ".join(f"{reason} ({rows:,})" for reason, rows in rejected.items())
            log.warning(f"some rows could not be read: {reasons}.")
        split = examples.split
        kind = "labels, of which a text may have several" if examples.multilabel else "classes"
        log.info(
            f"{len(examples.labels):,} {kind}: {split['training']:,} rows for training, and "
            f"{split['validation']:,} for validation."
        )
        return examples

    @cached_property
    def made_from(self) -> MadeFrom:
        """That of a version from an earlier release, if only new rules that miss it differ."""
        store, settings = self.run.store, self.run.settings
        vectors = state_of(settings.classifier.embeddings) if self.uses_vectors else None

        def under(revision: int) -> MadeFrom:
            made_from = MadeFrom.of(
                self.fingerprints, self.tokenizer.replacing(revision=revision), {}
            )
            return made_from.adding(settings.shaping(Shapes.CLASSIFIER), vectors)

        versions = store.history().of(self.model).versions
        today, earlier = under(REVISION), [under(revision) for revision in range(1, REVISION)]
        if all(entry.made_from != today for entry in versions.values()):
            for number, entry in versions.items():
                if entry.made_from in earlier and not self._has_other_words(number):
                    return entry.made_from
        return today

    def _has_other_words(self, version: int) -> bool:
        store = self.run.store
        if store.stamps(self.model).revision == REVISION:
            return False
        with suppress(DamagedError):
            before, text = store.classifier(version).rows, self.tokenizer.settings
            if not may_have_other_words(self.tasks, self.examples, before, text):
                return False
        log.warning(
            "this release makes other words of these rows, so the classifier is trained again."
        )
        return True


def _quarantined_by_vectors(
    inputs: Survey, quarantine: list[Quarantined]
) -> dict[str, Quarantined]:
    """The usable inputs that have the same content, although they are read in another way."""
    by_checksum = {entry.fingerprint.checksum: entry for entry in quarantine if not entry.by_name}
    checksums = {name: source.checksum for name, source in inputs.usable.items()}
    described: dict[str, list[InputFile]] = {}
    for entry in quarantine:
        # A table's unit is known by its chosen columns.
        if (unit := inputs.usable.get(entry.file)) and unit.table:
            reading = InputSettings(**entry.fingerprint.reading)
            if (key := f"{unit.table} {reading}") not in described:
                described[key] = describe_frame(inputs.frames[unit.table], unit.table, reading)
            checksums |= {
                each.name: each.checksum for each in described[key] if each.name == unit.name
            }
    return {name: by_checksum[sum_] for name, sum_ in checksums.items() if sum_ in by_checksum}
