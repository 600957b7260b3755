"""A text file's lines, some at a time."""

import io
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO

from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.errors import InputError
from sparknlp_embed.text.long_texts import LONG_TEXT

MAX_ROW_CHARACTERS = 500_000_000  # even at four bytes each, within Arrow's 32-bit offsets

_HEAD_CHARACTERS, _CHUNK_CHARACTERS = 1 << 18, 1 << 20


class Lines:
    """Decodes a stream. Bad bytes raise nothing; `encoding_fault` finds them."""

    def __init__(self, stream: IO[bytes], file: InputFile):
        encoding = "utf-8-sig" if file.settings.encoding == "utf-8" else file.settings.encoding
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="")
        self._file, self._text = file, text
        self._lines: Iterator[str] = iter(partial(text.readline, LONG_TEXT), "")
        self.head = self.take(_HEAD_CHARACTERS)  # the first lines, which are still to be taken
        self._lines = chain(self.head, self._lines)

    def take(self, characters: int) -> list[str]:
        """The next lines, about `characters` of them; none at the end. The last may be `is_cut`."""
        lines, characters = [], min(characters, LONG_TEXT)
        for line in self._lines:
            lines.append(line)
            if (characters := characters - len(line)) <= 0:
                break
        return lines

    def take_whole(self, characters: int) -> list[str]:
        """As `take`, with all of the last line."""
        lines = self.take(characters)
        if lines and is_cut(lines[-1]):
            lines[-1] = "".join([lines[-1], *self.rest_of_line()])
        return lines

    def rest_of_line(self) -> Iterator[str]:
        """What follows a line that `is_cut`, in chunks."""

        def chunks() -> Iterator[str]:
            while chunk := self._text.readline(_CHUNK_CHARACTERS):
                yield chunk
                if chunk.endswith(("\n", "\r")):
                    return

        return self._within_limit(chunks(), "has a line of")

    def rest_of_file(self) -> Iterator[str]:
        """What follows the lines that have been taken, which are more than the `head`."""
        return self._within_limit(iter(partial(self._text.read, _CHUNK_CHARACTERS), ""), "has")

    def _within_limit(self, chunks: Iterator[str], has: str) -> Iterator[str]:
        characters = LONG_TEXT
        for chunk in chunks:
            if (characters := characters + len(chunk)) > MAX_ROW_CHARACTERS:
                raise InputError(
                    f"{self._file} {has} over {MAX_ROW_CHARACTERS:,} characters, which is the "
                    "limit for one document. Break it up."
                )
            yield chunk


def is_cut(line: str) -> bool:
    """Whether this is only the start of a very long line."""
    return len(line) >= LONG_TEXT and not line.endswith(("\n", "\r"))
