"""Looking for an erasure's documents: in the stored corpus, and in the inputs of every model.

Nothing is written. A version is clean only if all that it learned from has been searched, and has
none of them. So one is erased also if a file that it learned from is gone, or has changed.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from sparknlp_embed.classifiers.labelled import check_frames, recall
from sparknlp_embed.config.corpus import InputSettings, LabelledInput
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.erased import Erased
from sparknlp_embed.corpus.intake import staging_jobs
from sparknlp_embed.corpus.listing import NothingThereError
from sparknlp_embed.corpus.sources import open_sources
from sparknlp_embed.corpus.staging import Batch
from sparknlp_embed.corpus.survey import survey
from sparknlp_embed.errors import DamagedError, InputError
from sparknlp_embed.release.forget.matching import Found, Matcher, holds, pattern_for
from sparknlp_embed.runtime.spark import Cluster
from sparknlp_embed.runtime.tasks import Tasks
from sparknlp_embed.store.classifier_records import ClassifierManifest
from sparknlp_embed.store.erasures import Erasure
from sparknlp_embed.store.history import CLASSIFIER, VECTORS
from sparknlp_embed.store.layout import Store, read_tokenizer
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.parts import read_documents
from sparknlp_embed.store.provenance import Fingerprint
from sparknlp_embed.store.registry import KINDS, registry_files
from sparknlp_embed.store.version_records import VersionManifest
from sparknlp_embed.text.tokenizer import REVISION, Tokenizer

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Frames = Mapping[str, "DataFrame"]


class WholeCorpusError(InputError):
    """No model could be trained on what an erasure would leave."""


@dataclass(frozen=True)
class Searched:
    found: Found
    clean: list[str]  # the folders of the versions that have not learned from those documents
    is_in_a_registry: bool  # whether a word is, although no document may have it any more


def search(store: Store, cluster: Cluster, erasure: Erasure, frames: Frames) -> Searched:
    """The first pass looks for words as they are written, without stems, stop words or masks.

    The second reads as the models do, and finds the copies of those documents, under any id.
    """
    searcher = _Searcher(store, cluster, erasure, frames)
    first, clean = searcher.search(set())
    found, clean = searcher.search(first.keys) if first.keys else (first, clean)
    found.erased_before = max(found.erased_before, first.erased_before)
    pattern = pattern_for(erasure.words, corpus_tokenizer(store))
    tables = (file.read_table() for kind in KINDS for file in registry_files(store, kind))
    is_listed = bool(pattern) and any(holds(table["token"], pattern).any() for table in tables)
    return Searched(found, _clean_versions(store, clean), is_listed)


def corpus_tokenizer(store: Store) -> Tokenizer:
    """As it reads documents, which differs from how a model of token lists reads queries."""
    if not (corpus := store.corpus()):
        return Tokenizer()
    saved = read_tokenizer(store.root / corpus.folder)
    return saved.replacing(for_token_lists=False, known_words=frozenset())


def is_in_store(vectors: str | None, store: Store) -> bool:
    """Whether a source of pretrained vectors is, or is part of, this store."""
    source, root = Location.parse(vectors).real().uri if vectors else "", store.root.real().uri
    return source == root or source.startswith((f"{root}@", f"{root}/"))


@dataclass(frozen=True)
class _Searcher:
    store: Store
    cluster: Cluster
    erasure: Erasure
    frames: Frames

    def search(self, copies: set[str]) -> tuple[Found, dict[str, set[Fingerprint]]]:
        """All that is found; and for each model, the inputs that have none of it."""
        store, tokenizer = self.store, corpus_tokenizer(self.store)
        inputs: Mapping[str, InputSettings] = store.saved().inputs
        found, clean_inputs, read = self._in_inputs(VECTORS, inputs, tokenizer, copies)
        matcher = self._matcher(VECTORS, tokenizer, copies | found.keys if copies else copies)
        if tokenizer.revision == REVISION:  # or the stored words may not be those just read
            matcher = replace(matcher, searched=read)
        stored, clean_parts = self._in_corpus(matcher)
        ids = [*dict.fromkeys(found.ids + stored.ids)]
        found = replace(found + stored, files=found.files | stored.files, ids=ids)
        clean = {VECTORS: clean_parts | clean_inputs}
        for name in store.history().classifiers:
            saved, model = recall(name, store), CLASSIFIER + name
            if not self.erasure.force:
                check_frames(saved.inputs, self.frames)
            inputs = {n: LabelledInput(**dict(own)) for n, own in saved.inputs.items()}
            text = Settings().over(saved.settings).text.model_copy(update={"phrases": False})
            own, clean[model], _ = self._in_inputs(model, inputs, Tokenizer(text), copies)
            ids = [*dict.fromkeys(found.ids + own.ids)]
            found = replace(found + own, files=found.files | own.files, ids=ids)
        return found, clean

    def _matcher(self, model: str, tokenizer: Tokenizer, copies: set[str]) -> Matcher:
        corpus, words = self.store.corpus(), self.erasure.words
        are_items = bool(model == VECTORS and corpus and corpus.summary.rows.are_sessions)
        return Matcher(
            self.erasure.ids,
            pattern_for(words, _as_written(tokenizer)),
            pattern_for(words, tokenizer, whole=are_items),
            Erased.read(self.store),
            Erased.of(copies) if copies else None,
        )

    def _known(self, model: str) -> Mapping[str, Fingerprint]:
        """A model's files, as they were when its documents got their ids."""
        if model == VECTORS:
            return corpus.fingerprints if (corpus := self.store.corpus()) else {}
        with suppress(DamagedError):
            return self.store.version_inputs(self.store.history().of(model).current, model)
        return {}

    def _in_corpus(self, matcher: Matcher) -> tuple[Found, set[Fingerprint]]:
        if not (corpus := self.store.corpus()):
            return Found(), set()
        root, names = self.store.root, [part.name for part in corpus.parts]
        tasks = Tasks(self.cluster.context)
        found = tasks.reduce(
            lambda name: matcher.find(read_documents(root, name)), names, Found.__add__
        )
        if found.tokens >= corpus.summary.rows.tokens:
            raise WholeCorpusError(
                "that would erase all of the corpus, so nothing was erased.\n"
                "If you mean to, delete the store."
            )
        # A file's copy of a document may have been dropped as a duplicate, and be in no part.
        records = (record for name, record in corpus.files.items() if name not in found.files)
        return found, {own.fingerprint for own in records if not own.rows.duplicates_removed}

    def _in_inputs(
        self,
        model: str,
        inputs: Mapping[str, InputSettings],
        tokenizer: Tokenizer,
        copies: set[str],
    ) -> tuple[Found, set[Fingerprint], frozenset[str]]:
        """What is found, the clean files, and those that were read just as the model knows them.

        Files that are in quarantine, outside the window or new are read too, so that they stay out.
        """
        store, cluster, known = self.store, self.cluster, self._known(model)
        masks, tokenizer = tokenizer.settings, tokenizer if copies else _as_written(tokenizer)
        matcher = self._matcher(model, tokenizer, copies)
        matcher = replace(matcher, text_pattern=None) if copies else matcher
        found, clean, read = Found(), set[Fingerprint](), set[str]()
        for name, reading in inputs.items():
            one = {name: reading.model_copy(update={"window_days": None})}
            frames = {name: self.frames[name]} if name in self.frames else {}
            with suppress(NothingThereError):
                sources = open_sources(
                    one, frames, cluster, store.root, masks=masks, any_format=True
                )
                stamps = store.stamps(model).files
                files = survey(sources, stamps, [], cluster.checksums, is_tolerant=True).usable
                same = {n for n, file in files.items() if known.get(n) == file.fingerprint}
                changed = frozenset(files.keys() & known.keys() - same)
                batch = _finding(replace(matcher, changed=changed), tokenizer, store.staging)
                jobs = staging_jobs(cluster.context, [*files.values()], sources.frames, batch)
                parts = [part for job in jobs for part in job.collect()]
                found = sum((part.result for part in parts), found)
                unread = {file for part in parts for file in part.errors}
                unclean, read = {*found.files, *unread}, read | same - unread
                clean |= {file.fingerprint for n, file in files.items() if n not in unclean}
        return found, clean, frozenset(read)


