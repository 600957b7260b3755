"""`erasures.json`: the hashes of the documents that stay out, and any erasure that is under way."""

from datetime import UTC, datetime

from pydantic import Field

from sparknlp_embed.config.corpus import TextSettings
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.manifests import Manifest, Record


class Masks(Record):
    """Masks that have been added, and whose matches are to be erased."""

    names: list[str] = []
    patterns: list[str] = []
    only: str | None = None  # the classifier, if the corpus has not got them

    def are_in(self, text: TextSettings) -> bool:
        return {*self.names} <= {*text.mask} and {*self.patterns} <= {*text.mask_patterns}


class Erasure(Record):
    """What is still to be erased. It is written first, and deleted when nothing else is left."""

    started: datetime = Field(default_factory=lambda: datetime.now(UTC))
    ids: list[str] = []
    words: list[str] = []
    force: bool = False  # whether the documents may have left the input
    at_any_cost: bool = False  # whether a model may go without a sound replacement
    masks: Masks | None = None
    # The rest is known once the documents have been looked for.
    documents: int | None = None
    prefixes: list[str] = []  # of their words
    clean: list[str] = []  # the folders of the versions that have not learned from them


class Erasures(Manifest):
    keys: list[str] = []  # as `corpus.erased` makes them, in hexadecimal
    unfinished: Erasure | None = None


def read_erasures(store: Store) -> Erasures:
    return Erasures.read(store.erasures_file) if store.erasures_file.exists() else Erasures()


def write_erasure(store: Store, unfinished: Erasure | None, keys: set[str] | None = None) -> None:
    """Say what is still to do, and add `keys` to those that stay out."""
    kept = sorted({*read_erasures(store).keys, *(keys or ())})
    store.lock.write(store.erasures_file, Erasures(keys=kept, unfinished=unfinished).to_json())


def note_added_masks(
    store: Store, before: TextSettings, after: TextSettings, only: str | None = None
) -> None:
    """Begin an erasure, if `after` has a mask that `before` lacks."""
    masks = Masks(names=list(after.mask), patterns=list(after.mask_patterns), only=only)
    erasure = read_erasures(store).unfinished or Erasure(documents=0)
    if masks.are_in(before) or (
        only and erasure.masks and not erasure.masks.only and erasure.masks.are_in(after)
    ):
        return
    if erasure.masks and erasure.masks.only != only:  # both are erased for the whole store
        masks = Masks(
            names=[*{*masks.names, *erasure.masks.names}],
            patterns=[*{*masks.patterns, *erasure.masks.patterns}],
        )
    write_erasure(store, erasure.model_copy(update={"masks": masks}))
