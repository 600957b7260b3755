"""Writing vectors for other tools."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.garbage_collection import is_part_of_a_store
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.vectors.files.fasttext import model_content
from sparknlp_embed.vectors.neighbours import Matrix
from sparknlp_embed.vectors.subwords import Subwords

log = logging.getLogger(__name__)

_BLOCK_ROWS = 4096
_BREAK = re.compile(r"[\t\n\r]")
_UNFIT = {
    "word2vec": re.compile(r"[\n\r]|^\s|\s$", re.ASCII),
    "word2vec-binary": re.compile(r" |^\n"),
    "fasttext-binary": re.compile("\0"),
    **dict.fromkeys(["keras", "matrix"], re.compile(r"[\n\r]")),
}
_PROJECTOR_CONFIG = """embeddings {
  tensor_name: "words"
  tensor_path: "vectors.tsv"
  metadata_path: "metadata.tsv"
}
"""


def format_of(file: Location) -> str:
    """The format that a name suggests."""
    endings = {"bin": "word2vec-binary", "keras": "keras", "npy": "matrix"}
    suggested = [endings[end] for end in file.name.split(".")[1:][-2:] if end in endings]
    return suggested[0] if suggested else "word2vec"


def write_file(
    path: PathLike,
    file_format: str | None,
    words: Sequence[str],
    matrix: Matrix,
    subwords: Subwords | None,
    counts: Sequence[int],
) -> None:
    """Write vectors in `file_format`, or else in the format that the file's name suggests."""
    target = Location.parse(path)
    file_format = file_format or format_of(target)
    if target.name.endswith((".7z", ".tgz")):
        raise InputError(
            f"cannot pack {target.name}. End its name in .gz, .bz2, .zst, .xz or .zip."
        )
    if file_format in ("keras", "matrix"):
        raise InputError(
            f'write {file_format} with sparknlp_embed.export(source, file, "{file_format}").'
        )
    if file_format == "projector":
        files = _projector(target, words, matrix)
    elif file_format == "fasttext-binary":
        check_words(words, file_format)
        files = {target: model_content(words, matrix, subwords, counts)}
    elif file_format in _CONTENTS:
        check_words(words, file_format)
        files = {target: _CONTENTS[file_format](words, matrix)}
    else:
        raise InputError(
            f'there is no format "{file_format}". Use {", ".join(_CONTENTS)}, '
            "fasttext-binary or projector."
        )
    for file, blocks in files.items():
        write_output(file, blocks)


def write_output(file: Location, blocks: Iterable[bytes]) -> None:
    """Write a file that a user has named."""
    if is_part_of_a_store(file):
        raise InputError(f"{file} is part of a store. Name another file.")
    try:
        file.write_blocks(blocks)
    except (IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"cannot write {file}: {os.strerror(error.errno or 0)}.") from None


def _glove(words: Sequence[str], matrix: Matrix) -> Iterator[bytes]:
    for start, lines in _numbers(matrix, " "):
        rows = zip(words[start : start + len(lines)], lines, strict=True)
        yield "".join(f"{word} {line}\n" for word, line in rows).encode()


def _word2vec(words: Sequence[str], matrix: Matrix) -> Iterator[bytes]:
    return chain([_header(matrix)], _glove(words, matrix))


def _word2vec_binary(words: Sequence[str], matrix: Matrix) -> Iterator[bytes]:
    yield _header(matrix)
    for start in range(0, len(words), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        rows = zip(words[block], matrix[block].astype("<f4"), strict=True)
        yield b"".join(b"%b %b\n" % (word.encode(), row.tobytes()) for word, row in rows)


_CONTENTS: dict[str, Callable[[Sequence[str], Matrix], Iterator[bytes]]] = {
    "word2vec": _word2vec,
    "word2vec-binary": _word2vec_binary,
    "glove": _glove,
    "fasttext": _word2vec,
}


def _projector(
    folder: Location, words: Sequence[str], matrix: Matrix
) -> dict[Location, Iterator[bytes]]:
    # The projector skips a line of white space, and takes a first line with a tab for a header.
    labels = (word if word.strip() and not _BREAK.search(word) else repr(word) for word in words)
    if broken := next(filter(_BREAK.search, words), None):
        log.warning(f"the projector cannot hold the word {broken!r}, and gets it in that form.")
    vectors = (("\n".join(lines) + "\n").encode() for _, lines in _numbers(matrix, "\t"))
    return {
        folder / "vectors.tsv": vectors,
        folder / "metadata.tsv": iter(["".join(f"{label}\n" for label in labels).encode()]),
        folder / "projector_config.pbtxt": iter([_PROJECTOR_CONFIG.encode()]),
    }


def _header(matrix: Matrix) -> bytes:
    return b"%d %d\n" % matrix.shape


def _numbers(matrix: Matrix, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each block's first row, and its rows as text."""
    for start in range(0, len(matrix), _BLOCK_ROWS):
        # Arrow prints the shortest text that reads back as the same 32-bit number.
        numbers = pa.array(matrix[start : start + _BLOCK_ROWS].ravel()).cast(pa.string())
        starts = np.arange(0, len(numbers) + 1, matrix.shape[1])
        lines = pc.binary_join(pa.ListArray.from_arrays(starts, numbers), separator)
        yield start, lines.to_pylist()


def check_words(words: Sequence[str], file_format: str) -> None:
    """Refuse a word that would not read back as it is written."""
    unfit = _UNFIT.get(file_format, _UNFIT["word2vec"])
    if word := next(filter(unfit.search, words), None):
        raise InputError(f"{file_format} cannot hold the word {word!r}. Use another format.")
    if file_format in _CONTENTS and (spaced := [word for word in words if " " in word]):
        log.warning(
            f"{len(spaced):,} word(s) hold a space, as {spaced[0]!r} does. Some tools fail on that."
        )
