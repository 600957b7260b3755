"""How a store's inputs differ from its corpus."""

import logging
import time
from collections.abc import Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from sparknlp_embed.corpus.in_flight import files_in_flight
from sparknlp_embed.corpus.listing import InputFile, NothingThereError
from sparknlp_embed.corpus.preflight import check_has_words, check_readable
from sparknlp_embed.corpus.sources import Sources, open_sources
from sparknlp_embed.errors import EmbedError, HeldBackError, InputError
from sparknlp_embed.runtime.inputs import DATAFRAME, UNNAMED
from sparknlp_embed.runtime.request import Request
from sparknlp_embed.runtime.spark import Cluster
from sparknlp_embed.store.layout import read_tokenizer
from sparknlp_embed.store.manifests import CorpusManifest, FileRecord
from sparknlp_embed.store.version_records import Quarantined
from sparknlp_embed.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

log = logging.getLogger(__name__)

_DAY_SECONDS = 86_400


@dataclass(frozen=True)
class Night:
    """How `nightly` reads, unlike the other commands."""

    full: bool = False
    retrying: int | None = None  # a held-back version whose files get another trial


@dataclass(frozen=True)
class Changes:
    stored: CorpusManifest | None
    present: dict[str, InputFile]  # the files and tables that belong in the corpus
    frames: dict[str, "DataFrame"]
    absent: set[str]  # DataFrames that this run was not given
    quarantined: dict[str, Quarantined]  # there, but left out
    tokenizer: Tokenizer
    reusable: bool  # whether the stored documents have this tokenizer's words
    frozen: bool = False  # whether its phrases stay even if every file is read
    postponed: frozenset[str] = frozenset()  # still being written; what is stored of them stays

    @cached_property
    def kept(self) -> dict[str, FileRecord]:
        if not self.stored or not self.reusable:
            return {}
        unread = self.absent | self.postponed
        kept = {
            name: record
            for name, record in self.stored.files.items()
            if name in unread
            or (name in self.present and self.present[name].fingerprint == record.fingerprint)
        }
        if len(kept) == len(self.stored.files):
            return kept
        # The copy that was kept of a removed duplicate may be among the documents that now leave.
        return {name: record for name, record in kept.items() if not record.rows.duplicates_removed}

    @cached_property
    def to_read(self) -> list[InputFile]:
        skipped = self.kept.keys() | self.postponed
        return [source for name, source in self.present.items() if name not in skipped]

    @property
    def files_to_read(self) -> list[InputFile]:
        return [source for source in self.to_read if source.location.uri not in self.frames]

    @property
    def learns_phrases(self) -> bool:
        """Only when all is read, so that old and new documents have the same ones."""
        return self.tokenizer.settings.phrases and not self.kept and not self.frozen

    def postponing(self, names: Set[str]) -> "Changes":
        changes = replace(self, postponed=self.postponed | names)
        stored = set(self.stored.files if self.stored else ())
        for name in sorted(stored & names - changes.kept.keys()):
            raise EmbedError(
                f"this run has to read {name} again, and it is still being written.\n"
                "Run again when it is complete."
            )
        if names and not changes.kept and not changes.to_read:
            raise InputError(f"{min(names)} is still being written, and there is no other input.")
        if names:
            log.warning(f"{len(names):,} file(s) are still being written, first {min(names)}")
        return changes

    def listing(self) -> dict[str, list[str]]:
        before = self.stored.files if self.stored else {}
        read = [source.location.uri for source in self.to_read]
        return {
            "added": [name for name in read if name not in before],
            "changed": [name for name in read if name in before],
            "removed": sorted(before.keys() - self.kept.keys() - set(read)),
            "postponed": sorted(self.postponed),
            "quarantined": sorted(self.quarantined),
        }


