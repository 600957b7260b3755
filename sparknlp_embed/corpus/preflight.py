"""A quick look at the input, so that most mistakes are reported before long work."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from sparknlp_embed.config.corpus import InputSettings
from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.readers.files import check_rejected, format_of, read_blocks
from sparknlp_embed.corpus.sources import Sources
from sparknlp_embed.errors import InputError
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.threads import in_threads

log = logging.getLogger(__name__)

_FILES = 200  # spread over the input; the tasks check the others
_BLOCK_SIZE = 1 << 18
_HUGE = 1 << 22
_HOPELESS_SHARE = 0.5


def check_readable(files: Sequence[InputFile]) -> None:
    """Refuse the first file that `unreadable` finds."""
    if first := next(unreadable(files), None):
        raise InputError(first[1])


def unreadable(files: Sequence[InputFile]) -> Iterator[tuple[str, str]]:
    """The files whose start shows a missing column, a wrong encoding or many bad rows, and why."""
    step = len(files) // _FILES + 1
    sample = [file for n, file in enumerate(files) if n % step == 0 or file.format is None]
    is_remote = any(not file.location.is_local for file in sample)
    faults = in_threads(_fault, sample) if is_remote else map(_fault, sample)
    return ((file.name, fault) for file, fault in zip(sample, faults, strict=True) if fault)


def _fault(file: InputFile) -> str | None:
    try:
        blocks = list(islice(read_blocks(file, _BLOCK_SIZE), 2))
        documents = sum(len(block.documents) for block in blocks)
        rejected = [row for block in blocks for row in block.rejected]
        # A bad start says little about a long file, unless it is very bad.
        if len(blocks) < 2 or len(rejected) > _HOPELESS_SHARE * (documents + len(rejected)):
            check_rejected(file, documents, Counter(why for _, why in rejected), rejected)
    except InputError as error:
        return str(error)
    return None


def check_text_column(sources: Sources, given: InputSettings) -> None:
    """Refuse an `input.text_column` that the user has just `given`, if nothing has columns."""
    if "text_column" not in given.model_fields_set:
        return
    named = [
        source
        for source in (*sources.files, *sources.tables)
        if source.size and source.format and source.settings.text_column == given.text_column
    ]
    texts = [file for file in named if file.format == "text"]
    sample = texts[:: len(texts) // _FILES + 1]
    if not (plain := [file for file in sample if format_of(file) == "text"]):
        return
    problem = f'input.text_column is "{given.text_column[0]}", but {plain[0]} is plain text'
    if len(plain) == len(sample) and len(texts) == len(named):
        raise InputError(
            f"{problem}, which has no columns.\nLeave that setting out; or if the file is CSV or "
            "JSON Lines, say so with input.format."
        )
    log.warning(f"{problem}. Each of its lines is a document.")


def check_has_words(files: Sequence[InputFile], tokenizer: Tokenizer) -> None:
    """Refuse input that has no word at all. Reading stops at the first word."""
    documents = 0
    for file in files:
        for block in read_blocks(replace(file, checksum=""), _BLOCK_SIZE):  # tasks take that
            texts = block.documents["text"]
            # A huge document is left to the tasks: the driver may not have the memory for it.
            if texts.nbytes > _HUGE or len(tokenizer.encode(texts).ids):
                return
            if "tokens" in block.documents.column_names:
                return
            documents += len(block.documents)
    where = files[0].location if len(files) == 1 else f"its {len(files):,} files"
    raise InputError(f"the corpus is empty: {documents:,} documents and 0 words in {where}.")
