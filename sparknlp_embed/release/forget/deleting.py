"""The last steps of an erasure, once every model has its replacement."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.release.forget.matching import is_made_of
from sparknlp_embed.store import registry
from sparknlp_embed.store.corpora import totals_folder
from sparknlp_embed.store.erasures import Erasure
from sparknlp_embed.store.features import feature_tables, table_files
from sparknlp_embed.store.garbage_collection import collect_garbage
from sparknlp_embed.store.history import ERASED_REASON, VECTORS
from sparknlp_embed.store.layout import Store, table_file
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.pointers import changing_history
from sparknlp_embed.store.runs import strip_summaries


def delete_versions(store: Store, versions: Sequence[tuple[str, int]]) -> None:
    """Also pinned and current ones."""
    with changing_history(store) as history:
        for model, number in versions:
            history.of(model).erase(number)
        for own in history.models.values():
            for entries in own.quarantine, own.accepted:
                entries[:] = [
                    entry.model_copy(update={"reason": ERASED_REASON}) for entry in entries
                ]
    if history.of(VECTORS).current is None:
        store.lock.delete(store.version_pointer)


def delete_traces(store: Store, erasure: Erasure, staging: Location) -> None:
    """All else that may hold the text: earlier artifacts, checkpoints, registries and summaries."""
    collect_garbage(store, keep_previous=False)
    store.checkpoints.delete()
    # What a mask hides cannot be told from other unused words. Neither can the words of a document
    # that has left the input, and any of those may have had a word that is being erased.
    is_any = erasure.force or bool(erasure.words or (erasure.masks and not erasure.masks.only))

    def is_suspect(tokens: pa.Array) -> NDArray[np.bool_]:
        if is_any:
            return np.ones(len(tokens), bool)
        return is_made_of(tokens, erasure.prefixes) & bool(erasure.prefixes)

    registry.erase(store, registry.WORDS, is_suspect, _words_in_use(store), staging)
    registry.erase(store, registry.TERMS, is_suspect, _terms_in_use(store), staging)
    strip_summaries(store)
    _drop_stamps_of_missing_files(store)
    store.staging.delete()


def _drop_stamps_of_missing_files(store: Store) -> None:
    """A file that has been deleted may be named for the person."""
    for model in store.history().models:
        saved = store.stamps(model)
        files = {name: stamp for name, stamp in saved.files.items() if not stamp.missed_ns}
        if files != saved.files:
            kept = saved.model_copy(update={"files": files})
            store.lock.write(store.stamps_file(model), kept.to_json())


def _words_in_use(store: Store) -> Iterator[Location]:
    if corpus := store.corpus():
        totals = totals_folder(store, corpus.summary.number).children()
        yield from (file for file in totals if store.relative(file) in corpus.contents)
    for number in store.history().of(VECTORS).versions:
        yield table_file(store.version_folder(number) / "vocabulary")


def _terms_in_use(store: Store) -> list[Location]:
    manifest = store.features("tfidf")
    return table_files(feature_tables(store, manifest)["terms"]) if manifest else []
