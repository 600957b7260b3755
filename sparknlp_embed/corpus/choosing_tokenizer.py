"""Which tokenizer a run uses, and whether the stored documents agree with it."""

from collections.abc import Set
from dataclasses import dataclass

from sparknlp_embed.errors import DamagedError
from sparknlp_embed.runtime.request import Request
from sparknlp_embed.store.artifacts import find_damage
from sparknlp_embed.store.layout import TOKENIZER, Store, read_tokenizer
from sparknlp_embed.store.manifests import CorpusManifest
from sparknlp_embed.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class Choice:
    tokenizer: Tokenizer
    agrees: bool = False  # with the words of the stored documents
    frozen: bool = False  # whether its phrases stay even if every file is read


def choose_tokenizer(
    request: Request, stored: CorpusManifest | None, damage: Set[str], nightly: bool, full: bool
) -> Choice:
    """The stored one, with its phrases, unless the settings or a `full` night call for another."""
    store, fresh = request.store, Tokenizer(request.settings.text)
    if not stored or f"{stored.folder}/{TOKENIZER}" in damage or (full and fresh.settings.phrases):
        return Choice(fresh)

    def is_alike(other: Tokenizer) -> bool:
        return (other.settings, other.stop_list) == (fresh.settings, fresh.stop_list)

    earlier = _for_reading(read_tokenizer(store.root / stored.folder))
    chosen = earlier if is_alike(earlier) else fresh
    agrees = chosen is earlier and stored.summary.deduplicated == request.settings.input.deduplicate
    # A night goes on from the current version, whose phrases a rollback may have brought back.
    if nightly and (published := _published_tokenizer(store)) and is_alike(published):
        published = _for_reading(published).replacing(revision=chosen.revision)
        return Choice(published, agrees and published.phrase_list == earlier.phrase_list, True)
    return Choice(chosen, agrees)


def _for_reading(saved: Tokenizer) -> Tokenizer:
    """Without what it has for the queries of a model of token lists."""
    return saved.replacing(for_token_lists=False, known_words=frozenset())


def _published_tokenizer(store: Store) -> Tokenizer | None:
    try:
        current = store.current_version()
    except DamagedError:
        return None
    if not current or find_damage(store, current, only=[TOKENIZER]):
        return None
    return read_tokenizer(store.root / current.folder)
