"""A quick look at the input and the store, so that most mistakes are reported before long work."""

import socket
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING
from uuid import uuid4

from sparknlp_embed.corpus.listing import InputFile
from sparknlp_embed.corpus.readers.files import check_rejected, read_blocks
from sparknlp_embed.errors import InputError
from sparknlp_embed.store.location import Location
from sparknlp_embed.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from pyspark import SparkContext

_FILES = 200  # spread over the input; the tasks check the others
_BLOCK_SIZE = 1 << 18
_HUGE = 1 << 22
_HOPELESS_SHARE = 0.5


def check_readable(files: Sequence[InputFile]) -> None:
    """Read the start of files: a missing column or a wrong encoding shows there."""
    for file in files[:: len(files) // _FILES + 1]:
        blocks = list(islice(read_blocks(file, _BLOCK_SIZE), 2))
        documents = sum(len(block.documents) for block in blocks)
        rejected = [row for block in blocks for row in block.rejected]
        # A bad start says little about a long file, unless it is very bad.
        if len(blocks) < 2 or len(rejected) > _HOPELESS_SHARE * (documents + len(rejected)):
            check_rejected(file, documents, Counter(reason for _, reason in rejected), rejected)


def check_has_words(files: Sequence[InputFile], tokenizer: Tokenizer) -> None:
    """Read up to the first word."""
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


def check_shared(context: "SparkContext", folder: Location) -> None:
    """Executors must read what the driver writes in `folder`, and the driver what they write."""
    mark = folder / f"_shared-{uuid4().hex}"
    (mark / "driver").write_text("")

    def answer(task: int) -> str:
        try:
            if (mark / "driver").exists():
                (mark / str(task)).write_text("")
        except OSError as error:
            return f"{socket.gethostname()} ({error})"
        return socket.gethostname()

    # Executors that join later are not asked; their tasks fail on the first file that is missing.
    tasks = 2 * context.defaultParallelism
    try:
        hosts = context.parallelize(range(tasks), tasks).map(answer).collect()
        answered = {file.name for file in mark.children()}
    finally:
        mark.delete()
    if blind := sorted({host for task, host in enumerate(hosts) if str(task) not in answered}):
        raise InputError(
            f"the executors on {', '.join(blind)} do not share {folder} with the driver.\n"
            "Use a file system that all machines mount at one path, or a URI such as s3://, and "
            "give the executors its credentials."
        )
