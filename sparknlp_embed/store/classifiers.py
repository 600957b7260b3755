"""Finding classifiers, and the names of their files."""

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.artifacts import require_whole
from sparknlp_embed.store.classifier_records import ClassifierManifest
from sparknlp_embed.store.history import CLASSIFIER
from sparknlp_embed.store.layout import TOKENIZER, Store
from sparknlp_embed.store.location import PathLike
from sparknlp_embed.store.versions import LOOKUP

DEFAULT_NAME = "default"
ARRAYS, NETWORK, VALIDATION = "arrays", "classifier.keras", "validation.json"
VALIDATION_ROWS = "validation_rows"
TO_PREDICT = (ARRAYS, NETWORK, TOKENIZER, *LOOKUP)  # all that prediction reads


def find_classifier(source: PathLike) -> tuple[Store, ClassifierManifest]:
    """The classifier that `STORE`, `STORE@NAME` or `STORE@VERSION` names, if it can predict."""
    store, wanted = Store.named_by(source)
    manifest = store.classifier(locate_classifier(store, wanted or DEFAULT_NAME)[1])
    command = f"sparknlp-embed classify train --output {store.root} --name {manifest.name}"
    require_whole(store, manifest, f"Train it again with: {command}", TO_PREDICT)
    return store, manifest


def locate_classifier(store: Store, wanted: str) -> tuple[str, int]:
    """The model and the version that a classifier's name, or a number, stands for."""
    classifiers, wanted = store.history().classifiers, wanted.removeprefix(CLASSIFIER)
    if model := classifiers.get(wanted):
        if model.current:
            return CLASSIFIER + wanted, model.current
        raise InputError(
            f'the gate has held back every version of the classifier "{wanted}".\nTo use the last '
            f"all the same, run: sparknlp-embed classify publish {store.root} {max(model.versions)}"
        )
    names = {number: name for name, model in classifiers.items() for number in model.versions}
    if wanted.isdecimal() and int(wanted) in names:
        return CLASSIFIER + names[int(wanted)], int(wanted)
    if not classifiers:
        raise InputError(
            f"{store.root} has no classifier yet.\n"
            f"Train one with: sparknlp-embed classify train --input PATH --output {store.root}"
        )
    raise InputError(
        f'{store.root} has no classifier "{wanted}". Follow the store with @ and one of the names '
        f"{', '.join(classifiers)}, or of the versions {', '.join(map(str, sorted(names)))}."
    )