def _finding(matcher: Matcher, tokenizer: Tokenizer, staging: Location) -> Batch:
    return Batch(
        1,
        staging,
        tokenizer,
        deduplicate=True,  # which hashes the texts
        handle=lambda _, documents, __: matcher.find(documents),
        is_tolerant=True,
    )


def _as_written(tokenizer: Tokenizer) -> Tokenizer:
    """Without the steps that drop a word, or make it like another."""
    plain = {"stemming": False, "lemmatization": False, "mask": (), "mask_patterns": ()}
    return Tokenizer(tokenizer.settings.model_copy(update=plain), stop_list=[])


def _clean_versions(store: Store, files: Mapping[str, set[Fingerprint]]) -> list[str]:
    clean: list[str] = []
    for model, history in store.history().models.items():
        for number in sorted(history.versions):
            with suppress(DamagedError):
                manifest, inputs = (
                    store.manifest(model, number),
                    store.version_inputs(number, model),
                )
                if {*inputs.values()} <= files[model] and _has_no_other_source(
                    store, manifest, clean
                ):
                    clean.append(manifest.folder)
    return clean


def _has_no_other_source(store: Store, manifest: object, clean: list[str]) -> bool:
    """Whether a version holds nothing but what its own inputs, and `clean` versions, gave it."""
    if isinstance(manifest, ClassifierManifest):
        embeddings = Settings().over(manifest.memory.settings).classifier.embeddings
        return not is_in_store(embeddings, store)
    assert isinstance(manifest, VersionManifest)
    base = manifest.warm_start and store.relative(store.version_folder(manifest.warm_start))
    has_earlier_text = manifest.corpus.text.phrases or manifest.set_aside  # as its report quotes
    from_this_store = is_in_store(manifest.training.initial_vectors, store)
    return (not base or base in clean) and not (has_earlier_text or from_this_store)
