"""The prepare stage: bring a store's documents and vocabulary up to date with its inputs."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.config.section import Shapes
from sparknlp_embed.corpus.changes import Changes
from sparknlp_embed.corpus.duplicates import count_repeated_ids, remove_duplicates
from sparknlp_embed.corpus.erased import Erased
from sparknlp_embed.corpus.in_flight import changed_since_listed
from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.intake import rewrite_without, take_in
from sparknlp_embed.corpus.messages import (
    check_vocabulary,
    log_summary,
    report_changes,
    report_copies,
)
from sparknlp_embed.corpus.phrases import learn_phrases
from sparknlp_embed.corpus.staging import (
    Batch,
    Place,
    StagedPart,
    checksums_by_file,
    rows_by_file,
    summed_by_file,
)
from sparknlp_embed.corpus.stamps import save_stamps
from sparknlp_embed.corpus.survey import nothing_left
from sparknlp_embed.corpus.vocabulary import Tally, count_vocabulary
from sparknlp_embed.errors import UnreadableError
from sparknlp_embed.runtime.inputs import DATAFRAME, TABLE
from sparknlp_embed.runtime.request import Request
from sparknlp_embed.runtime.run import Run
from sparknlp_embed.store import schemas
from sparknlp_embed.store.corpora import Placed, commit_corpus, part_paths, totals_folder
from sparknlp_embed.store.erasures import note_added_masks
from sparknlp_embed.store.garbage_collection import delete_old_parts
from sparknlp_embed.store.history import VECTORS, Quarantined
from sparknlp_embed.store.layout import TOKENIZER, Store, table_file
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

if TYPE_CHECKING:
    from pyspark import SparkContext

log = logging.getLogger(__name__)


# From the changes, and the parts and files that the corpus would have, to the files to set aside.
Screen = Callable[[Changes, list[Placed], dict[str, FileRecord]], list[Quarantined]]


def update_corpus(
    run: Run, changes: Changes, fewest_words: int, screen: Screen | None = None
) -> tuple[CorpusManifest, Changes]:
    """Apply the changes. Returns the corpus, and the changes less any file that had to stay out.

    `fewest_words` is the smallest vocabulary that the run's other stages can use. `screen` sees
    the text before any of it is counted.
    """
    while True:
        try:
            corpus, changes = _update(run, changes, fewest_words, screen)
        except _StillWrittenError as error:
            changes = changes.postponing(error.files)
        except UnreadableError as error:
            changes = changes.without_unreadable(error.reasons)
        except _UnfitError as error:
            changes = changes.setting_aside(error.entries)
        else:
            report_changes(run, changes.listing())
            report_copies(run, changes)
            if changes.is_surveyed:
                save_stamps(run.store, VECTORS, changes.inputs.stamps)
            return corpus, changes
        changes.check_last_good_text()
        if not changes.fingerprints:
            raise nothing_left(run.store.root, changes.quarantined)


class _StillWrittenError(Exception):
    def __init__(self, files: set[str]):
        self.files = files


class _UnfitError(Exception):
    def __init__(self, entries: list[Quarantined]):
        self.entries = entries


def _update(
    run: Run, changes: Changes, fewest_words: int, screen: Screen | None
) -> tuple[CorpusManifest, Changes]:
    store, settings, stored = run.store, run.settings, changes.stored

    def check_fit(parts: list[Placed], files: dict[str, FileRecord]) -> None:
        if screen and (unfit := screen(changes, parts, files)):
            raise _UnfitError(unfit)

    is_whole = not (changes.to_read or changes.damaged or changes.erased_parts)
    wanted = changes.made_from(settings.for_corpus(changes.were_sessions))
    if stored and is_whole and stored.made_from.matches(wanted):
        check_fit([(store.root, part) for part in stored.parts], stored.files)
        check_vocabulary(stored.summary, fewest_words)
        log.info("The corpus is up to date.")
        return stored, changes

    log.info(f"Preparing: {len(changes.to_read):,} file(s) or table(s) to read.")
    context = run.cluster.context
    start = time.perf_counter()
    number = stored.summary.number + 1 if stored else 1
    tokenizer = Tokenizer(settings.text) if changes.learns_phrases else changes.tokenizer
    batch = Batch(
        number,
        run.staging,
        tokenizer,
        settings.input.deduplicate,
        is_tolerant=changes.is_tolerant,
        erased=Erased.read(store),
    )
    whole, mixed = _sort_parts(changes)
    rewritten = rewrite_without(context, store.root, mixed, batch)
    earlier = [(store.root, part.name) for part in whole] + [part.place for part in rewritten]
    tokenizer, staged = _read(context, changes, earlier, batch)
    changes = replace(changes, inputs=changes.inputs.with_checksums(checksums_by_file(staged)))
    read, nothing = rows_by_file(staged), RowCounts()
    lost = summed_by_file(pair for part in rewritten for pair in part.left_out.items())
    shorter = {
        n: changes.kept[n].model_copy(update={"rows": changes.kept[n].rows + lost[n]}) for n in lost
    }
    files = (
        changes.kept
        | shorter
        | {
            source.name: FileRecord(
                fingerprint=source.fingerprint,
                rows=read.get(source.name, nothing),
                modified=_modified(changes, source),
            )
            for source in changes.to_read
        }
    )
    new_parts = rewritten + staged
    check_fit(
        [*((store.root, p) for p in whole), *((p.attempt, p.record) for p in new_parts)], files
    )

    places = earlier + [part.place for part in staged]
    tally = _tally(store, None if changes.damaged else stored, places)
    rows = RowCounts.total([record.rows for record in files.values()])
    settings = settings.for_corpus(rows.are_sessions)
    counts = count_vocabulary(context, tally, settings.vocabulary, run.staging)
    summary = CorpusSummary(
        number=number,
        text=settings.text,
        revision=tokenizer.revision,
        vocabulary=settings.vocabulary,
        deduplicated=batch.deduplicate,
        rows=rows,
        repeated_ids=count_repeated_ids(context, places) if _ids_can_repeat(run.request) else 0,
        distinct_words=counts.distinct,
        highest_count=counts.highest_count,
        frequent_words=counts.frequent,
        vocabulary_size=len(counts.commonest),
        vocabulary_tokens=pc.sum(counts.commonest["count"], min_count=0).as_py(),
    )
    check_vocabulary(summary, fewest_words)
    for_queries = tokenizer
    if summary.rows.are_token_lists:
        words = counts.commonest["token"].to_pylist()
        for_queries = tokenizer.replacing(for_token_lists=True).knowing(words)
    folder = _stage_folder(run, counts.commonest, for_queries)
    listed = stored.contents if stored else {}
    manifest = CorpusManifest(
        summary=summary.model_copy(update={"seconds": time.perf_counter() - start}),
        files=dict(sorted(files.items())),
        parts=sorted([*whole, *(part.record for part in new_parts)], key=lambda part: part.name),
        made_from=changes.made_from(settings, tokenizer),
        contents={path: listed[path] for part in whole for path in part_paths(store, part)},
    )
    if stored:
        note_added_masks(store, stored.summary.text, settings.text)
    # The settings first: a crash in between must not leave a corpus whose inputs are forgotten.
    run.request.remember(Shapes.INPUT | Shapes.WORDS | Shapes.CORPUS)
    attempts = {part.record.name: part.attempt for part in new_parts}
    manifest = commit_corpus(
        store, manifest, folder, attempts, counts.totals, run.cluster.checksums
    )
    delete_old_parts(store)
    run.count("prepare", time.perf_counter() - start)
    log_summary(manifest, stored)
    return manifest, changes


def _modified(changes: Changes, source: InputFile) -> datetime | None:
    """When an input got its content."""
    if (stamp := changes.inputs.stamps.get(source.name)) and stamp.since_ns and not source.table:
        return datetime.fromtimestamp(stamp.since_ns / 1e9, UTC)
    old = changes.stored.files.get(source.name) if changes.stored else None
    return old.modified if old and old.fingerprint == source.fingerprint else datetime.now(UTC)


def _stage_folder(run: Run, words: pa.Table, tokenizer: Tokenizer) -> Location:
    """Give the `words` their ids, and write the vocabulary and the tokenizer to a new folder."""
    folder = run.staging / uuid4().hex
    ids = assign_ids(run.store, words["token"].cast(pa.string()), run.staging)
    vocabulary = pa.table([ids, *words.columns], schema=schemas.VOCABULARY)
    table_file(folder / "vocabulary").write_table(vocabulary)
    (folder / TOKENIZER).write_text(tokenizer.to_json())
    return folder


def _read(
    context: SparkContext, changes: Changes, earlier: list[Place], batch: Batch
) -> tuple[Tokenizer, list[StagedPart]]:
    """Stage the new documents, and give the tokenizer that their words come from."""
    try:
        staged = take_in(context, changes.to_read, changes.inputs.frames, batch)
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
    if stored and (totals := _stored_totals(store, stored)):
        before = {(store.root, part.name) for part in stored.parts}
        added, removed = sorted(set(places) - before), sorted(before - set(places))
        if len(totals) + len(added) + len(removed) < len(places):
            return Tally(added, removed, totals, stored.summary.distinct_words)
    return Tally(places)


def _stored_totals(store: Store, corpus: CorpusManifest) -> list[Location]:
    folder = totals_folder(store, corpus.summary.number)
    return [file for file in folder.children() if store.relative(file) in corpus.contents]


def _ids_can_repeat(request: Request) -> bool:
    inputs = request.inputs
    return any(inputs[name].id_column or name.startswith((TABLE, DATAFRAME)) for name in inputs)


def _sort_parts(changes: Changes) -> tuple[list[PartRecord], list[tuple[PartRecord, list[str]]]]:
    """The stored parts that stay as they are, and those that lose some files, with those files."""
    whole, mixed = [], []
    for part in changes.stored.parts if changes.stored else []:
        retired = [file for file in part.files if file not in changes.kept]
        if not retired and part.name not in changes.erased_parts:
            whole.append(part)
        elif len(retired) < len(part.files):
            mixed.append((part, retired))
    return whole, mixed
