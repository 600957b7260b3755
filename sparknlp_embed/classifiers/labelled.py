"""What a classifier's run starts from: its memory, its files and its tokenizer."""

import hashlib
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sparknlp_embed.classifiers.examples import Examples, split_examples, stage_labelled
from sparknlp_embed.config.classifier import LAUNCH, ClassifierSettings
from sparknlp_embed.config.corpus import LabelledInput
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.intake import take_in
from sparknlp_embed.corpus.preflight import check_readable
from sparknlp_embed.corpus.sources import Sources, open_sources
from sparknlp_embed.corpus.staging import Batch
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.inputs import DATAFRAME
from sparknlp_embed.runtime.run import Run
from sparknlp_embed.store.classifiers import NETWORK, current_classifier
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.manifests import Fingerprint, SavedSettings
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.training.warm_start.pretrained import state_of
from sparknlp_embed.vectors.vectors import Vectors

log = logging.getLogger(__name__)

_OF_THE_CORPUS = ("input.deduplicate", "input.window_days", "text.phrase")


def recall(name: str, store: Store) -> SavedSettings:
    """A classifier's own inputs and settings. A new one reads text as the store's corpus does."""
    corpus, current = store.memory().settings, current_classifier(store, name)
    retention = corpus.get("retention", {})
    if current:
        if own := current.memory.settings.get("retention", {}).get("versions"):
            retention = retention | {"versions": max(own, retention.get("versions", 0))}
        settings = current.memory.settings | {"retention": retention}
        return SavedSettings(inputs=current.memory.inputs, settings=settings)
    settings = {
        section: {
            k: v for k, v in values.items() if not f"{section}.{k}".startswith(_OF_THE_CORPUS)
        }
        for section, values in corpus.items()
        if section in ("input", "text", "classifier")
    }
    return SavedSettings(settings=settings | {"retention": retention})


def warn_of_idle_settings(given: Settings, models: Sequence[ClassifierSettings]) -> None:
    """One file of settings may serve all commands, so those of others are no error."""
    used = {f"classifier.{key}" for model in models for key in model.in_effect()}
    launches = any(model.is_neural for model in models)
    used |= {"training.seed", *(f"training.{key}" for key in LAUNCH if launches)}
    names = [f"{section}.{key}" for section, keys in given.chosen().items() for key in keys]
    free = ("input.", "text.", "retention.")
    idle = [
        n for n in names if n.startswith(_OF_THE_CORPUS) or not (n in used or n.startswith(free))
    ]
    if idle:
        log.warning(
            f"no effect on {', '.join(model.model for model in models)}: {', '.join(idle)}. "
            "docs/classifiers.md has the settings of each model."
        )


@dataclass(frozen=True)
class Labelled:
    """A run's labelled input. Nothing is read until it is asked for."""

    run: Run
    given: Settings
    uses_vectors: bool

    @cached_property
    def sources(self) -> Sources:
        request = self.run.request
        for name in request.inputs:
            if name.startswith(DATAFRAME) and name not in request.frames:
                raise InputError(
                    f"a classifier's rows are not kept, so it needs {name} again. Pass it, or "
                    "drop it with --remove-input"
                )
        inputs = {name: LabelledInput(**dict(own)) for name, own in request.inputs.items()}
        sources = open_sources(inputs, request.frames, self.run.cluster, request.store.root)
        check_readable(sources.files)
        return sources

    @property
    def fingerprints(self) -> dict[str, Fingerprint]:
        return {s.location.uri: s.fingerprint for s in (*self.sources.files, *self.sources.tables)}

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
        own = self.vectors.tokenizer
        if not self.vectors.statistics:
            return Tokenizer(own.settings, **text.model_dump(exclude_unset=True))
        for key, value in self.run.settings.text.model_dump(exclude_unset=True).items():
            is_binding = key in self.given.text.model_fields_set or key.startswith("mask")
            if is_binding and value != (theirs := getattr(own.settings, key)):
                raise InputError(
                    f"text.{key} is {value}, but classifier.embeddings were made with {theirs}, "
                    "and bring their own tokenizer."
                )
        return own

    @cached_property
    def examples(self) -> Examples:
        sources, run = self.sources, self.run
        batch = Batch(1, run.staging, self.tokenizer, handle=stage_labelled)
        files = [*sources.files, *sources.tables]
        context, start = run.cluster.context, time.perf_counter()
        examples = split_examples(take_in(context, files, sources.frames, batch), run.settings)
        run.count("read", time.perf_counter() - start)
        if rejected := examples.rows.rejected:
            reasons = ", ".join(f"{reason} ({rows:,})" for reason, rows in rejected.items())
            log.warning(f"some rows could not be read: {reasons}.")
        split = examples.split
        log.info(
            f"{len(examples.labels):,} classes: {split['training']:,} rows for training, and "
            f"{split['validation']:,} for validation."
        )
        return examples

    def shaping(self) -> dict[str, Any]:
        """With the files, all that a classifier follows from."""
        settings = self.run.settings
        classifier, launch = settings.classifier, {"workers", "device"}
        return {
            "classifier": classifier.model_dump(mode="json", include=classifier.in_effect()),
            "training": settings.training.model_dump(
                include={"seed", *(launch if classifier.is_neural else ())}
            ),
            "tokenizer": hashlib.sha256(self.tokenizer.to_json().encode()).hexdigest(),
            "embeddings": state_of(classifier.embeddings) if self.uses_vectors else None,
        }
