"""The Spark job that reads, tokenizes and stores a batch of input files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from uuid import uuid4

from sparknlp_embed.corpus.encoding import encode_part
from sparknlp_embed.corpus.listing import InputFile
from sparknlp_embed.corpus.readers.files import BLOCK_SIZE, check_rejected, read_blocks
from sparknlp_embed.corpus.readers.rows import Block
from sparknlp_embed.corpus.splits import Split, plan_splits
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import FileRecord, PartRecord, RowCounts
from sparknlp_embed.store.parts import part_name, read_part, write_part
from sparknlp_embed.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from pyspark import SparkContext


@dataclass(frozen=True)
class StagedPart:
    """A part that a task attempt wrote. Spark hands the driver those of one attempt only."""

    attempt: Location
    record: PartRecord
    rows: dict[str, RowCounts] = field(default_factory=dict)
    first_rejected: list[tuple[str, int, str]] = field(default_factory=list)


def take_in(
    context: "SparkContext",
    files: Sequence[InputFile],
    tokenizer: Tokenizer,
    batch: int,
    staging: Location,
) -> tuple[list[StagedPart], dict[str, FileRecord]]:
    """Stage the parts of `files`, and say what became of each file's rows."""
    if not files:
        return [], {}
    splits = plan_splits(files, context.defaultParallelism)
    tasks = context.parallelize(splits, len(splits))
    staged = tasks.flatMap(lambda split: stage_split(split, tokenizer, batch, staging)).collect()
    staged.sort(key=lambda part: part.record.name)
    rows = {file.location.uri: RowCounts() for file in files}
    first_rejected: dict[str, list[tuple[int, str]]] = {}
    for part in staged:
        for path, counts in part.rows.items():
            rows[path] += counts
        for path, number, reason in part.first_rejected:
            first_rejected.setdefault(path, []).append((number, reason))
    records = {}
    for file in files:
        path = file.location.uri
        check_rejected(
            file, rows[path].documents, rows[path].rejected, first_rejected.get(path, [])
        )
        records[path] = FileRecord(fingerprint=file.fingerprint, rows=rows[path])
    return staged, records


def stage_split(
    split: Split, tokenizer: Tokenizer, batch: int, staging: Location
) -> Iterator[StagedPart]:
    """One task: write a split's parts to a folder that no other attempt uses."""
    attempt = staging / uuid4().hex
    for index, blocks in enumerate(_part_blocks(split)):
        name = part_name(batch, split.pack + 1, index * split.shares + split.share)
        tables, rows = encode_part(name, blocks, tokenizer)
        record = PartRecord(
            name=name, files=list(rows), row_group_tokens=write_part(attempt, name, tables)
        )
        first_rejected = [(block.file, *row) for block in blocks for row in block.rejected[:3]]
        yield StagedPart(attempt, record, rows, first_rejected)


def rewrite_without(
    context: "SparkContext",
    root: Location,
    parts: Sequence[tuple[PartRecord, list[str]]],
    batch: int,
    staging: Location,
) -> list[StagedPart]:
    """Stage a copy of each stored part, less the given files, which have changed or gone."""

    def rewrite(task: tuple[int, tuple[PartRecord, list[str]]]) -> StagedPart:
        index, (part, retired) = task
        attempt, name = staging / uuid4().hex, part_name(batch, 0, index)
        tokens = write_part(attempt, name, read_part(root, part.name).without(retired, name))
        files = sorted(set(part.files) - set(retired))
        return StagedPart(attempt, PartRecord(name=name, files=files, row_group_tokens=tokens))

    return context.parallelize(list(enumerate(parts))).map(rewrite).collect() if parts else []


def _part_blocks(split: Split) -> Iterator[list[Block]]:
    """A part is one block of a file that has a pack to itself, or several small files."""
    blocks: list[Block] = []
    size = 0
    for file in split.files:
        for block in read_blocks(file, BLOCK_SIZE, split.share, split.shares):
            blocks.append(block)
            size += block.documents["text"].nbytes
            if size >= BLOCK_SIZE or len(split.files) == 1:
                yield blocks
                blocks, size = [], 0
    if blocks:
        yield blocks
