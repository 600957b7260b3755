"""Parsing the rows of a vector file: lines of text, or word2vec's binary records."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, takewhile
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparknlp_embed.errors import InputError
from sparknlp_embed.machine import usable_cores
from sparknlp_embed.store.location import Location
from sparknlp_embed.threads import made_ahead

log = logging.getLogger(__name__)

VectorBlock = tuple[pa.Array, NDArray[np.float32]]  # words, and their vectors
_Locate = Callable[[int], str]  # names the file and line of a block's row, for an error


class ParsedBlock(NamedTuple):
    words: pa.Array
    vectors: NDArray[np.float32]
    left_out: list[str]  # the place of each row whose word is white space, or is not UTF-8


_NUMBER = re.compile(rb"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
# A word may hold spaces, but one with these has swallowed numbers, or a whole line.
_DECIMAL = r"[-+]?(\d*\.\d+([eE][-+]?\d+)?|\d+[eE][-+]\d+)"
_SWALLOWED = rf"\r|[ \t]{_DECIMAL}$|[ \t]{_DECIMAL}[ \t]+{_DECIMAL}"
_LONGEST_ROW = 1 << 22
_SAMPLE_LINES = 25
_THREADS = 8
_END = b" \n"


def text_dimensions(start: bytes) -> int:
    """How many numbers most of the first lines end in. For binary content that is 0."""
    lines = [line.split() for line in start.split(b"\n", _SAMPLE_LINES)[:_SAMPLE_LINES]]
    counts = (len([*takewhile(_NUMBER.fullmatch, fields[:0:-1])]) for fields in lines if fields)
    return max(Counter(counts).items(), key=lambda item: item[::-1], default=(0, 0))[0]


def text_blocks(
    file: Location, chunks: Iterable[bytes], dimensions: int, first_line: int, limit: int | None
) -> Iterator[ParsedBlock]:
    """Parse lines of a word and its numbers into a block for each chunk, on several threads."""
    jobs, threads = _lines(file, chunks, first_line, limit), min(usable_cores(), _THREADS)
    return made_ahead(lambda job: _parse_lines(*job, dimensions), jobs, threads)


def _lines(
    file: Location, chunks: Iterable[bytes], first_line: int, limit: int | None
) -> Iterator[tuple[list[bytes], _Locate]]:
    """Each chunk's lines that are not blank, and a function that says where each is."""
    left = b""
    for chunk in chain(chunks, [_END]):
        if chunk is _END and left.strip():
            log.warning(f"{file} does not end in a line feed. Its last number may be cut short.")
        *lines, left = (left + chunk).split(b"\n")
        if len(left) > _LONGEST_ROW:
            raise InputError(f"{file}, line {first_line + len(lines):,}: the line does not end.")
        stripped = [line.rstrip() for line in lines]
        numbers = [number for number, line in enumerate(stripped, first_line) if line][:limit]
        if numbers:
            yield [stripped[n - first_line] for n in numbers], _locator(file, "line", numbers)
        first_line += len(lines)
        if limit is not None and not (limit := limit - len(numbers)):
            return


def binary_blocks(
    file: Location, chunks: Iterable[bytes], dimensions: int, limit: int | None
) -> Iterator[ParsedBlock]:
    """Parse records of a word, a space and 32-bit floats into a block for each chunk."""
    left, first, size = b"", 1, 4 * dimensions
    for chunk in chunks:
        content, start, words, vectors = left + chunk, 0, [], []
        while 0 <= (space := content.find(b" ", start)) < len(content) - size:
            words.append(content[start:space].lstrip(b"\n"))
            vectors.append(content[space + 1 : (start := space + 1 + size)])
        left, words = content[start:], words[:limit]
        place = _locator(file, "word", range(first, first := first + len(words)))
        if words:
            matrix = np.frombuffer(b"".join(vectors[:limit]), "<f4").reshape(-1, dimensions)
            yield _checked(*_decoded(words), matrix, place)
        if limit is not None and not (limit := limit - len(words)):
            return
        if len(left) > _LONGEST_ROW:
            break
    if left.strip():
        raise InputError(f"{file}, word {first:,}: the file is cut short, or is not word2vec's.")


def labelled_block(file: Location, words: list[bytes], vectors: NDArray[np.float32]) -> ParsedBlock:
    """A whole file's words, as it spells them, with their vectors."""
    return _checked(*_decoded(words), vectors, _locator(file, "word", range(1, len(words) + 1)))


def _locator(file: Location, unit: str, numbers: list[int] | range) -> _Locate:
    return lambda row: f"{file}, {unit} {numbers[row]:,}"


def _parse_lines(lines: list[bytes], place: _Locate, dimensions: int) -> ParsedBlock:
    decoded, is_bad = _decoded(
        [_with_a_word(x, dimensions) if x[:1].isspace() else x for x in lines]
    )
    fields = pc.ascii_split_whitespace(decoded, max_splits=dimensions, reverse=True)
    lengths = np.diff(fields.offsets)
    if len(short := np.flatnonzero(lengths <= dimensions)):
        row = short[0]
        raise InputError(
            f"{place(row)}: expected a word and {dimensions} numbers, but found {lengths[row]} "
            f"field(s): {lines[row][:40].decode(errors='replace')!r}"
        )
    is_word = np.zeros(len(fields.values), bool)
    is_word[:: dimensions + 1] = True
    words, texts = fields.values.filter(is_word), fields.values.filter(~is_word)
    if len(bad := np.flatnonzero(pc.match_substring_regex(words, _SWALLOWED))):
        raise InputError(
            f"{place(bad[0])}: the line has more than {dimensions} numbers, or lacks its line feed."
        )
    try:
        numbers = texts.cast(pa.float32()).to_numpy()
    except pa.ArrowInvalid:
        numbered = enumerate(texts.to_pylist())
        index, text = next(pair for pair in numbered if not _NUMBER.fullmatch(pair[1].encode()))
        raise InputError(
            f"{place(index // dimensions)}: expected {dimensions} numbers at the end of the line, "
            f"but one of them is {text[:40]!r}."
        ) from None
    return _checked(words, is_bad, numbers.reshape(-1, dimensions), place)


def _with_a_word(indented: bytes, dimensions: int) -> bytes:
    """A line whose word is white space gets one that does not decode, and so is left out."""
    fields = indented.split()
    has_no_word = len(fields) == dimensions and _NUMBER.fullmatch(fields[0])
    return b"\xff " + indented if has_no_word else indented.lstrip()


def _decoded(rows: list[bytes]) -> tuple[pa.Array, NDArray[np.bool_]]:
    """The rows as text, and which of them were not UTF-8."""
    try:
        return pa.array(rows, pa.binary()).cast(pa.string()), np.zeros(len(rows), bool)
    except pa.ArrowInvalid:
        texts = [row.decode(errors="replace") for row in rows]
        is_bad = [text.encode() != row for text, row in zip(texts, rows, strict=True)]
        return pa.array(texts), np.array(is_bad)


def _checked(
    words: pa.Array, is_bad: NDArray[np.bool_], vectors: NDArray[np.float32], place: _Locate
) -> ParsedBlock:
    if len(bad := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
        raise InputError(f'{place(bad[0])}: the vector of "{words[bad[0]]}" is not finite.')
    is_bad = is_bad | (pc.binary_length(words).to_numpy() == 0)
    if not is_bad.any():
        return ParsedBlock(words, vectors, [])
    return ParsedBlock(
        words.filter(~is_bad), vectors[~is_bad], [*map(place, np.flatnonzero(is_bad).tolist())]
    )
