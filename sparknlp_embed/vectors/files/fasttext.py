"""fastText's own model file.

It holds the settings, the words, a row for each word and then for each bucket, and the output
rows. A word's vector is not in it: readers take the mean of the word's row and its n-grams' rows.
"""

import struct
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.location import Location
from sparknlp_embed.vectors.character_ngrams import Ngrams
from sparknlp_embed.vectors.files.rows import ParsedBlock, labelled_block
from sparknlp_embed.vectors.neighbours import Matrix
from sparknlp_embed.vectors.subwords import Subwords, distinct

MAGIC = (793712314).to_bytes(4, "little")

_VERSION, _SKIPGRAM, _SUPERVISED, _NEGATIVE_SAMPLING = 12, 2, 3, 2
_END_OF_LINE = "</s>"  # which has no n-grams
_HEADER, _ENTRY, _SHAPE = map(struct.Struct, ["<4s13id3iqq", "<qb", "<?qq"])
_BLOCK_ROWS, _CHUNK_BYTES = 1 << 12, 1 << 22
_LONGEST_NGRAM = 64


class _Header(NamedTuple):
    """The defaults are fastText's. They matter only to one who trains the model on."""

    magic: bytes = MAGIC
    version: int = _VERSION
    dimensions: int = 0
    window: int = 5
    epochs: int = 5
    min_count: int = 5
    negatives: int = 5
    word_ngrams: int = 1
    loss: int = _NEGATIVE_SAMPLING
    model: int = _SKIPGRAM
    buckets: int = 0
    shortest: int = 0
    longest: int = 0
    update_rate: int = 100
    sample: float = 1e-4
    entries: int = 0
    words: int = 0
    labels: int = 0
    tokens: int = 0
    pruned: int = -1


def model_content(
    words: Sequence[str], matrix: Matrix, subwords: Subwords | None, counts: Sequence[int]
) -> Iterator[bytes]:
    """A file from which readers compose `matrix` again. Its output rows are zero."""
    size, dimensions = matrix.shape
    header = _Header(dimensions=dimensions, entries=size, words=size, tokens=sum(counts))
    if subwords:
        header = header._replace(
            buckets=len(subwords.table), shortest=subwords.shortest, longest=subwords.longest
        )
    yield _HEADER.pack(*header)
    entries = zip(words, counts, strict=True)
    yield b"".join(b"%b\0%b" % (word.encode(), _ENTRY.pack(count, 0)) for word, count in entries)
    yield _SHAPE.pack(False, size + header.buckets, dimensions)
    for block in _blocks(size):
        sums, rows = _ngram_sums(words[block], subwords)
        yield (matrix[block] * (1 + rows) - sums).astype("<f4").tobytes()
    if subwords:
        yield from (subwords.table[b].astype("<f4").tobytes() for b in _blocks(header.buckets))
    yield _SHAPE.pack(False, size, dimensions)
    yield from (bytes(matrix[block].size * 4) for block in _blocks(size))


def read_model(
    file: Location, start: bytes, stream: IO[bytes], limit: int | None, most_dimensions: int
) -> tuple[ParsedBlock, Subwords | None]:
    """The first `limit` words of a file that begins with `start` and goes on in `stream`."""
    content = _Content(file, start, stream)
    header = _Header(*content.unpack(_HEADER))
    _check(file, header, most_dimensions)
    spellings = [content.entry() for _ in range(header.words)]
    shape = header.words + header.buckets, header.dimensions
    if content.unpack(_SHAPE) != (False, *shape):
        raise InputError(f"{file} is damaged: its table does not have the size that it states.")
    matrix = content.rows(header.words, header.dimensions)[:limit]
    words, subwords = [spelling.decode(errors="replace") for spelling in spellings], None
    if header.buckets and header.longest:
        table = content.rows(header.buckets, header.dimensions)
        if not all(np.isfinite(table[block]).all() for block in _blocks(len(table))):
            raise InputError(f"{file} holds values that are not finite.")
        lengths = max(header.shortest, 1), header.longest
        ngrams = _ngrams(words, Subwords(table, np.zeros(0, np.uint32), *lengths))
        subwords = Subwords(table, distinct(ngrams.hashes), *lengths)
    for block in _blocks(len(matrix)):
        sums, rows = _ngram_sums(words[block], subwords)
        matrix[block] = (matrix[block] + sums) / (1 + rows)
    return labelled_block(file, spellings[:limit], matrix), subwords


def _check(file: Location, header: _Header, most_dimensions: int) -> None:
    if header.model == _SUPERVISED or header.labels:
        raise InputError(f"{file} is a fastText classifier, not word vectors. Use its .vec file.")
    if header.version not in (_VERSION - 1, _VERSION):
        raise InputError(f"{file} has version {header.version} of fastText's format, not 11 or 12.")
    counts = header.words, header.buckets, header.longest, _LONGEST_NGRAM - header.longest
    if min(counts) < 0 or not 0 < header.dimensions <= most_dimensions or header.pruned > 0:
        raise InputError(f"{file} begins as fastText's model does, but its header is damaged.")


def _ngrams(words: Sequence[str], subwords: Subwords) -> Ngrams:
    hashes, offsets = subwords.ngrams(words)
    counts, has_any = np.diff(offsets), np.array([word != _END_OF_LINE for word in words], bool)
    return Ngrams(hashes[np.repeat(has_any, counts)], np.append(0, np.cumsum(counts * has_any)))


def _ngram_sums(
    words: Sequence[str], subwords: Subwords | None
) -> tuple[Matrix | int, NDArray[np.int64] | int]:
    """For each word, the sum of its n-grams' rows, and how many they are."""
    if subwords is None:
        return 0, 0
    ngrams = _ngrams(words, subwords)
    return subwords.sums(ngrams), np.diff(ngrams.offsets)[:, None]


def _blocks(rows: int) -> Iterator[slice]:
    return (slice(start, min(start + _BLOCK_ROWS, rows)) for start in range(0, rows, _BLOCK_ROWS))


class _Content:
    """Takes a file's bytes in order."""

    def __init__(self, file: Location, start: bytes, stream: IO[bytes]):
        self._file, self._held, self._place, self._stream = file, start, 0, stream

    def unpack(self, layout: struct.Struct) -> tuple:  # type: ignore[type-arg]
        return layout.unpack(self._take(layout.size))

    def entry(self) -> bytes:
        """A word of the dictionary, without its count."""
        while (end := self._held.find(b"\0", self._place)) < 0:
            self._read_more()
        return self._take(end - self._place + 1 + _ENTRY.size)[: -1 - _ENTRY.size]

    def rows(self, count: int, dimensions: int) -> Matrix:
        """They grow as they are read, so a damaged header cannot claim all memory."""
        content = bytearray()
        for block in _blocks(count):
            content += self._take((block.stop - block.start) * dimensions * 4)
        return np.frombuffer(content, "<f4").reshape(count, dimensions)

    def _take(self, size: int) -> bytes:
        while len(self._held) - self._place < size:
            self._read_more()
        self._place += size
        return self._held[self._place - size : self._place]

    def _read_more(self) -> None:
        if not (chunk := self._stream.read(_CHUNK_BYTES)):
            raise InputError(f"{self._file} is cut short. Fetch it again.")
        self._held, self._place = self._held[self._place :] + chunk, 0
