"""Making the corpus, its tables and the current models again, without what is being erased."""

import logging
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparknlp_embed.classifiers.labelled import Labelled, recall
from sparknlp_embed.classifiers.training import fit_classifier
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.changes import Changes
from sparknlp_embed.corpus.erased import Erased
from sparknlp_embed.corpus.survey import Survey
from sparknlp_embed.corpus.tables import Features
from sparknlp_embed.corpus.update import update_corpus
from sparknlp_embed.errors import DamagedError, HeldBackError
from sparknlp_embed.release.classifiers import release_classifier
from sparknlp_embed.release.forget.searching import Frames, corpus_tokenizer, is_in_store
from sparknlp_embed.release.vectors import Release
from sparknlp_embed.runtime.request import Request
from sparknlp_embed.runtime.run import Run
from sparknlp_embed.runtime.spark import Cluster
from sparknlp_embed.runtime.tasks import Tasks
from sparknlp_embed.store.artifacts import require_whole
from sparknlp_embed.store.erasures import Masks
from sparknlp_embed.store.history import CLASSIFIER, VECTORS, covered
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import CorpusManifest, SavedSettings
from sparknlp_embed.store.parts import read_documents
from sparknlp_embed.store.runs import RunSummary
from sparknlp_embed.text.tokenizer import Tokenizer

log = logging.getLogger(__name__)


class Replacer:
    """It uses the stored corpus, and takes in no new file: none would be judged."""

    def __init__(self, store: Store, cluster: Cluster, staging: Location, frames: Frames):
        self._store, self._cluster, self._staging, self._frames = store, cluster, staging, frames

    def corpus(self) -> None:
        """Rewrite the parts that hold erased documents, and then build the tables again."""
        if not (stored := self._store.corpus()):
            return
        require_whole(self._store, stored, "The command prepare rebuilds the corpus.")
        run = self._run(self._store.saved(), {})
        corpus, _ = update_corpus(run, self._changes(stored), fewest_words=0)
        Features(run, corpus).rebuild()

    def vectors(self, force: bool) -> None:
        """Train from scratch, turn the result onto the current version, and publish it."""
        store, given = self._store, {}
        if is_in_store(store.settings().training.initial_vectors, store):
            given = {"training": {"initial_vectors": None}}
        run, corpus = self._run(store.saved(), given), store.corpus()
        assert corpus
        if not force and (number := self._held_back_version(corpus)):
            raise HeldBackError(
                f"the erasure is unfinished, as the gate has held back version {number}, and a "
                "replacement would learn from the same files.\n"
                "Mend the input; or publish it all the same with: "
                f"sparknlp-embed forget {store.root} --force"
            )
        Release(run, Settings()).replace(corpus, self._unchanged(corpus, corpus_tokenizer(store)))

    def classifier(self, name: str, masks: Masks | None) -> None:
        store, given = self._store, dict[str, Any]()
        saved = recall(name, store)
        settings = Settings().over(saved.settings)
        embeddings = settings.classifier.embeddings
        if is_in_store(embeddings, store) and f"@{CLASSIFIER}" not in str(embeddings):
            given["classifier"] = {"embeddings": store.root.uri}  # its other versions will be gone
        if masks:
            given["text"] = {
                "mask": [*dict.fromkeys([*settings.text.mask, *masks.names])],
                "mask_patterns": [*dict.fromkeys([*settings.text.mask_patterns, *masks.patterns])],
            }
        run = self._run(saved, given)
        files = store.version_inputs(
            store.history().of(CLASSIFIER + name).current, CLASSIFIER + name
        )
        uses_vectors = run.settings.classifier.uses_vectors
        labelled = Labelled(run, name, Settings(), uses_vectors, preferred=files.keys())
        release_classifier(labelled, fit_classifier(labelled, run.settings.classifier, refit=True))

    def _held_back_version(self, corpus: CorpusManifest) -> int | None:
        """One that was made from these very files, unless the current one was too."""
        store, model = self._store, self._store.history().of(VECTORS)
        with suppress(DamagedError):
            for number in sorted(model.versions):
                is_later = number > (model.current or 0) and not model.versions[number].name
                if is_later and store.version(number).failures:
                    refused, accepted = map(store.version_inputs, (number, model.current))
                    if refused == corpus.fingerprints != accepted:
                        return number
        return None

    def _run(self, saved: SavedSettings, given: dict[str, Any]) -> Run:
        """A replacement is published whatever the gate would say, since the old one has to go."""
        settings = Settings.model_validate(given | {"gate": {"enabled": False}}).over(
            saved.settings
        )
        frames = {name: frame for name, frame in self._frames.items() if name in saved.inputs}
        request = Request(self._store, saved.inputs, frames, settings, Settings())
        summary = RunSummary(command="forget", started=datetime.now(UTC))
        return Run(request, self._cluster, self._staging / uuid4().hex, summary)

    def _changes(self, stored: CorpusManifest) -> Changes:
        """The parts to rewrite, and a tokenizer without the phrases that no other document has."""
        root, erased, tokenizer = (
            self._store.root,
            Erased.read(self._store),
            corpus_tokenizer(self._store),
        )
        phrases = pc.replace_substring(tokenizer.phrase_list, " ", "_")

        def look(name: str) -> tuple[set[str], NDArray[np.bool_]]:
            documents = read_documents(root, name)
            is_erased = erased.among(documents) if erased else np.zeros(len(documents.tokens), bool)
            is_used = pc.is_in(phrases, documents.tokens.select(~is_erased).words)
            return {name} if is_erased.any() else set(), is_used.to_numpy(False)

        names = [part.name for part in stored.parts]
        parts, is_used = Tasks(self._cluster.context).reduce(
            look, names, lambda a, b: (a[0] | b[0], a[1] | b[1])
        )
        kept = Tokenizer(
            tokenizer.settings, tokenizer.stop_list, tokenizer.phrase_list.filter(is_used)
        )
        changes = self._unchanged(stored, kept.replacing(revision=tokenizer.revision))
        return replace(changes, erased_parts=parts)

    def _unchanged(self, stored: CorpusManifest, tokenizer: Tokenizer) -> Changes:
        """As if no input had changed. Files that a rollback has put in quarantine leave."""
        quarantined = covered(stored.fingerprints, self._store.history().of(VECTORS).quarantine)
        return Changes(
            stored=stored,
            inputs=Survey({}, {}, {}, frozenset(), frozenset(), {}, [], {}),
            absent=stored.files.keys() - quarantined.keys(),
            postponed=set(),
            quarantined=quarantined,
            tokenizer=tokenizer,
            frozen=True,
            reusable=stored.files.keys(),
            damaged=False,
            is_surveyed=False,
        )
