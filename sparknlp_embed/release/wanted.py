"""What a run would make of the vectors: the input that it trains on, and the decision."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from sparknlp_embed.config.section import Shapes, is_same
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.changes import Changes, Night
from sparknlp_embed.corpus.finding_changes import find_changes
from sparknlp_embed.errors import DamagedError
from sparknlp_embed.release.decide import Decision, Wanted, decide, version_to_retry
from sparknlp_embed.release.gate import size_check
from sparknlp_embed.release.neighbours import table_made_by
from sparknlp_embed.release.publishing import accepted_files
from sparknlp_embed.runtime.request import Request
from sparknlp_embed.runtime.spark import Cluster
from sparknlp_embed.store.artifacts import find_damage
from sparknlp_embed.store.history import VECTORS, Quarantined
from sparknlp_embed.store.layout import INPUTS, Store
from sparknlp_embed.store.manifests import CorpusManifest, FileRecord, RowCounts
from sparknlp_embed.store.version_records import VersionManifest
from sparknlp_embed.store.versions import GATE_MATRIX, LOOKUP
from sparknlp_embed.training.methods import method_named
from sparknlp_embed.training.warm_start.pretrained import state_of


def changes_to_train_on(request: Request, cluster: Cluster, night: Night | None = None) -> Changes:
    """`find_changes`. Under other settings, the files of a held-back version are tried again."""
    store, settings = request.store, request.settings
    held = version_to_retry(store.history().of(VECTORS), _judged_by(settings))
    baseline = find_baseline(store) if held else None
    if baseline and baseline.corpus.text != settings.text:
        held = None  # with other words, the gate could not check them again
    gate = settings.shaping(Shapes.GATE)

    def is_retried(entry: Quarantined) -> bool:
        if entry.version:
            return entry.version == held
        return entry.judged_by is not None and not is_same(entry.judged_by, gate)

    return find_changes(request, cluster, night, is_retried)


def wanted_vectors(
    request: Request, changes: Changes, night: Night | None, corpus: CorpusManifest | None = None
) -> Wanted:
    """The version that a run makes of the `corpus`; or in a dry run, of the one that is to come.

    A night does not look at the initial vectors, which only its first version has needed.
    """
    of_sessions = corpus.summary.rows.are_sessions if corpus else changes.were_sessions
    settings = request.settings.for_corpus(of_sessions)
    initial = None if night else state_of(settings.training.initial_vectors)
    made_from = corpus.made_from if corpus else changes.made_from(settings)
    records, unread = (corpus.files, []) if corpus else (changes.kept, changes.to_read)
    wordless = {name for name, record in records.items() if not record.rows.has_pairs}
    return Wanted(
        made_from=made_from.adding(_trained_by(settings) | table_made_by(settings), initial),
        settings=_judged_by(request.settings),
        files=corpus.fingerprints if corpus else changes.fingerprints,
        quarantined=changes.quarantined,
        wordless=wordless | {source.name for source in unread if not source.size},
        has_collapsed=night is not None and not unread and _has_collapsed(request, records),
        nightly=night is not None,
        can_go_on=method_named(settings.training.method).is_iterative,
        full=night is not None and night.full,
    )


def decide_vectors(store: Store, wanted: Wanted, is_whole: bool) -> Decision:
    """`decide`, for a store whose current version `is_whole` or not."""
    model = store.history().of(VECTORS)
    return decide(model, wanted, accepted_files(store, VECTORS, model.current), not is_whole)


def _trained_by(settings: Settings) -> dict[str, Any]:
    """The settings that shape the vectors of a given corpus."""
    shaping = settings.shaping(Shapes.VECTORS)
    if method_named(settings.training.method).reads_cells:
        return shaping | settings.shaping(Shapes.TABLE, "cooccurrence")
    return shaping


def _judged_by(settings: Settings) -> dict[str, Any]:
    return _trained_by(settings) | settings.shaping(Shapes.WORDS | Shapes.CORPUS | Shapes.GATE)


def _has_collapsed(request: Request, files: Mapping[str, FileRecord]) -> bool:
    baseline, gate = find_baseline(request.store), request.settings.gate
    rows = RowCounts.total([record.rows for record in files.values()])
    return bool(baseline and not size_check(baseline.corpus.rows, rows, True, gate).passed)


def find_baseline(store: Store) -> VersionManifest | None:
    """The first of the `baselines` whose words and vectors are whole."""
    for number in store.history().of(VECTORS).baselines:
        with suppress(DamagedError):
            manifest = store.version(number)
            if not find_damage(store, manifest, only=[INPUTS, GATE_MATRIX, *LOOKUP]):
                return manifest
    return None
