"""Looking at a run's inputs, to find how they differ from the corpus."""

import logging
from collections.abc import Callable, Mapping, Set

from sparknlp_embed.corpus.changes import Changes, Night
from sparknlp_embed.corpus.choosing_tokenizer import choose_tokenizer
from sparknlp_embed.corpus.listing import NothingThereError
from sparknlp_embed.corpus.preflight import check_has_words, check_text_column, unreadable
from sparknlp_embed.corpus.revision import under_new_rules
from sparknlp_embed.corpus.sources import Sources, open_sources
from sparknlp_embed.corpus.survey import nothing_left, survey
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.inputs import DATAFRAME, UNNAMED, is_unit_of
from sparknlp_embed.runtime.request import Request
from sparknlp_embed.runtime.spark import Cluster
from sparknlp_embed.store.artifacts import damage_in_words, find_damage
from sparknlp_embed.store.corpora import part_paths
from sparknlp_embed.store.history import VECTORS, Quarantined, covered
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.manifests import CorpusManifest, Stamp
from sparknlp_embed.store.provenance import Fingerprint

log = logging.getLogger(__name__)


def find_changes(
    request: Request,
    cluster: Cluster,
    night: Night | None = None,
    is_retried: Callable[[Quarantined], bool] = lambda _: False,
) -> Changes:
    """Compare the inputs with the store, and check the new files.

    Spark is needed only for tables, and in the first run after an upgrade.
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
    stamps = store.stamps(VECTORS)
    sizes = [file.size for file in stored.fingerprints.values()] if stored else []
    inputs = survey(
        sources, stamps.files, quarantine, cluster.checksums, seconds, is_tolerant, sizes
    )
    absent = _absent_units(request, sources, stored, quarantine)
    quarantined = inputs.quarantined | _unread_in_quarantine(
        stored, absent | inputs.in_flight, quarantine
    )
    absent -= quarantined.keys()
    _check_unnamed(stored, stamps.files, sources)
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
    changes = under_new_rules(changes, stamps.revision, store, cluster)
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


def _check_unnamed(
    stored: CorpusManifest | None, stamps: Mapping[str, Stamp], sources: Sources
) -> None:
    """Another DataFrame without a name might be meant to add, or to replace.

    The stamps also have the partitions that are outside the window.
    """
    seen: dict[str, Stamp | Fingerprint] = {**stamps, **(stored.fingerprints if stored else {})}
    old = {name: unit.checksum for name, unit in seen.items() if is_unit_of(name, UNNAMED)}
    new = {unit.name: unit.checksum for unit in sources.tables if unit.table == UNNAMED}
    if old and new and old != new:
        raise InputError(
            "the store already holds a different DataFrame that was given no name.\n"
            f'Pass {{"NAME": frame}} to add this one; with remove_inputs="{UNNAMED}" to replace it.'
        )
