"""How a store's inputs differ from its corpus."""

import logging
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, replace
from functools import cached_property

from sparknlp_embed.config.section import Shapes
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.survey import Survey
from sparknlp_embed.errors import EmbedError, InputError
from sparknlp_embed.store.history import Quarantined
from sparknlp_embed.store.manifests import CorpusManifest, FileRecord
from sparknlp_embed.store.provenance import Fingerprint, MadeFrom
from sparknlp_embed.text.tokenizer import Tokenizer

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Night:
    """How `nightly` reads, unlike the other commands."""

    full: bool = False


@dataclass(frozen=True)
class Changes:
    """What a run has to do to the stored corpus."""

    stored: CorpusManifest | None
    inputs: Survey
    absent: Set[str]  # DataFrames that this run was not given
    postponed: Set[str]  # still being written; what is stored of them stays
    quarantined: dict[str, Quarantined]  # there, but left out; their last good text stays
    tokenizer: Tokenizer
    frozen: bool  # whether its phrases stay even if every file is read
    reusable: Set[str]  # the stored files whose parts are whole, and have this tokenizer's words
    damaged: bool
    is_tolerant: bool = False  # whether a file that cannot be read is set aside
    set_aside: Set[str] = frozenset()  # those of `quarantined` that this run has found bad
    is_surveyed: bool = True  # if not, only what is stored is looked at
    erased_parts: Set[str] = frozenset()  # the stored parts that hold erased documents

    @cached_property
    def kept(self) -> dict[str, FileRecord]:
        """The stored files that stay as they are."""
        stored = self.stored.files if self.stored else {}
        usable, unread = self.inputs.usable, self.absent | self.postponed

        def stays(name: str, fingerprint: Fingerprint) -> bool:
            if name in self.quarantined:
                return self.quarantined[name].fingerprint != fingerprint
            return name in unread or (name in usable and usable[name].fingerprint == fingerprint)

        kept = {n: r for n, r in stored.items() if n in self.reusable and stays(n, r.fingerprint)}
        if len(kept) == len(stored):
            return kept
        # The copy that was kept of a removed duplicate may be among the documents that now leave.
        return {
            n: r for n, r in kept.items() if n in self.quarantined or not r.rows.duplicates_removed
        }

    @cached_property
    def to_read(self) -> list[InputFile]:
        skipped = self.kept.keys() | self.postponed | self.quarantined.keys()
        return [source for name, source in self.inputs.usable.items() if name not in skipped]

    @property
    def files_to_read(self) -> list[InputFile]:
        """`to_read`, without the tables and DataFrames."""
        return [source for source in self.to_read if not source.table]

    @property
    def fingerprints(self) -> dict[str, Fingerprint]:
        """The files that the corpus will have."""
        kept = {name: record.fingerprint for name, record in self.kept.items()}
        return kept | {source.name: source.fingerprint for source in self.to_read}

    @property
    def learns_phrases(self) -> bool:
        """Only when all is read, so that old and new documents have the same ones."""
        return self.tokenizer.settings.phrases and not self.kept and not self.frozen

    @property
    def were_sessions(self) -> bool:
        """Whether the stored corpus is of sessions. Only reading new files can change that."""
        return bool(self.stored and self.stored.summary.rows.are_sessions)

    def made_from(self, settings: Settings, tokenizer: Tokenizer | None = None) -> MadeFrom:
        """That of the corpus to come. Give the `tokenizer` if it has learned phrases."""
        shaping = settings.shaping(Shapes.CORPUS)
        return MadeFrom.of(self.fingerprints, tokenizer or self.tokenizer, shaping)

    def postponing(self, names: Set[str]) -> Changes:
        """These changes without some files, which are still being written."""
        changes = replace(self, postponed=self.postponed | names)
        stored = set(self.stored.files if self.stored else ())
        if needed := stored & names - changes.kept.keys() - self.quarantined.keys():
            raise EmbedError(
                f"this run has to read {min(needed)} again, and it is still being written.\n"
                "Run again when it is complete."
            )
        if names and not changes.kept and not changes.to_read:
            raise InputError(f"{min(names)} is still being written, and there is no other input.")
        if names:
            log.warning(f"{len(names):,} file(s) are still being written, first {min(names)}")
        return changes

    def setting_aside(self, entries: Iterable[Quarantined]) -> Changes:
        """These changes without some files, which are bad."""
        found = {entry.file: entry for entry in entries}
        return replace(
            self, quarantined=self.quarantined | found, set_aside=self.set_aside | found.keys()
        )

    def without_unreadable(self, reasons: Mapping[str, str]) -> Changes:
        """`setting_aside`; but an error if the run is not tolerant, or a setting is at fault."""
        stored = self.stored.fingerprints if self.stored else {}
        for name, reason in reasons.items():
            now = self.inputs.usable.get(name)
            has_been_read = now and name in stored and stored[name].checksum == now.checksum
            if has_been_read or not self.is_tolerant:
                raise InputError(reason)
        return self.setting_aside(
            Quarantined(
                file=name,
                fingerprint=Fingerprint(size=0, checksum=f"unread {name}", reading={}),
                reason=reason,
                is_readable=False,
            )
            for name, reason in reasons.items()
        )

    def check_last_good_text(self) -> None:
        """Refuse to lose what is stored of a file that is set aside, and cannot be read again."""
        for name, entry in self.quarantined.items():
            record = self.stored.files.get(name) if self.stored else None
            if record and record.fingerprint != entry.fingerprint and name not in self.reusable:
                raise InputError(
                    f"this run has to read {name} again, and it is in quarantine, so its last good "
                    "text would be lost.\nMend the file, delete it, or take it in with accept."
                )

    def listing(self) -> dict[str, list[str]]:
        """The names of the files, by what happens to them."""
        before = self.stored.files if self.stored else {}
        read = [source.name for source in self.to_read]
        return {
            "added": [name for name in read if name not in before],
            "changed": [name for name in read if name in before],
            "removed": sorted(before.keys() - self.kept.keys() - set(read)),
            "postponed": sorted(self.postponed),
            "quarantined": sorted(self.quarantined),
            "set_aside": sorted(self.set_aside),
            "outside_window": self.inputs.outside_window,
        }
