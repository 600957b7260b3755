"""The prepare stage: bring a store's documents and vocabulary up to date with its inputs."""

import logging
import time
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.config.settings import VocabularySettings
from sparknlp_embed.corpus.intake import rewrite_without, take_in
from sparknlp_embed.corpus.listing import InputFile, NothingThereError, list_files
from sparknlp_embed.corpus.preflight import check_has_words, check_readable
from sparknlp_embed.corpus.vocabulary import WordCounts, count_vocabulary
from sparknlp_embed.errors import InputError
from sparknlp_embed.stages.request import Request
from sparknlp_embed.stages.spark import Cluster
from sparknlp_embed.stages.train import one_word_message
from sparknlp_embed.store import schemas
from sparknlp_embed.store.corpora import commit_corpus, place_corpus
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import (
    CorpusManifest,
    CorpusSummary,
    FileRecord,
    PartRecord,
    RowCounts,
)
from sparknlp_embed.store.registry import assign_ids
from sparknlp_embed.text.tokenizer import Tokenizer

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Changes:
    """How the inputs differ from the stored corpus."""

    stored: CorpusManifest | None
    to_read: list[InputFile]
    kept: dict[str, FileRecord]


def find_changes(request: Request) -> Changes:
    """Compare the inputs with the store, and check the new files, without starting Spark."""
    try:
        files = list_files(request.inputs, request.store.root)
    except NothingThereError as error:
        if error.path not in request.store.memory().inputs:
            raise
        raise InputError(
            f"{error} It is an input of this store.\n"
            f"Put it back, or drop its documents with --remove-input {error.path}"
        ) from None
    stored = request.store.corpus()
    known = stored.files if stored and stored.summary.text == request.settings.text else {}
    kept = {
        file.location.uri: record
        for file in files
        if (record := known.get(file.location.uri)) and record.fingerprint == file.fingerprint
    }
    to_read = [file for file in files if file.location.uri not in kept]
    check_readable(to_read)
    if not any(record.rows.tokens for record in kept.values()):
        check_has_words(to_read or files, Tokenizer(request.settings.text))
    return Changes(stored, to_read, kept)


def update_corpus(
    request: Request, changes: Changes, cluster: Cluster, staging: Location, *, training: bool
) -> CorpusManifest:
    store, settings, stored = request.store, request.settings, changes.stored
    same_files = stored and not changes.to_read and len(changes.kept) == len(stored.files)
    if stored and same_files and stored.summary.vocabulary == settings.vocabulary:
        log.info("The corpus is up to date.")
        return stored

    megabytes = sum(file.size for file in changes.to_read) / 1e6
    log.info(f"Preparing: {len(changes.to_read):,} file(s) to read, {megabytes:,.1f} MB.")
    context = cluster.context
    start = time.perf_counter()
    number = stored.summary.number + 1 if stored else 1
    staged, read = take_in(context, changes.to_read, Tokenizer(settings.text), number, staging)
    whole, mixed = _sort_parts(changes)
    staged += rewrite_without(context, store.root, mixed, number, staging)
    attempts = {part.record.name: part.attempt for part in staged}
    parts = sorted([*whole, *(part.record for part in staged)], key=lambda part: part.name)
    files = dict(sorted((changes.kept | read).items()))
    rows = sum((record.rows for record in files.values()), RowCounts())

    places = [(attempts.get(part.name, store.root), part.name) for part in parts]
    counts = count_vocabulary(context, places, settings.vocabulary)
    _check_any_frequent(counts, rows, settings.vocabulary, training)
    ids = assign_ids(store.word_registry, counts.commonest["token"].cast(pa.string()), staging)
    vocabulary = pa.table([ids, *counts.commonest.columns], schema=schemas.VOCABULARY)
    place_corpus(store, number, attempts, vocabulary, staging)
    summary = CorpusSummary(
        number=number,
        text=settings.text,
        vocabulary=settings.vocabulary,
        rows=rows,
        distinct_words=counts.distinct,
        frequent_words=counts.frequent,
        vocabulary_size=len(vocabulary),
        vocabulary_tokens=pc.sum(vocabulary["count"]).as_py(),
        seconds=time.perf_counter() - start,
    )
    manifest = CorpusManifest(summary=summary, files=files, parts=parts)
    # Memory first: a crash in between must not leave a corpus whose inputs are forgotten.
    request.remember("input", "text", "vocabulary")
    commit_corpus(store, manifest)
    _log_summary(manifest, stored)
    return manifest


def _sort_parts(changes: Changes) -> tuple[list[PartRecord], list[tuple[PartRecord, list[str]]]]:
    """The stored parts that stay as they are, and those that lose some files, with those files."""
    whole, mixed = [], []
    for part in changes.stored.parts if changes.stored else []:
        retired = [file for file in part.files if file not in changes.kept]
        if not retired:
            whole.append(part)
        elif len(retired) < len(part.files):
            mixed.append((part, retired))
    return whole, mixed


def _check_any_frequent(
    counts: WordCounts, rows: RowCounts, settings: VocabularySettings, training: bool
) -> None:
    if not counts.frequent:
        raise InputError(
            f"no word reaches vocabulary.min_count={settings.min_count}: in {rows.documents:,} "
            f"documents and {rows.tokens:,} tokens, the commonest of {counts.distinct:,} words has "
            f"count {counts.highest_count}.\nAdd text, or use --set vocabulary.min_count=1"
        )
    if training and len(counts.commonest) < 2:
        raise InputError(one_word_message(settings))


def _log_summary(manifest: CorpusManifest, before: CorpusManifest | None) -> None:
    summary, rows = manifest.summary, manifest.summary.rows
    if before and (gone := sorted(before.files.keys() - manifest.files.keys())):
        lost = sum(before.files[path].rows.documents for path in gone)
        log.warning(
            f"{len(gone):,} file(s) and {lost:,} documents left the corpus, first {gone[0]}"
        )
    log.info(
        f"Prepared {rows.documents:,} documents ({rows.empty_documents:,} empty), {rows.tokens:,} "
        f"tokens and a vocabulary of {summary.vocabulary_size:,} in {summary.seconds:.1f} s."
    )
    if left_out := summary.frequent_words - summary.vocabulary_size:
        log.warning(f"vocabulary.max_size left out {left_out:,} words that reach min_count.")
    damaged = {
        path: file.rows.rejected for path, file in manifest.files.items() if file.rows.rejected
    }
    for reason, count in rows.rejected.items():
        first = next(path for path in damaged if reason in damaged[path])
        log.warning(f"{count:,} row(s) rejected, the first in {first}: {reason}.")
