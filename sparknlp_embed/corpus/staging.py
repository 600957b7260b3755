"""Parts that tasks have written, and that are not yet in the store."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.corpus.erased import Erased
from sparknlp_embed.corpus.long_documents import text_hashes
from sparknlp_embed.corpus.readers.rows import TextBlock
from sparknlp_embed.store import schemas
from sparknlp_embed.store.checksums import checksum_from
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import PartRecord, RowCounts
from sparknlp_embed.store.parts import Documents, read_rejected, write_part
from sparknlp_embed.text.long_texts import without_long_tokens
from sparknlp_embed.text.tokenized import Tokenized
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
    checksum_shares: list[tuple[str, int]] = field(default_factory=list)  # of unread files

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
    erased: Erased | None = None  # the documents that stay out

    def stage(
        self, name: str, documents: Documents, rejected: pa.Table, left_out: dict[str, RowCounts]
    ) -> StagedPart:
        """Write a part to a folder that no other attempt uses."""
        attempt, stored = self.staging / uuid4().hex, _counts_by_file(documents)
        files = sorted({*stored, *left_out, *rejected["file"].unique().to_pylist()})
        result = self.handle((attempt, name), documents, rejected) if self.handle else None
        row_groups = [] if self.handle else write_part(attempt, name, documents, rejected)
        record = PartRecord(name=name, files=files, row_group_tokens=row_groups)
        return StagedPart(attempt, record, stored, left_out, result)

    def restage(
        self, part: StagedPart, documents: Documents, left_out: dict[str, RowCounts]
    ) -> StagedPart:
        """Write `part` again, with other documents."""
        staged = self.stage(part.record.name, documents, read_rejected(*part.place), left_out)
        return replace(staged, checksum_shares=part.checksum_shares)

    def stage_text(self, name: str, blocks: Sequence[TextBlock]) -> StagedPart:
        """Tokenize blocks of text into a part. One with a `long_text` comes alone."""
        table = pa.concat_tables((block.documents for block in blocks), promote_options="default")
        tokens, digests = blocks[0].long_text or self._tokenize(table)
        no_hashes = pa.nulls(len(table), pa.string())
        hashes = pa.array(digests, pa.string()) if self._hashes_texts else no_hashes
        tokens, too_long = without_long_tokens(tokens)
        owners = np.repeat(np.arange(len(blocks)), [len(block.documents) for block in blocks])
        files = pa.array([block.file for block in blocks]).take(owners)
        places = table.select([n for n in table.column_names if n not in ("text", "tokens")])
        places = places.add_column(0, "file", files).append_column("text_hash", hashes)
        lost = np.bincount(owners, too_long, len(blocks)).astype(int).tolist()
        left_out = summed_by_file(map(_left_out, blocks, lost, strict=True))
        rows = [row for block in blocks for row in _rejected(block)]
        rejected = pa.table(list(zip(*rows, strict=True)) or [(), (), ()], schema=schemas.REJECTED)
        documents, erased = self.without_erased(Documents(places, tokens))
        if not self.deduplicate:
            bare = documents.places.drop_columns("text_hash")
            documents = replace(
                documents, places=bare.append_column("text_hash", no_hashes[: len(bare)])
            )
        counts = ((file, RowCounts(erased=rows.documents)) for file, rows in erased.items())
        part = self.stage(name, documents, rejected, summed_by_file([*left_out.items(), *counts]))
        part.first_rejected.extend(row for block in blocks for row in _rejected(block)[:3])
        part.errors.update({block.file: block.error for block in blocks if block.error})
        part.checksum_shares.extend((b.file, b.checksum_share) for b in blocks if b.checksum_share)
        return part

    def without_erased(self, documents: Documents) -> tuple[Documents, dict[str, RowCounts]]:
        """The other documents, and for each file the counts of those that are erased."""
        if not self.erased or not (is_erased := self.erased.among(documents)).any():
            return documents, {}
        return documents.select(~is_erased), _counts_by_file(documents.select(is_erased))

    @property
    def _hashes_texts(self) -> bool:
        return self.deduplicate or self.erased is not None

    def _tokenize(self, table: pa.Table) -> tuple[Tokenized, list[str]]:
        """The documents' words and, if duplicates are to be found, their hashes."""
        lists = table["tokens"].combine_chunks() if "tokens" in table.column_names else None
        tokens = self.tokenizer.encode_columns(table["text"].combine_chunks(), lists)
        return tokens, text_hashes(table) if self._hashes_texts else []


def _counts_by_file(documents: Documents) -> dict[str, RowCounts]:
    lengths = documents.tokens.lengths
    return {
        file: RowCounts(
            documents=end - start,
            tokens=int(lengths[start:end].sum()),
            empty_documents=int((lengths[start:end] == 0).sum()),
        )
        for file, start, end in documents.by_file()
    }


def rows_by_file(parts: Sequence[StagedPart]) -> dict[str, RowCounts]:
    """Each input file's row counts, summed over `parts`: those stored and those left out."""
    pairs = (pair for part in parts for pair in (*part.stored.items(), *part.left_out.items()))
    return summed_by_file(pairs)


def checksums_by_file(parts: Sequence[StagedPart]) -> dict[str, str]:
    """Those of the files that were `UNREAD`."""
    shares = defaultdict(list)
    for file, share in (pair for part in parts for pair in part.checksum_shares):
        shares[file].append(share)
    return {file: checksum_from(own) for file, own in shares.items()}


def summed_by_file(pairs: Iterable[tuple[str, RowCounts]]) -> dict[str, RowCounts]:
    rows: dict[str, RowCounts] = {}
    nothing = RowCounts()  # most files leave nothing out, and adding that is slow
    for file, counts in pairs:
        if file not in rows:
            rows[file] = counts
        elif counts != nothing:
            rows[file] += counts
    return rows


def _left_out(block: TextBlock, long_tokens: int) -> tuple[str, RowCounts]:
    lists = 0
    if "tokens" in block.documents.column_names:
        lists = int(np.count_nonzero(pc.list_value_length(block.documents["tokens"])))
    reasons = Counter(reason for _, reason in block.rejected)
    return block.file, RowCounts(
        blank_rows=block.blank,
        token_lists=lists,
        word_lists=lists * block.lists_are_words,
        long_tokens=long_tokens,
        rejected=reasons,
    )


def _rejected(block: TextBlock) -> list[tuple[str, int, str]]:
    where = f", in {block.member}" if block.member else ""
    return [(block.file, row, reason + where) for row, reason in block.rejected]
