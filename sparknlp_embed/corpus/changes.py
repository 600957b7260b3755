"""How a store's inputs differ from its corpus."""

import logging
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, replace
from functools import cached_property

from sparknlp_embed.config.section import Shapes
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.choosing_tokenizer import choose_tokenizer
from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.listing import NothingThereError
from sparknlp_embed.corpus.preflight import check_has_words, check_text_column, unreadable
from sparknlp_embed.corpus.revision import count_changed_documents
from sparknlp_embed.corpus.sources import Sources, open_sources
from sparknlp_embed.corpus.survey import Survey, nothing_left, survey
from sparknlp_embed.errors import EmbedError, InputError
from sparknlp_embed.runtime.inputs import DATAFRAME, UNNAMED, is_unit_of
from sparknlp_embed.runtime.request import Request
from sparknlp_embed.runtime.spark import Cluster
from sparknlp_embed.store.artifacts import damage_in_words, find_damage
from sparknlp_embed.store.corpora import part_paths
from sparknlp_embed.store.history import VECTORS, Quarantined, covered
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.manifests import CorpusManifest, FileRecord
from sparknlp_embed.store.provenance import Fingerprint, MadeFrom
from sparknlp_embed.text.tokenizer import REVISION, Tokenizer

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


def find_changes(
    request: Request,
    cluster: Cluster,
    night: Night | None = None,
    is_retried: Callable[[Quarantined], bool] = lambda _: False,
) -> Changes:
    """Compare the inputs with the store, and check the new files. Only tables need Spark,
    and the first run after an upgrade.

    A file in quarantine gets another trial if its entry `is_retried`.
    """
    store, stored = request.store, request.store.corpus()
    damage = find_damage(store, stored, checksums=cluster.checksums) if stored else {}
    if damage:
        log.warning(f"{damage_in_words(store, damage)} It will be rebuilt from the inputs.")
    choice = choose_tokenizer(
        request, stored, damage.keys(), bool(night), bool(night and night.full)
    )
    model = store.history().of(VECTORS)
    is_tolerant = bool(night and stored and model.current)
    sources = _open(request, cluster, is_tolerant)
    quarantine = [q for q in model.quarantine if q.is_readable and not is_retried(q)]
    seconds = request.settings.nightly.settle_seconds if night else None
    stamps = store.stamps(VECTORS).files
    sizes = [file.size for file in stored.fingerprints.values()] if stored else []
    inputs = survey(sources, stamps, quarantine, cluster.checksums, seconds, is_tolerant, sizes)
    absent = _absent_units(request, sources, stored, quarantine)
    quarantined = inputs.quarantined | _unread_in_quarantine(
        stored, absent | inputs.in_flight, quarantine
    )
    absent -= quarantined.keys()
    _check_unnamed(stored, inputs)
    changes = Changes(
        stored=stored,
        inputs=inputs,
        absent=absent,
        postponed=set(),
        quarantined=quarantined,
        tokenizer=choice.tokenizer,
        frozen=choice.frozen,
        reusable=_whole_files(store, stored, damage.keys()) if stored and choice.agrees else set(),
        damaged=bool(damage),
        is_tolerant=is_tolerant,
    )
    changes = _under_new_rules(changes, store, cluster)
    changes = changes.without_unreadable(inputs.unreadable).postponing(inputs.in_flight)
    changes.check_last_good_text()
    if needed := absent - changes.kept.keys():
        name = next(name for name in request.inputs if is_unit_of(min(needed), name))
        raise InputError(
            f"this run has to read {name} again, and only Python can pass a DataFrame.\n"
            f"Pass it again, or drop its documents with --remove-input {name}"
        )
    unchecked = [file for file in changes.files_to_read if file.name not in inputs.checked]
    changes = changes.without_unreadable(dict(unreadable(unchecked)))
    if not changes.fingerprints:
        raise nothing_left(store.root, changes.quarantined)
    has_words = any(record.rows.tokens for record in changes.kept.values())
    if not (has_words or sources.tables or is_tolerant):  # a night sets an emptied file aside
        check_has_words(changes.files_to_read or sources.files, changes.tokenizer)
    return changes