def find_changes(request: Request, cluster: Cluster, night: Night | None = None) -> Changes:
    """Compare the inputs with the store, and check the new files. Only tables need Spark."""
    store, stored, history = request.store, request.store.corpus(), request.store.history()
    tokenizer, reusable, frozen = _choose_tokenizer(request, stored, night)
    sources = _open(request, cluster)
    found = {s.location.uri: s for s in (*_within_window(sources.files), *sources.tables)}
    absent = {name for name in request.inputs if name.startswith(DATAFRAME) and name not in found}
    quarantined = {
        name: entry
        for name, entry in history.quarantine.items()
        if not (night and entry.version == night.retrying)
        if (name in found and found[name].fingerprint == entry.fingerprint)
        or (name in absent and _is_stored_as(stored, name, entry))
    }
    present = {name: source for name, source in found.items() if name not in quarantined}
    absent -= quarantined.keys()
    if not present and not absent:
        raise _nothing_left(store.root.uri, quarantined)
    if stored:
        _check_unnamed(stored, present)
    changes = Changes(
        stored, present, sources.frames, absent, quarantined, tokenizer, reusable, frozen
    )
    if night:
        seconds = request.settings.nightly.settle_seconds
        changes = changes.postponing(files_in_flight(changes.files_to_read, seconds))
    for name in absent - changes.kept.keys():
        raise InputError(
            f"this run has to read {name} again, and only Python can pass a DataFrame.\n"
            f"Pass it again, or drop its documents with --remove-input {name}"
        )
    check_readable(changes.files_to_read)
    if not any(record.rows.tokens for record in changes.kept.values()) and not sources.tables:
        check_has_words(changes.files_to_read or sources.files, tokenizer)
    return changes


def _choose_tokenizer(
    request: Request, stored: CorpusManifest | None, night: Night | None
) -> tuple[Tokenizer, bool, bool]:
    """The tokenizer; whether the stored documents agree with it; whether its phrases are frozen."""
    store, fresh = request.store, Tokenizer(request.settings.text)
    if not stored or (night and night.full and fresh.settings.phrases):
        return fresh, False, False

    def is_alike(other: Tokenizer) -> bool:
        return (other.settings, other.stop_list) == (fresh.settings, fresh.stop_list)

    earlier = read_tokenizer(store.corpus_folder(stored.summary.number))
    reusable = (
        is_alike(earlier) and stored.summary.deduplicated == request.settings.input.deduplicate
    )
    # A night goes on from the current version, whose phrases a rollback may have brought back.
    if night and (current := store.current_version()):
        published = read_tokenizer(store.version_folder(current.version))
        if is_alike(published):
            return published, reusable and published.phrase_list == earlier.phrase_list, True
    return earlier if is_alike(earlier) else fresh, reusable, False


def _open(request: Request, cluster: Cluster) -> Sources:
    remembered = request.store.memory().inputs
    try:
        sources = open_sources(request.inputs, request.frames, cluster, request.store.root)
        for table in sources.tables:
            if not table.size:
                raise NothingThereError(table.location.uri, "has 0 rows")
    except NothingThereError as error:
        if error.path not in remembered:
            raise
        raise InputError(
            f"{error} It is an input of this store.\n"
            f"Put it back, or drop its documents with --remove-input {error.path}"
        ) from None
    return sources


def _within_window(files: list[InputFile]) -> list[InputFile]:
    def is_within(file: InputFile) -> bool:
        days = file.settings.window_days
        return (
            not (days and file.modified_ns) or file.modified_ns / 1e9 >= now - days * _DAY_SECONDS
        )

    now = time.time()
    return list(filter(is_within, files))


def _is_stored_as(stored: CorpusManifest | None, name: str, entry: Quarantined) -> bool:
    """A DataFrame stays in quarantine until another is stored under its name."""
    return not stored or stored.fingerprints.get(name, entry.fingerprint) == entry.fingerprint


def _nothing_left(store: str, quarantined: dict[str, Quarantined]) -> Exception:
    if not quarantined:
        return InputError(
            "no input file was modified within input.window_days, so the corpus would be empty.\n"
            "Add files, or widen the window."
        )
    name, entry = min(quarantined.items())
    return HeldBackError(
        f"every input is in quarantine, such as {name}\n"
        f"Replace it, or accept it with: sparknlp-embed publish {store} {entry.version}"
    )


def _check_unnamed(stored: CorpusManifest, present: dict[str, InputFile]) -> None:
    """Another DataFrame without a name might be meant to add, or to replace."""
    old, new = stored.files.get(UNNAMED), present.get(UNNAMED)
    if old and new and old.fingerprint.modified_ns != new.modified_ns:
        raise InputError(
            "the store already holds a different DataFrame that was given no name.\n"
            f'Pass {{"NAME": frame}} to add this one; with remove_inputs="{UNNAMED}" to replace it.'
        )
