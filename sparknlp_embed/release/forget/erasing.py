"""An erasure from start to end: search, replace, delete.

`erasures.json` says what is to be erased before anything changes, and is cleared last. Every step
between can be done again, so whichever run comes after a killed one can finish.
"""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from sparknlp_embed.errors import DamagedError, InputError
from sparknlp_embed.release.forget.deleting import delete_traces, delete_versions
from sparknlp_embed.release.forget.replacing import Replacer
from sparknlp_embed.release.forget.searching import Frames, Searched, WholeCorpusError, search
from sparknlp_embed.runtime.spark import Cluster
from sparknlp_embed.store.erasures import Erasure, read_erasures, write_erasure
from sparknlp_embed.store.history import CLASSIFIER, VECTORS, Event
from sparknlp_embed.store.layout import Store, read_tokenizer
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.pointers import changing_history

log = logging.getLogger(__name__)


def has_work(erasure: Erasure, searched: Searched) -> bool:
    return bool(searched.found.files or searched.is_in_a_registry or erasure.force)


def with_findings(erasure: Erasure, searched: Searched) -> Erasure:
    findings = {
        "documents": searched.found.files.total(),
        "prefixes": sorted(searched.found.prefixes),
        "clean": searched.clean,
    }
    return erasure.model_copy(update=findings)


def versions_to_erase(store: Store, erasure: Erasure) -> Iterator[tuple[str, int]]:
    """Each model, with the number of a version that holds what is being erased."""
    masks, has_documents = erasure.masks, bool(erasure.ids or erasure.words)
    for model, history in store.history().models.items():
        for number, entry in sorted(history.versions.items()):
            folder, is_masked = store.version_folder(number, model), False
            with suppress(OSError, ValueError):  # a damaged tokenizer has no masks
                is_masked = not masks or masks.are_in(read_tokenizer(folder).settings)
            lacks_masks = masks and not is_masked and masks.only in (None, model)
            has_learned = has_documents and store.relative(folder) not in erasure.clean
            if not entry.imported and (lacks_masks or has_learned):
                yield model, number


@dataclass(frozen=True)
class Eraser:
    store: Store
    cluster: Cluster
    staging: Location
    frames: Frames

    def begin(self, erasure: Erasure) -> Searched:
        """Record an erasure, and look for its documents. If there is nothing to do, it is over."""
        write_erasure(self.store, erasure)
        rest = Erasure(documents=0, masks=erasure.masks) if erasure.masks else None
        try:
            searched = search(self.store, self.cluster, erasure, self.frames)
        except WholeCorpusError:
            write_erasure(self.store, rest)
            raise
        if has_work(erasure, searched):
            write_erasure(self.store, with_findings(erasure, searched), searched.found.keys)
        else:
            write_erasure(self.store, rest)
        return searched

    def finish(self) -> list[tuple[str, int]]:
        """Do what is left of any unfinished erasure, and return the versions that it deleted."""
        store = self.store
        if (erasure := read_erasures(store).unfinished) and erasure.documents is None:
            self.begin(erasure)
        if not (erasure := self._due()):
            return []
        log.info("Erasing. The current models stay until their replacements are published.")
        erasure = self._replace(erasure)
        versions = list(versions_to_erase(store, erasure))
        delete_versions(store, versions)
        delete_traces(store, erasure, self.staging)
        what = _in_words(erasure)
        with changing_history(store) as history:
            if all(event.time != erasure.started for event in history.events):
                event = Event(time=erasure.started, command="forget", model="all", detail=what)
                history.events.append(event)
        write_erasure(store, None)
        for number, entry in history.of(VECTORS).versions.items():
            if entry.imported:
                log.warning(f"version {number} was imported, and keeps all its words.")
        log.info(f"Erased {what}, and deleted {len(versions):,} version(s).")
        return versions

    def _due(self) -> Erasure | None:
        """Masks wait for the run that reads the corpus with them."""
        erasure, corpus = read_erasures(self.store).unfinished, self.store.corpus()
        masks = erasure.masks if erasure else None
        if not (erasure and masks and corpus) or masks.only or masks.are_in(corpus.summary.text):
            return erasure
        if masks.are_in(self.store.settings().text):
            raise DamagedError("the corpus has still to be read with the new masks. Run prepare.")
        # The run that added them failed before they were remembered.
        erasure = (
            erasure.model_copy(update={"masks": None}) if erasure.ids or erasure.words else None
        )
        write_erasure(self.store, erasure)
        return erasure

    def _replace(self, erasure: Erasure) -> Erasure:
        store, masks = self.store, erasure.masks
        replacer = Replacer(store, self.cluster, self.staging, self.frames)
        if erasure.ids or erasure.words or (masks and not masks.only):
            replacer.corpus()
        history, doomed = store.history(), set(versions_to_erase(store, erasure))
        models = [model for model, own in history.models.items() if (model, own.current) in doomed]
        # A model comes after those whose vectors it may use.
        for model in sorted(
            models, key=lambda model: (model != VECTORS, _uses_vectors(store, model))
        ):
            try:
                if model == VECTORS:
                    replacer.vectors(erasure.at_any_cost)
                else:
                    replacer.classifier(model.removeprefix(CLASSIFIER), masks)
            except InputError as error:
                if not erasure.at_any_cost:
                    raise InputError(
                        f"the erasure is unfinished, as {model} cannot be trained again: {error}\n"
                        "Mend that; or delete the model with: "
                        f"sparknlp-embed forget {store.root} --force"
                    ) from None
                log.warning(f"{model} is deleted without a replacement: {error}")
                continue
            folder = store.version_folder(store.history().of(model).current or 0, model)
            erasure = erasure.model_copy(update={"clean": [*erasure.clean, store.relative(folder)]})
            write_erasure(store, erasure)
        return erasure


def _in_words(erasure: Erasure) -> str:
    if erasure.masks:
        return "what new masks match"
    if erasure.documents:
        return f"{erasure.documents:,} document(s)"
    return "what was left of documents that are no longer in the input"


def _uses_vectors(store: Store, model: str) -> bool:
    own = store.history().of(model)
    return own.versions[own.current or 0].made_from.vectors is not None
