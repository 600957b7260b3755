"""Tokens that are taken as they are written: the elements of lists, and a model's own words."""

from collections.abc import Sequence
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa
import regex

from sparknlp_embed.errors import InputError

TOKEN_LISTS = pa.large_list(pa.large_string())

Token = str | int
Text = str | Sequence[Token] | None  # a list is tokenized already

_SURROUNDING = regex.compile(r"(\p{P}{0,4}+).+?(\p{P}{0,4}+)")


def as_token(element: Any) -> str:
    """A string as it is, or an integer in digits. Raises `TypeError` for anything else."""
    if isinstance(element, str):
        return element
    if isinstance(element, float) and element.is_integer():
        return str(int(element))  # pandas makes integers float if one is missing
    if isinstance(element, Integral) and not isinstance(element, bool):
        return str(element)
    raise TypeError(f"a token is a string or an integer, but got {element!r}")


def tokens_in(elements: Sequence[Any]) -> list[str]:
    """The tokens of a list, or of a list of lists. A null is no token."""
    if set(map(type, elements)) <= {str}:
        return list(elements)
    tokens = []
    for element in elements:
        if isinstance(element, list):
            tokens += tokens_in(element)
        elif element is not None and element == element:
            tokens.append(as_token(element))
    return tokens


def texts_and_lists(texts: Sequence[Text] | pa.Array) -> tuple[pa.Array, pa.Array | None]:
    """Two columns: the strings among `texts`; and the lists, if there are any."""
    if isinstance(texts, str):
        raise TypeError("expected a list of texts, but got one string")
    if isinstance(texts, pa.Array) and texts.type == TOKEN_LISTS and not texts.values.null_count:
        return pa.repeat(pa.scalar("", pa.large_string()), len(texts)), texts
    try:
        strings, lists = pa.array(texts, pa.large_string(), from_pandas=True), None
    except pa.ArrowTypeError, pa.ArrowNotImplementedError:
        rows: list[Any] = (
            texts.to_pylist() if isinstance(texts, pa.Array | pa.ChunkedArray) else list(texts)
        )
        listed = [isinstance(row, list | tuple | np.ndarray) for row in rows]
        pairs = list(zip(rows, listed, strict=True))
        try:
            strings = [None if is_list else row for row, is_list in pairs]
            strings = pa.array(strings, pa.large_string(), from_pandas=True)
            lists = pa.array(
                [tokens_in(row) if is_list else [] for row, is_list in pairs], TOKEN_LISTS
            )
        except TypeError as error:
            raise InputError(f"a text is a string, or a list of tokens: {error}") from None
    strings = strings.fill_null("")
    return strings.combine_chunks() if isinstance(strings, pa.ChunkedArray) else strings, lists


def known_spelling(fragment: str, known: frozenset[str], lowercase: bool) -> str | None:
    """`fragment` if it is `known`; or else that of `X-ray,` without its comma or its capital."""
    if fragment.isalnum() and fragment.islower():  # as most are
        return fragment if fragment in known else None
    found = _SURROUNDING.fullmatch(fragment)
    before, after = map(len, found.groups()) if found else (0, 0)
    ends = product(range(before + 1), range(after + 1))
    for start, cut in sorted(ends, key=sum):
        spelling = fragment[start : len(fragment) - cut]
        for each in spelling, spelling.lower() if lowercase else "", spelling.replace("\ufe0f", ""):
            if each in known:
                return each
    return None
