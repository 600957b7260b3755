"""What a value of JSON or Parquet means as text, as labels, or as a list of tokens."""

import ast
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pydantic_core import from_json

from sparknlp_embed.config.corpus import WHOLE_LABELS
from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.readers.rows import Labels
from sparknlp_embed.errors import InputError
from sparknlp_embed.text.token_lists import tokens_in

# A list as Python prints it; or NumPy, which puts no commas, and may name each element's type.
_LITERAL = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++(?:\.0*+)?|None|nan|<NA>"""
_ELEMENT = re.compile(rf"(?:np\.\w++\()?({_LITERAL})\)?")
_PRINTED = re.compile(rf"\s*\[\s*(?:{_ELEMENT.pattern},?\s*)*+]\s*")
_SHORTENED = re.compile(r"\s\.\.\.(?=\s)")  # as NumPy prints a long array
_ENCLOSED = re.compile(r"\[[^][]*]|\{[^{}]*}|\([^()]*\)")  # as Spark and PostgreSQL write an array
_SAMPLE = 10_000
_SENTENCE = "|".join(
    [
        r"\S+(\s+\S+){5}",  # six words
        r"^\S+(\s+[^\s\p{Lu}]+){3,}\s*$",  # four, without the capitals of a name or a title
        r"\p{Ll}[.!?]+\W*$|[。！？]",  # a sentence's end
        r"[\p{Han}\p{Hiragana}\p{Thai}]{10}",  # a long run, where there are no spaces
    ]
)


def cell_text(value: Any) -> str:
    """A value as text. A list is joined, and a null is an empty text."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, list):
        return " ".join(map(cell_text, value))
    if isinstance(value, dict | tuple):
        raise TypeError("an object is not text")
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # pandas makes a column of integers float if one is missing
    return "" if value is None or value != value else str(value)


def cell_labels(value: Any, separator: str | None) -> Labels:
    """A value as labels. It is None if it is missing, whereas an empty list says that none fits."""
    if isinstance(value, str):
        return _written_labels(value, separator)
    if isinstance(value, list):
        return tuple(label for each in value for label in cell_labels(each, separator) or ())
    text = str(value).lower() if isinstance(value, bool) else cell_text(value)
    return _written_labels(text, separator)


@lru_cache(1 << 12)
def _written_labels(cell: str, separator: str | None) -> Labels:
    if not (cell := cell.strip()):
        return None
    labels = written_list(cell) if cell[0] == "[" else None
    if labels is None and separator in (None, WHOLE_LABELS):
        return (cell,)
    if labels is None and (enclosed := _ENCLOSED.fullmatch(cell)):
        labels = [piece.strip().strip("'\"") for piece in enclosed[0][1:-1].split(separator)]
    pieces = cell.split(separator) if labels is None else labels
    return tuple(filter(None, map(str.strip, pieces)))


def written_list(cell: str) -> list[str] | None:
    """The tokens of a CSV cell that holds a list, as JSON, Python or NumPy write one."""
    with suppress(ValueError, TypeError):
        if isinstance(elements := from_json(cell), list):
            return tokens_in(elements)
    with suppress(ValueError, SyntaxError):
        if _PRINTED.fullmatch(cell):
            tokens = [_unquoted(element) for element in _ELEMENT.findall(cell)]
            "".join(tokens).encode()  # which refuses bytes that did not decode
            return tokens
    return None


def _unquoted(element: str) -> str:
    if "\\" in element:
        return ast.literal_eval(element)
    if element[0] in "'\"":
        return element[1:-1]
    return element.partition(".")[0] if element[0] in "-0123456789" else ""  # a null is no token


def is_shortened_list(cell: str) -> bool:
    return bool(_SHORTENED.search(cell) and _PRINTED.fullmatch(_SHORTENED.sub("", cell, count=1)))


def check_are_tokens(file: InputFile, lists: pa.Array) -> None:
    """Refuse lists of sentences, each of which would become one token that never comes again."""
    elements = lists.flatten()[:_SAMPLE]
    elements = elements.filter(pc.not_equal(pc.utf8_trim_whitespace(elements), ""))
    sentences = pc.match_substring_regex(elements, _SENTENCE).true_count
    if file.settings.check_lists and 2 * sentences > len(elements):
        raise InputError(
            f"the lists in {file} seem to hold sentences, and each element would be one token.\n"
            "To read them as text, use --set input.lists=text; if they are tokens, "
            "--set input.check_lists=false"
        )
