"""Parts that tasks have written, and that are not yet in the store."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import pyarrow as pa

from sparknlp_embed.corpus.readers.rows import TextBlock
from sparknlp_embed.store import schemas
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import PartRecord, RowCounts
from sparknlp_embed.store.parts import Documents, read_rejected, write_part
from sparknlp_embed.text.tokenizer import Tokenizer

Place = tuple[Location, str]  # the folder that holds a part, and its name
Handle = Callable[[Place, Documents, pa.Table], Any]  # the table has the rejected rows


@dataclass(frozen=True)
class StagedPart:
    """A part that one task attempt wrote. Spark hands the driver those of one attempt only."""

    attempt: Location
    record: PartRecord
    stored: dict[str, RowCounts]  # by file
    left_out: dict[str, RowCounts]
    result: Any = None  # of the batch's `handle`
    first_rejected: list[tuple[str, int, str]] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)  # by file, if the batch is tolerant

    @property
    def place(self) -> Place:
        return self.attempt, self.record.name


@dataclass(frozen=True)
class Batch:
    """The parts that one run adds: their batch number, and how they are tokenized and staged."""

    number: int
    staging: Location
    tokenizer: Tokenizer
    deduplicate: bool = False
    handle: Handle | None = None  # what is done with a part in place of writing it
    is_tolerant: bool = False  # whether tasks go on after a file that they cannot read

    def stage(
        self, name: str, documents: Documents, rejected: pa.Table, left_out: dict[str, RowCounts]
    ) -> StagedPart:
        """Write a part to a folder that no other attempt uses."""
        attempt, lengths = self.staging / uuid4().hex, documents.tokens.lengths
        stored = {
            file: RowCounts(
                documents=end - start,
                tokens=int(lengths[start:end].sum()),
                empty_documents=int((lengths[start:end] == 0).sum()),
            )
            for file, start, end in documents.by_file()
        }
        files = sorted({*stored, *left_out, *rejected["file"].unique().to_pylist()})
        result = self.handle((attempt, name), documents, rejected) if self.handle else None
        row_groups = [] if self.handle else write_part(attempt, name, documents, rejected)
        record = PartRecord(name=name, files=files, row_group_tokens=row_groups)
        return StagedPart(attempt, record, stored, left_out, result)

    def restage(
        self, part: StagedPart, documents: Documents, left_out: dict[str, RowCounts]
    ) -> StagedPart:
        """Write `part` again, with other documents."""
        return self.stage(part.record.name, documents, read_rejected(*part.place), left_out)

    def stage_text(self, name: str, blocks: Sequence[TextBlock]) -> StagedPart:
        """Tokenize blocks of text into a part."""
        table = pa.concat_tables(block.documents for block in blocks)
        texts = table["text"].combine_chunks()
        files = pa.concat_arrays([pa.repeat(b.file, len(b.documents)) for b in blocks])
        hashes = _text_hashes(texts) if self.deduplicate else pa.nulls(len(texts), pa.string())
        places = table.drop_columns("text").add_column(0, "file", files)
        places = places.append_column("text_hash", hashes)
        documents = Documents(places, self.tokenizer.encode(texts))
        left_out = _summed_by_file((block.file, _left_out(block)) for block in blocks)
        rows = [(block.file, *row) for block in blocks for row in block.rejected]
        rejected = pa.table(list(zip(*rows, strict=True)) or [(), (), ()], schema=schemas.REJECTED)
        part = self.stage(name, documents, rejected, left_out)
        part.first_rejected.extend((b.file, *row) for b in blocks for row in b.rejected[:3])
        part.errors.update({block.file: block.error for block in blocks if block.error})
        return part


def rows_by_file(parts: Sequence[StagedPart]) -> dict[str, RowCounts]:
    """Each input file's row counts, summed over `parts`: those stored and those left out."""
    pairs = (pair for part in parts for pair in (*part.stored.items(), *part.left_out.items()))
    return _summed_by_file(pairs)


def _summed_by_file(pairs: Iterable[tuple[str, RowCounts]]) -> dict[str, RowCounts]:
    rows: dict[str, RowCounts] = {}
    nothing = RowCounts()  # most files leave nothing out, and adding that is slow
    for file, counts in pairs:
        if file not in rows:
            rows[file] = counts
        elif counts != nothing:
            rows[file] += counts
    return rows


def _left_out(block: TextBlock) -> RowCounts:
    reasons = Counter(reason for _, reason in block.rejected)
    return RowCounts(blank_rows=block.blank, token_lists=block.lists, rejected=reasons)


def _text_hashes(texts: pa.Array) -> pa.Array:
    """Digests that ignore the line ending, and other white space around the text."""
    contents = texts.cast(pa.large_binary()).to_pylist()
    digests = [hashlib.blake2b(content.strip(), digest_size=16).hexdigest() for content in contents]
    return pa.array(digests, pa.string())
