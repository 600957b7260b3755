"""Reading a file of any format, and judging how well it read."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice

import pyarrow as pa

from sparknlp_embed.config.corpus import FileFormat
from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.readers.cells import check_are_tokens
from sparknlp_embed.corpus.readers.delimited import read_delimited
from sparknlp_embed.corpus.readers.fasttext import read_fasttext
from sparknlp_embed.corpus.readers.json_lines import read_json_lines
from sparknlp_embed.corpus.readers.lines import Lines
from sparknlp_embed.corpus.readers.opening import contents, seekable, true_format
from sparknlp_embed.corpus.readers.parquet import read_parquet
from sparknlp_embed.corpus.readers.rows import (
    ENCODING_REMEDY,
    NUL_BYTES,
    UNDECODABLE,
    LazyRows,
    TextBlock,
    checked_block,
)
from sparknlp_embed.corpus.readers.text import read_text
from sparknlp_embed.errors import InputError
from sparknlp_embed.store.packed import UNPACKING_ERRORS

BLOCK_SIZE = 8 << 20  # characters

_LINE_READERS = {
    "text": read_text,
    "csv": read_delimited,
    "jsonl": read_json_lines,
    "fasttext": read_fasttext,
}


def read_blocks(
    file: InputFile, block_size: int = BLOCK_SIZE, share: int = 0, shares: int = 1
) -> Iterator[TextBlock]:
    """A file's blocks; or, for one of several tasks, every `shares`-th block from `share` on."""
    if file.size == 0 and not (file.format == "text" and file.settings.file_is_document):
        return
    with reading(file):
        blocks = islice(_lazy_blocks(file, block_size), share, None, shares)
        for number, (part, rows) in enumerate(blocks):
            yield block_of(part, rows, is_first=(number, share, file.first_row) == (0, 0, 1))


def block_of(file: InputFile, rows: LazyRows, is_first: bool) -> TextBlock:
    """Parse a block. The first of a file shows whether its lists hold tokens."""
    parsed = rows()
    if is_first and parsed.lists is not None:
        check_are_tokens(file, parsed.lists)
    return checked_block(file, parsed)


@contextmanager
def reading(file: InputFile) -> Iterator[None]:
    """Turn a failure to read `file` into an error that names it."""
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{file} is not {file.settings.encoding}: {error}.\n{ENCODING_REMEDY}"
        ) from None
    except (*UNPACKING_ERRORS, pa.ArrowInvalid) as error:
        raise InputError(f"cannot read {file}: {str(error).strip()}") from None


def format_of(file: InputFile) -> FileFormat | None:
    """The format that a file has by its content. An archive has that of its first member."""
    if file.format == "text":
        with suppress(InputError), reading(file):  # reading it in earnest reports that
            for part, stream in contents(file):
                return true_format(part, Lines(stream, part).head)
    return file.format


def _lazy_blocks(file: InputFile, block_size: int) -> Iterator[tuple[InputFile, LazyRows]]:
    for part, stream in contents(file):
        if part.known_format() == "parquet":
            with seekable(part, stream) as source:
                yield from ((part, rows) for rows in read_parquet(part, source, block_size))
            continue
        lines = Lines(stream, part)
        found = true_format(part, lines.head)
        if found != "parquet":
            yield from ((part, rows) for rows in _LINE_READERS[found](part, lines, block_size))
        elif part.compression == "zip":
            raise InputError(f"{part} is Parquet. Use --set input.format=parquet")
        else:
            yield from _lazy_blocks(replace(part, format=found), block_size)


def check_rejected(
    file: InputFile, documents: int, rejected: Mapping[str, int], first: Sequence[tuple[int, str]]
) -> None:
    """Refuse a file that lost too many rows. `first` are its first rejected rows, with reasons."""
    count, allowed = sum(rejected.values()), file.settings.max_rejected_share
    if count <= allowed * (count + documents):
        return
    reason = Counter(rejected).most_common(1)[0][0]
    remedy = ENCODING_REMEDY if reason in (UNDECODABLE, NUL_BYTES) else "Mend the file"
    examples = "".join(f"\n  row {number}: {why}" for number, why in first[:3])
    raise InputError(
        f"{file}: {count:,} of {count + documents:,} rows read so far are bad:{examples}\n"
        f"{remedy}; or move the file out of the input; or raise input.max_rejected_share "
        f"(now {allowed}){'' if documents else ' to 1'} to go on without them."
    )
