"""A quick look at the input, so that most mistakes are reported before long work."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from sparknlp_embed.corpus.listing import InputFile
from sparknlp_embed.corpus.readers.files import check_rejected, read_blocks
from sparknlp_embed.errors import InputError
from sparknlp_embed.text.tokenizer import Tokenizer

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
    for file in (file for n, file in enumerate(files) if n % step == 0 or file.format is None):
        try:
            blocks = list(islice(read_blocks(file, _BLOCK_SIZE), 2))
            documents = sum(len(block.documents) for block in blocks)
            rejected = [row for block in blocks for row in block.rejected]
            # A bad start says little about a long file, unless it is very bad.
            if len(blocks) < 2 or len(rejected) > _HOPELESS_SHARE * (documents + len(rejected)):
                check_rejected(file, documents, Counter(why for _, why in rejected), rejected)
        except InputError as error:
            yield file.name, str(error)


def check_has_words(files: Sequence[InputFile], tokenizer: Tokenizer) -> None:
    """Refuse input that has no word at all. Reading stops at the first word."""
    documents = 0
    for file in files:
        for block in read_blocks(file, _BLOCK_SIZE):
            texts = block.documents["text"]
            # A huge document is left to the tasks: the driver may not have the memory for it.
            if texts.nbytes > _HUGE or len(tokenizer.encode(texts).ids):
                return
            documents += len(block.documents)
    where = files[0].location if len(files) == 1 else f"its {len(files):,} files"
    raise InputError(f"the corpus is empty: {documents:,} documents and 0 words in {where}.")
