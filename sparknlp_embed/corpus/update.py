"""The prepare stage: bring a store's documents and vocabulary up to date with its inputs."""

import hashlib
import json
import logging
import time
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.changes import Changes
from sparknlp_embed.corpus.duplicates import count_repeated_ids, remove_duplicates
from sparknlp_embed.corpus.in_flight import changed_since_listed
from sparknlp_embed.corpus.intake import rewrite_without, take_in
from sparknlp_embed.corpus.messages import check_vocabulary, log_summary, report_changes
from sparknlp_embed.corpus.phrases import learn_phrases
from sparknlp_embed.corpus.staging import Batch, Place, StagedPart, rows_by_file
from sparknlp_embed.corpus.vocabulary import Tally, count_vocabulary
from sparknlp_embed.runtime.inputs import DATAFRAME, TABLE
from sparknlp_embed.runtime.request import Request
from sparknlp_embed.runtime.run import Run
from sparknlp_embed.store import schemas
from sparknlp_embed.store.corpora import commit_corpus, place_corpus, totals_folder
from sparknlp_embed.store.features import table_files
from sparknlp_embed.store.garbage_collection import delete_old_parts
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.manifests import (
    CorpusManifest,
    CorpusSummary,
    FileRecord,
    PartRecord,
    RowCounts,
)
from sparknlp_embed.store.registry import assign_ids
from sparknlp_embed.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from pyspark import SparkContext

log = logging.getLogger(__name__)


def update_corpus(run: Run, changes: Changes, fewest_words: int) -> tuple[CorpusManifest, Changes]:
    """The corpus, and the changes that it has, which lack any file that changed as it was read.

    `fewest_words` is the smallest vocabulary that the run's other stages can use.
    """
    while True:
        report_changes(run, changes)
        try:
            return _update(run, changes, fewest_words), changes
        except _StillWrittenError as error:
            changes = changes.postponing(error.files)


class _StillWrittenError(Exception):
    def __init__(self, files: set[str]):
        self.files = files


def _update(run: Run, changes: Changes, fewest_words: int) -> CorpusManifest:
    request, store, settings, staging = run.request, run.store, run.settings, run.staging
    stored = changes.stored
    same_files = stored and not changes.to_read and len(changes.kept) == len(stored.files)
    if stored and same_files and stored.summary.vocabulary == settings.vocabulary:
        check_vocabulary(stored.summary, fewest_words)
        log.info("The corpus is up to date.")
        return stored

    log.info(f"Preparing: {len(changes.to_read):,} file(s) or table(s) to read.")
    context = run.cluster.context
    start = time.perf_counter()
    number = stored.summary.number + 1 if stored else 1
    tokenizer = Tokenizer(settings.text) if changes.learns_phrases else changes.tokenizer
    batch = Batch(number, staging, tokenizer, settings.input.deduplicate)
    whole, mixed = _sort_parts(changes)
    rewritten = rewrite_without(context, store.root, mixed, batch)
    earlier = [(store.root, part.name) for part in whole] + [part.place for part in rewritten]
    tokenizer, staged = _read(context, changes, earlier, batch)
    read, nothing = rows_by_file(staged), RowCounts()
    files = changes.kept | {
        (name := source.location.uri): FileRecord(
            fingerprint=source.fingerprint, rows=read.get(name, nothing)
        )
        for source in changes.to_read
    }
    rows = RowCounts.total([record.rows for record in files.values()])
    attempts = {part.record.name: part.attempt for part in rewritten + staged}
    parts = sorted([*whole, *(p.record for p in rewritten + staged)], key=lambda part: part.name)

    places = earlier + [part.place for part in staged]
    counts = count_vocabulary(context, _tally(store, stored, places), settings.vocabulary, staging)
    summary = CorpusSummary(
        number=number,
        text=settings.text,
        vocabulary=settings.vocabulary,
        deduplicated=batch.deduplicate,
        rows=rows,
        repeated_ids=count_repeated_ids(context, places) if _ids_can_repeat(request) else 0,
        distinct_words=counts.distinct,
        highest_count=counts.highest_count,
        frequent_words=counts.frequent,
        vocabulary_size=len(counts.commonest),
        vocabulary_tokens=pc.sum(counts.commonest["count"], min_count=0).as_py(),
        seconds=0,
        digest=_digest(files, tokenizer, settings),
    )
    check_vocabulary(summary, fewest_words)
    ids = assign_ids(store, counts.commonest["token"].cast(pa.string()), staging)
    vocabulary = pa.table([ids, *counts.commonest.columns], schema=schemas.VOCABULARY)
    place_corpus(store, number, attempts, vocabulary, counts.totals, staging)
    summary = summary.model_copy(update={"seconds": time.perf_counter() - start})
    manifest = CorpusManifest(summary=summary, files=dict(sorted(files.items())), parts=parts)
    # The settings first: a crash in between must not leave a corpus whose inputs are forgotten.
    request.remember("input", "text", "vocabulary")
    commit_corpus(store, manifest, tokenizer)
    delete_old_parts(store)
    run.count("prepare", time.perf_counter() - start)
    log_summary(manifest, stored)
    return manifest


def _read(
    context: "SparkContext", changes: Changes, earlier: list[Place], batch: Batch
) -> tuple[Tokenizer, list[StagedPart]]:
    """Stage the new documents, and give the tokenizer that their words come from."""
    try:
        staged = take_in(context, changes.to_read, changes.frames, batch)
    except Exception:  # such as an archive that ends too soon
        _check_settled(changes)
        raise
    _check_settled(changes)
    if staged and batch.deduplicate:
        staged = remove_duplicates(context, earlier, staged, batch)
    if changes.learns_phrases:
        tokenizer, staged = learn_phrases(context, staged, batch)
        log.info(f"Found {len(tokenizer.phrase_list):,} phrase(s).")
        return tokenizer, staged
    return batch.tokenizer, staged


def _check_settled(changes: Changes) -> None:
    if files := changed_since_listed(changes.files_to_read):
        raise _StillWrittenError(files)


def _tally(store: Store, stored: CorpusManifest | None, places: list[Place]) -> Tally:
    """The stored totals and what differs from them, unless adding up all parts is less work."""
    if stored and (totals := table_files(totals_folder(store, stored.summary.number))):
        before = {(store.root, part.name) for part in stored.parts}
        added, removed = sorted(set(places) - before), sorted(before - set(places))
        if len(totals) + len(added) + len(removed) < len(places):
            return Tally(added, removed, totals, stored.summary.distinct_words)
    return Tally(places)


def _digest(files: dict[str, FileRecord], tokenizer: Tokenizer, settings: Settings) -> str:
    prints = {path: record.fingerprint.model_dump() for path, record in files.items()}
    facts = [prints, tokenizer.to_json(), dict(settings.vocabulary), settings.input.deduplicate]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:32]


def _ids_can_repeat(request: Request) -> bool:
    inputs = request.inputs
    return any(inputs[name].id_column or name.startswith((TABLE, DATAFRAME)) for name in inputs)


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
