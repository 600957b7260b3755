"""Changing the history, and keeping the pointers for other systems in step with it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from sparknlp_embed.errors import DamagedError
from sparknlp_embed.store.classifier_records import ClassifierPointers, Current
from sparknlp_embed.store.corpora import point_to_corpus
from sparknlp_embed.store.history import CLASSIFIER, VECTORS, History
from sparknlp_embed.store.layout import FEATURES, MANIFEST, Store, numbers_in
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import CorpusManifest, Manifest
from sparknlp_embed.store.versions import version_pointer

log = logging.getLogger(__name__)


@contextmanager
def changing_history(store: Store) -> Iterator[History]:
    """One write commits all that the body changes. The pointers follow, and deleting comes last."""
    history = store.history()
    yield history
    history.written = datetime.now(UTC)
    store.lock.write(store.history_file, history.to_json())
    _follow(store, history)


def reserve_number(store: Store, model: str = VECTORS) -> int:
    """A new version's number. Since it is committed first, no two runs write to one folder."""
    folder = store.versions_folder(model)
    with changing_history(store) as history:
        number = max([history.last_numbers.get(folder.name, 0), *numbers_in(folder)]) + 1
        history.last_numbers[folder.name] = number
    return number


def repair_pointers(store: Store) -> None:
    """Make every pointer name a readable manifest, after a killed run or damage."""
    _follow(store, store.history())
    for kind in FEATURES:
        try:
            store.features(kind)
        except DamagedError as error:
            log.warning(f"{error}\nThe command features builds the {kind} table again.")
            store.lock.delete(store.feature_pointer(kind))
    try:
        if store.corpus():
            return
    except DamagedError as error:
        log.warning(f"{error}\nWhat the corpus now lacks will be read from the inputs again.")
        store.lock.delete(store.corpus_pointer)
    for number in reversed(numbers_in(store.corpora)):
        with suppress(DamagedError):
            corpus = CorpusManifest.read(store.corpus_folder(number) / MANIFEST)
            if corpus.summary.number == number:
                point_to_corpus(store, number)
                return


def _follow(store: Store, history: History) -> None:
    if current := history.of(VECTORS).current:
        pointer = version_pointer(store, current, history.of(VECTORS).versions[current].made_from)
        _write_if_changed(store, store.version_pointer, pointer)
    classifiers = {
        name: Current(version=n, folder=store.relative(store.version_folder(n, CLASSIFIER)))
        for name, model in history.classifiers.items()
        if (n := model.current)
    }
    if classifiers or store.classifier_pointer.exists():
        _write_if_changed(store, store.classifier_pointer, ClassifierPointers(current=classifiers))


def _write_if_changed(store: Store, file: Location, pointer: Manifest) -> None:
    with suppress(DamagedError):
        if pointer.read(file).model_copy(update={"written": pointer.written}) == pointer:
            return
    store.lock.write(file, pointer.to_json())
