"""Tokenizing a document as it is read, and hashing texts to find duplicates."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import pyarrow as pa

from sparknlp_embed.corpus.readers.rows import TextBlock, encoding_fault
from sparknlp_embed.text.tokenizer import Tokenizer

_HASH_BYTES = 16


def text_hashes(documents: pa.Table) -> list[str]:
    """Digests that ignore the line ending, and other white space around the text."""
    contents = [text.strip() for text in documents["text"].cast(pa.large_binary()).to_pylist()]
    if "tokens" in documents.column_names:
        lists = (
            "".join(f"\0{token}" for token in row or ()) for row in documents["tokens"].to_pylist()
        )
        contents = [text + tokens.encode() for text, tokens in zip(contents, lists, strict=True)]
    return [hashlib.blake2b(content, digest_size=_HASH_BYTES).hexdigest() for content in contents]


def read_to_the_end(block: TextBlock, tokenizer: Tokenizer) -> TextBlock:
    """A block whose one text has a `rest`, with its `long_text`; or with its row rejected."""
    hasher, faults = hashlib.blake2b(digest_size=_HASH_BYTES), []

    def chunks() -> Iterator[str]:
        space = None  # which counts only if more text follows
        for chunk in chain(block.documents["text"].to_pylist(), block.rest or ()):
            if fault := encoding_fault(chunk):
                faults.append(fault)
                return
            content = chunk.encode().lstrip() if space is None else space + chunk.encode()
            hasher.update(stripped := content.rstrip())
            space = content[len(stripped) :]
            yield chunk

    tokens = tokenizer.encode_chunks(chunks())
    if faults:
        rejected = [(block.documents["row"][0].as_py(), faults[0])]
        return replace(block, documents=block.documents[:0], rejected=rejected, rest=None)
    return replace(block, long_text=(tokens, [hasher.hexdigest()]), rest=None)
