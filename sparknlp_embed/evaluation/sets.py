"""Reading evaluation files: pairs of words with a score, or analogies of four words."""

import csv
import math
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.location import Location, PathLike

_MOST_BYTES = 100_000_000
_MOST_TITLE_LINES = 30
_EXPECTED = {2: "two words and a score", 4: "four words"}


@dataclass(frozen=True)
class Question:
    section: str
    words: tuple[str, ...]  # a pair; or a, b, c and d, where a is to b as c is to d
    score: float = 0  # that people gave the pair


@dataclass(frozen=True)
class EvaluationSet:
    name: str
    questions: list[Question]

    @property
    def kind(self) -> str:
        return "similarity" if len(self.questions[0].words) == 2 else "analogy"


def read_text(path: PathLike) -> tuple[Location, list[str]]:
    """The lines of a small file that a user made."""
    file = Location.parse(path)
    if not file.is_file():
        raise InputError(f"{file} {'is not a file' if file.exists() else 'does not exist'}.")
    if file.info().size > _MOST_BYTES:
        raise InputError(f"{file} is over {_MOST_BYTES:,} bytes, too large for a list of words.")
    filesystem, name = file.resolve()
    try:
        with filesystem.open_input_stream(name) as stream:
            return file, stream.read().decode("utf-8-sig").splitlines()
    except (UnicodeError, OSError) as error:
        raise InputError(f"cannot read {file} as UTF-8 text: {error}") from None


def read_sets(paths: PathLike | Sequence[PathLike]) -> list[EvaluationSet]:
    """Each is named for its file, or by its whole path if two files have one name."""
    files = dict.fromkeys(
        map(Location.parse, [paths] if isinstance(paths, str | os.PathLike) else paths)
    )
    names = Counter(file.name for file in files)
    return [
        EvaluationSet(f.name if names[f.name] == 1 else f.uri, _read_questions(f.uri))
        for f in files
    ]


def _read_questions(path: str) -> list[Question]:
    """Most of the lines decide the separator and the kind. Titles may stand above them."""
    file, lines = read_text(path)
    filled = [line for line in lines if line.strip(' \t,;|"') and line.lstrip(' "')[0] not in "#:"]
    separator = next(
        (s for s in "\t;|," if 2 * sum(s in line for line in filled) > len(filled)), ""
    )
    found: list[tuple[int, str, list[str]]] = []
    section = ""
    for number, line in enumerate(lines, 1):
        fields = _fields(line, separator)
        if fields and fields[0].startswith(":"):
            section = " ".join(fields)[1:].strip()
        elif fields and not fields[0].startswith("#"):
            found.append((number, section, fields))
    skipped = int(_are_numbered([fields for _, _, fields in found]))
    rows = [(number, _question(section, fields[skipped:])) for number, section, fields in found]
    sizes = Counter(len(question.words) for _, question in rows if question)
    if not sizes:
        raise InputError(
            f"{file} is not an evaluation file: no line has {' or '.join(_EXPECTED.values())}."
        )
    size = max(sizes, key=lambda size: (sizes[size], -size))
    questions: list[Question] = []
    for place, (number, question) in enumerate(rows):
        if question and len(question.words) == size:
            questions.append(question)
        elif questions or place >= _MOST_TITLE_LINES:
            raise InputError(
                f"{file}, line {number}: expected {_EXPECTED[size]}, but found "
                f"{lines[number - 1][:80]!r}."
            )
    return questions


def _fields(line: str, separator: str) -> list[str]:
    if not separator:
        return line.split()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells if cell.strip()]


def _are_numbered(rows: list[list[str]]) -> bool:
    """Whether the first column only counts the rows, as in a file that pandas wrote."""
    numbers = [int(fields[0]) for fields in rows if len(fields) > 3 and fields[0].isdecimal()]
    return len(numbers) > max(1, len(rows) / 2) and numbers == sorted(set(numbers))


def _question(section: str, fields: list[str]) -> Question | None:
    numbers = list(map(_number, fields))
    # SimLex-999 and SimVerb have the part of speech before the score.
    if scores := [number for number in numbers[2:4] if number is not None]:
        return Question(section, tuple(fields[:2]), scores[0])
    return Question(section, tuple(fields)) if len(fields) == 4 else None


def _number(field: str) -> float | None:
    try:
        number = float(field.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
