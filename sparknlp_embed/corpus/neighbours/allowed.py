"""The list of the tokens that may be neighbours."""

import logging
import os
from collections.abc import Iterable, Sequence
from uuid import uuid4

import numpy as np

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.text.token_lists import Token
from sparknlp_embed.vectors.files.lines import read_lines
from sparknlp_embed.vectors.lookup import Lookup
from sparknlp_embed.vectors.neighbours import Rows

log = logging.getLogger(__name__)

Allowed = PathLike | Iterable[Token]  # a file with a token on each line, or the tokens


def read_allowed(file: Location) -> list[str]:
    """The lines that have a token, of which there must be one."""
    if lines := [line for line in read_lines(file) if _bare(line)]:
        return lines
    raise _empty(file.uri)


def stage_allowed(allowed: Allowed | None, vectors: Lookup, staging: Location) -> Location | None:
    """Write the rows of the `allowed` tokens for tasks, if there is such a list."""
    if allowed is None:
        return None
    tokens: Sequence[Token]
    if isinstance(allowed, str | os.PathLike):
        source = Location.parse(allowed)
        lines = read_allowed(source)
        name, tokens, rows = source.uri, lines, _rows_of_lines(lines, vectors)
    else:
        name, tokens = "the list of allowed tokens", list(allowed)
        rows = vectors.rows(tokens)
        if not tokens:
            raise _empty(name)
    unknown = [tokens[place] for place in np.flatnonzero(rows < 0)]
    if len(unknown) == len(tokens):
        raise InputError(
            f"{name} has none of the model's tokens: it starts with {tokens[0]!r:.60}, and the "
            f"model with {vectors.words[0]!r}.\nIt needs one token on each line."
        )
    if unknown:
        log.warning(
            f"{len(unknown):,} token(s) of {name} are not in the model, first {unknown[0]!r:.60}."
        )
    file = staging / uuid4().hex / "allowed.npy"
    file.write_array(rows[rows >= 0])
    return file


def _rows_of_lines(lines: list[str], vectors: Lookup) -> Rows:
    """A line is a token as it stands; or else a spreadsheet's row, whose only cell is one."""
    rows = vectors.rows(lines)
    unknown = np.flatnonzero(rows < 0)
    rows[unknown] = vectors.rows([_bare(lines[place]) for place in unknown])
    return rows


def _bare(line: str) -> str:
    """The line without the quotes, spaces and empty cells around it."""
    cell = line.strip(",; \t\N{NO-BREAK SPACE}")
    return cell[1:-1].replace('""', '"').strip() if cell[:1] == cell[-1:] == '"' else cell


def _empty(name: str) -> InputError:
    return InputError(f"{name} is empty, so no token could be a neighbour.")
