"""Publishing and finding classifiers."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.classifier_records import ClassifierIndex, ClassifierManifest, Current
from sparknlp_embed.store.layout import CLASSIFIER, MANIFEST, Store, numbers_in
from sparknlp_embed.store.location import Location, PathLike, move_all

DEFAULT_NAME = "default"
ARRAYS, NETWORK, VALIDATION = "arrays", "classifier.keras", "validation.json"


def find_classifier(source: PathLike) -> tuple[Store, ClassifierManifest]:
    """The classifier that `STORE`, `STORE@NAME` or `STORE@VERSION` names."""
    store, wanted = Store.named_by(source)
    return store, read_classifier(store, classifier_number(store, wanted or DEFAULT_NAME))


def classifier_number(store: Store, wanted: str) -> int:
    index, wanted = store.classifier_index(), wanted.removeprefix(CLASSIFIER)
    if wanted in index.current:
        return index.current[wanted].version
    if wanted.isdecimal() and int(wanted) in index.versions:
        return int(wanted)
    if not index.current:
        raise InputError(
            f"{store.root} has no classifier yet.\n"
            f"Train one with: sparknlp-embed classify train --input PATH --output {store.root}"
        )
    raise InputError(
        f'{store.root} has no classifier "{wanted}". Follow the store with @ and one of the names '
        f"{', '.join(index.current)}, or of the versions {', '.join(map(str, index.versions))}."
    )


def read_classifier(store: Store, number: int) -> ClassifierManifest:
    return ClassifierManifest.read(store.classifier_folder(number) / MANIFEST)


def current_classifier(store: Store, name: str) -> ClassifierManifest | None:
    current = store.classifier_index().current.get(name)
    return read_classifier(store, current.version) if current else None


def reserve_classifier_number(store: Store) -> int:
    with _changing(store) as index:
        index.last_number = max([index.last_number, *numbers_in(store.classifiers)]) + 1
    return index.last_number


def publish_classifier(
    store: Store, staged: Location, manifest: ClassifierManifest, kept: int
) -> None:
    """Move a staged classifier into place, and retire all but the last `kept` of its name."""
    folder = store.classifier_folder(manifest.version)
    files = [file for child in staged.children() for file in _files(child)]
    move_all([(file, folder / file.uri.removeprefix(f"{staged}/")) for file in files])
    store.lock.write(folder / MANIFEST, manifest.to_json())
    with _changing(store) as index:
        replaced = index.current.get(manifest.name)
        index.versions[manifest.version] = manifest.name
        index.current[manifest.name] = _pointer(store, manifest.version)
        namesakes = sorted(n for n, name in index.versions.items() if name == manifest.name)
        for number in namesakes[:-kept]:
            if not replaced or number != replaced.version:
                del index.versions[number]


def point_to_classifier(store: Store, number: int) -> None:
    with _changing(store) as index:
        index.current[index.versions[number]] = _pointer(store, number)


def _files(location: Location) -> list[Location]:
    return [location] if location.is_file() else location.children()


def _pointer(store: Store, number: int) -> Current:
    return Current(version=number, folder=store.relative(store.classifier_folder(number)))


@contextmanager
def _changing(store: Store) -> Iterator[ClassifierIndex]:
    index = store.classifier_index()
    yield index
    index.written = datetime.now(UTC)
    store.lock.write(store.classifier_pointer, index.to_json())