def _under_new_rules(changes: Changes, store: Store, cluster: Cluster) -> Changes:
    """`changes`; but all is read again if this release makes other words of the stored inputs."""
    stored, inputs = changes.stored, changes.inputs
    if not stored or REVISION in (changes.tokenizer.revision, store.stamps(VECTORS).revision):
        return changes
    # By size, since a file that was touched before an upgrade has no checksum to compare.
    same = [
        source
        for name, source in inputs.usable.items()
        if name in changes.reusable and (old := stored.files[name].fingerprint)
        if (old.size, old.reading) == (source.size, source.fingerprint.reading)
    ]
    for name in sorted(changes.absent):
        log.warning(f"{name} was not passed, so it keeps the words that an earlier release made.")
    if not same:
        return changes
    tokenizer, frames = changes.tokenizer, inputs.frames
    count = count_changed_documents(cluster.context, store, stored, same, frames, tokenizer)
    if not count:
        return changes
    log.warning(
        f"this release makes other words of {count:,} stored document(s). All input is read "
        "again, as after a change of text settings."
    )
    return replace(changes, tokenizer=Tokenizer(tokenizer.settings), frozen=False, reusable=set())


def _whole_files(store: Store, stored: CorpusManifest, damage: Set[str]) -> set[str]:
    """The stored inputs that are in no damaged part."""
    parts = (part for part in stored.parts if not damage.isdisjoint(part_paths(store, part)))
    return stored.files.keys() - {name for part in parts for name in part.files}


def _open(request: Request, cluster: Cluster, any_format: bool) -> Sources:
    try:
        sources = open_sources(
            request.inputs,
            request.frames,
            cluster,
            request.store.root,
            masks=request.settings.text,
            any_format=any_format,
        )
        for table in sources.tables:
            if not table.size:
                raise NothingThereError(table.name, "has 0 rows")
    except NothingThereError as error:
        if error.path not in request.store.saved().inputs:
            raise
        raise InputError(
            f"{error} It is an input of this store.\n"
            f"Put it back, or drop its documents with --remove-input {error.path}"
        ) from None
    check_text_column(sources, request.given.input)
    return sources


def _absent_units(
    request: Request, sources: Sources, stored: CorpusManifest | None, quarantine: list[Quarantined]
) -> set[str]:
    """The DataFrames that this run was not given, or their partitions."""
    known = {*(stored.files if stored else ()), *(entry.file for entry in quarantine)}
    frames = (n for n in request.inputs if n.startswith(DATAFRAME) and n not in sources.frames)
    return {unit for n in frames for unit in [k for k in known if is_unit_of(k, n)] or [n]}


def _unread_in_quarantine(
    stored: CorpusManifest | None, unread: Set[str], quarantine: list[Quarantined]
) -> dict[str, Quarantined]:
    """Inputs that this run cannot look at stay in quarantine, unless other content is stored."""
    fingerprints = stored.fingerprints if stored else {}
    never_stored = {
        q.file: q for q in quarantine if q.file in unread and q.file not in fingerprints
    }
    return never_stored | covered(
        {n: fingerprints[n] for n in unread if n in fingerprints}, quarantine
    )


def _check_unnamed(stored: CorpusManifest | None, inputs: Survey) -> None:
    """Another DataFrame without a name might be meant to add, or to replace."""
    old = (
        {n: f.checksum for n, f in stored.fingerprints.items() if is_unit_of(n, UNNAMED)}
        if stored
        else {}
    )
    new = {n: unit.checksum for n, unit in inputs.usable.items() if unit.table == UNNAMED}
    if old and new and old != new:
        raise InputError(
            "the store already holds a different DataFrame that was given no name.\n"
            f'Pass {{"NAME": frame}} to add this one; with remove_inputs="{UNNAMED}" to replace it.'
        )
