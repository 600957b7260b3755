"""The Spark jobs that read and tokenize input into staged parts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.corpus.frames import stage_frame
from sparknlp_embed.corpus.listing import InputFile
from sparknlp_embed.corpus.readers.files import BLOCK_SIZE, check_rejected, read_blocks
from sparknlp_embed.corpus.readers.rows import ParsedRows, TextBlock, checked_block
from sparknlp_embed.corpus.splits import Split, plan_splits
from sparknlp_embed.corpus.staging import Batch, StagedPart, rows_by_file
from sparknlp_embed.errors import InputError, UnreadableError
from sparknlp_embed.runtime.batching import batched_by_size
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import PartRecord
from sparknlp_embed.store.parts import part_name, read_documents, read_rejected

if TYPE_CHECKING:
    from pyspark import SparkContext
    from pyspark.sql import DataFrame


def take_in(
    context: SparkContext,
    sources: Sequence[InputFile],
    frames: Mapping[str, DataFrame],
    batch: Batch,
) -> list[StagedPart]:
    """Stage the parts of `sources`, which are files unless `frames` has their name."""
    files = [source for source in sources if source.location.uri not in frames]
    staged: list[StagedPart] = []
    if splits := plan_splits(files, context.defaultParallelism):
        tasks = context.parallelize(splits, len(splits))
        staged = tasks.flatMap(lambda split: stage_split(split, batch)).collect()
    tables = [source for source in sources if source.location.uri in frames]
    for number, source in enumerate(tables):
        staged += stage_frame(frames[source.location.uri], source, number, batch)
    staged.sort(key=lambda part: part.record.name)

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


def stage_split(split: Split, batch: Batch) -> Iterator[StagedPart]:
    """One task's work: read, tokenize and stage the parts of `split`."""
    for index, blocks in enumerate(_part_blocks(split, batch.is_tolerant)):
        name = part_name(batch.number, split.pack + 1, index * split.shares + split.share)
        yield batch.stage_text(name, blocks)


def rewrite_without(
    context: SparkContext,
    root: Location,
    parts: Sequence[tuple[PartRecord, list[str]]],
    batch: Batch,
) -> list[StagedPart]:
    """Stage a copy of each stored part with no trace of the given files."""

    def rewrite(index: int, name: str, retired: list[str]) -> StagedPart:
        def others(table: pa.Table) -> np.ndarray:
            return ~pc.is_in(table["file"], pa.array(retired)).to_numpy(zero_copy_only=False)

        documents = read_documents(root, name)
        rejected = read_rejected(root, name)
        kept = documents.select(others(documents.places)), rejected.filter(others(rejected))
        return batch.stage(part_name(batch.number, 0, index), *kept, {})

    tasks = [(index, part.name, retired) for index, (part, retired) in enumerate(parts)]
    return context.parallelize(tasks).map(lambda task: rewrite(*task)).collect() if tasks else []


def _part_blocks(split: Split, is_tolerant: bool) -> Iterator[list[TextBlock]]:
    """Each part's blocks: one block of a large file, or those of several small files."""

    def read(file: InputFile) -> Iterator[TextBlock]:
        try:
            yield from read_blocks(file, BLOCK_SIZE, split.share, split.shares)
        except InputError as error:
            if not is_tolerant:
                raise
            yield replace(checked_block(file, ParsedRows()), error=str(error))

    blocks = map(read, split.files)
    # A pack holds up to a block, unless its files unpack to more than they seemed to.
    limit = 1.5 * BLOCK_SIZE if len(split.files) > 1 else 0
    return batched_by_size(chain.from_iterable(blocks), lambda b: b.documents["text"].nbytes, limit)
