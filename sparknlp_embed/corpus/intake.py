"""The Spark jobs that read and tokenize input into staged parts."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, groupby
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.corpus.extents import cut_into_extents, text_size
from sparknlp_embed.corpus.frames import stage_frame
from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.long_documents import read_to_the_end
from sparknlp_embed.corpus.readers.files import BLOCK_SIZE, check_rejected, read_blocks, reading
from sparknlp_embed.corpus.readers.rows import TextBlock, failed_block
from sparknlp_embed.corpus.splits import Split, plan_tasks
from sparknlp_embed.corpus.staging import Batch, StagedPart, rows_by_file
from sparknlp_embed.errors import InputError, UnreadableError
from sparknlp_embed.runtime.batching import batched_by_size
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import PartRecord, RowCounts
from sparknlp_embed.store.parts import part_name, read_documents, read_rejected

if TYPE_CHECKING:
    from pyspark import RDD, SparkContext
    from pyspark.sql import DataFrame

_PART_SIZE = BLOCK_SIZE * 3 // 2


def take_in(
    context: SparkContext | None,
    sources: Sequence[InputFile],
    frames: Mapping[str, DataFrame],
    batch: Batch,
) -> list[StagedPart]:
    """Stage the parts of `sources`, which are files or the units of `frames`.

    Sources for which `is_one_block` holds need no `context`.
    """
    if context:
        parts = (p for job in staging_jobs(context, sources, frames, batch) for p in job.collect())
    else:
        parts = (p for task in plan_tasks(sources, 1) for s in task for p in stage_split(s, batch))
    staged = sorted(parts, key=lambda part: part.record.name)

    rows = rows_by_file(staged)
    first_rejected: dict[str, list[tuple[int, str]]] = {}
    for path, row, reason in (row for part in staged for row in part.first_rejected):
        first_rejected.setdefault(path, []).append((row, reason))
    errors = {name: error for part in staged for name, error in part.errors.items()}
    for source in sources:
        if first := first_rejected.get(name := source.name):
            try:
                check_rejected(source, rows[name].documents, rows[name].rejected, first)
            except InputError as error:
                errors.setdefault(name, str(error))
    if errors:
        raise UnreadableError(errors)
    return staged


def is_one_block(sources: Sequence[InputFile]) -> bool:
    """Whether these are files that one task would read."""
    return not any(s.table for s in sources) and sum(map(text_size, sources)) <= BLOCK_SIZE


def staging_jobs(
    context: SparkContext,
    sources: Sequence[InputFile],
    frames: Mapping[str, DataFrame],
    batch: Batch,
) -> Iterator[RDD[StagedPart]]:
    """The jobs that stage the parts of `sources`: one for all files, and one for each frame."""
    files = cut_into_extents(context, [source for source in sources if not source.table])
    if tasks := plan_tasks(files, context.defaultParallelism):
        job = context.parallelize(tasks, len(tasks))
        yield job.flatMap(lambda task: (part for s in task for part in stage_split(s, batch)))
    for number, table in enumerate(
        dict.fromkeys(source.table for source in sources if source.table)
    ):
        units = [source for source in sources if source.table == table]
        yield stage_frame(frames[table], units, number, batch)


def stage_split(split: Split, batch: Batch) -> Iterator[StagedPart]:
    """Read, tokenize and stage the parts of `split`."""
    for index, blocks in enumerate(_part_blocks(split, batch)):
        name = part_name(batch.number, split.pack + 1, index * split.shares + split.share)
        yield batch.stage_text(name, blocks)


def rewrite_without(
    context: SparkContext,
    root: Location,
    parts: Sequence[tuple[PartRecord, list[str]]],
    batch: Batch,
) -> list[StagedPart]:
    """Stage a copy of each stored part with no trace of the given files, or of erased documents.

    A copy's `left_out` is what to add to each file's counts.
    """

    def rewrite(index: int, name: str, retired: list[str]) -> StagedPart:
        def others(table: pa.Table) -> np.ndarray:
            return ~pc.is_in(table["file"], pa.array(retired, pa.string())).to_numpy(
                zero_copy_only=False
            )

        documents = read_documents(root, name)
        rejected = read_rejected(root, name)
        documents, erased = batch.without_erased(documents.select(others(documents.places)))
        changes = {
            file: RowCounts(
                documents=-rows.documents,
                tokens=-rows.tokens,
                empty_documents=-rows.empty_documents,
                erased=rows.documents,
            )
            for file, rows in erased.items()
        }
        name = part_name(batch.number, 0, index)
        return batch.stage(name, documents, rejected.filter(others(rejected)), changes)

    tasks = [(index, part.name, retired) for index, (part, retired) in enumerate(parts)]
    return context.parallelize(tasks).map(lambda task: rewrite(*task)).collect() if tasks else []


def _part_blocks(split: Split, batch: Batch) -> Iterator[list[TextBlock]]:
    """Each part's blocks: one of a shared file, a very long document, or as many as fill it."""
    # A pack or an extent holds about a block, unless it unpacks to more than it seemed to.
    block_size, limit = (BLOCK_SIZE, 0) if split.is_shareable else (BLOCK_SIZE // 4, _PART_SIZE)

    def read(file: InputFile) -> Iterator[TextBlock]:
        try:
            for block in read_blocks(file, block_size, split.share, split.shares):
                with reading(file):
                    yield read_to_the_end(block, batch.tokenizer) if block.rest else block
        except InputError as error:
            if not batch.is_tolerant:
                raise
            yield failed_block(file, error)

    def size_of(block: TextBlock) -> int:
        return block.documents.drop_columns(["row", "document_id"]).nbytes

    blocks = chain.from_iterable(map(read, split.files))
    for is_long, own in groupby(blocks, lambda block: block.long_text is not None):
        yield from batched_by_size(own, size_of, 0 if is_long else limit)
