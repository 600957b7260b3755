"""Reading a file of any format, and judging how well it read."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import pyarrow as pa

from sparknlp_embed.corpus.listing import InputFile
from sparknlp_embed.corpus.readers.delimited import read_delimited
from sparknlp_embed.corpus.readers.lines import read_json_lines, read_text
from sparknlp_embed.corpus.readers.parquet import read_parquet
from sparknlp_embed.corpus.readers.rows import (
    ENCODING_REMEDY,
    NUL_BYTES,
    UNDECODABLE,
    TextBlock,
    checked_block,
)
from sparknlp_embed.errors import InputError

BLOCK_SIZE = 8 << 20  # characters

_READERS = {
    "text": read_text,
    "csv": read_delimited,
    "jsonl": read_json_lines,
    "parquet": read_parquet,
}


def read_blocks(
    file: InputFile, block_size: int = BLOCK_SIZE, share: int = 0, shares: int = 1
) -> Iterator[TextBlock]:
    """A file's blocks; or, for one of several tasks, every `shares`-th block from `share` on."""
    if file.size == 0 and not (file.format == "text" and file.settings.file_is_document):
        return
    try:
        for rows in islice(_READERS[file.known_format()](file, block_size), share, None, shares):
            yield checked_block(file, rows())
    except UnicodeError as error:
        raise InputError(
            f"{file.location} is not {file.settings.encoding}: {error}.\n{ENCODING_REMEDY}"
        ) from None
    except (OSError, pa.ArrowInvalid) as error:
        raise InputError(f"cannot read {file.location}: {str(error).strip()}") from None


def check_rejected(
    file: InputFile, documents: int, rejected: Mapping[str, int], first: Sequence[tuple[int, str]]
) -> None:
    """Refuse a file that lost too many rows. `first` are its first rejected rows, with reasons."""
    count, allowed = sum(rejected.values()), file.settings.max_rejected_share
    if count <= allowed * (count + documents):
        return
    reason = Counter(rejected).most_common(1)[0][0]
    remedy = ENCODING_REMEDY if reason in (UNDECODABLE, NUL_BYTES) else "Mend the file"
    if file.format == "text":
        with file.location.open() as stream:
            if stream.read(4) == b"PAR1":
                remedy = "It is Parquet, so use --set input.format=parquet"
    examples = "".join(f"\n  row {number}: {why}" for number, why in first[:3])
    raise InputError(
        f"{file.location}: {count:,} of {count + documents:,} rows read so far are bad:{examples}\n"
        f"{remedy}; or move the file out of the input; or raise input.max_rejected_share "
        f"(now {allowed}){'' if documents else ' to 1'} to go on without them."
    )
