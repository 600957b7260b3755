"""Reading evaluation files: pairs of words with a score, or analogies of four words."""

import csv
import logging
import math
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import NamedTuple

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.vectors.files.lines import read_lines

log = logging.getLogger(__name__)

_MOST_TITLE_LINES = 30
_EXPECTED = {2: "two words and a score", 4: "four words"}
_PART_OF_SPEECH = re.compile(r"[NVAJR](-[NVAJR])?|(?i:adj|adv|noun|verb)")  # as in SimLex-999
_COLUMN_NAME = re.compile(r"(?i)(w|word)[ _]?[1-4a-d]|target|answer|expected")
_SCORE_NAME = re.compile(r"(?i)score|sim|relat|mean|average|avg|human|rat(ing|e)|gold|value|label")
_PAIR_NAMES = re.compile(r"(?i)(.*)1 \1[2]|(.+[ _])a \2b|first.* second.*|left right|source target")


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


def read_sets(paths: PathLike | Sequence[PathLike]) -> list[EvaluationSet]:
    """A set for each file, named for the file, or by its whole path if two files share a name."""
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    files = dict.fromkeys(map(Location.parse, listed))
    uses = Counter(file.name for file in files)
    names = {file: file.name if uses[file.name] == 1 else file.uri for file in files}
    return [EvaluationSet(name, _read_questions(file)) for file, name in names.items()]


class _Row(NamedTuple):
    number: int  # of its line
    section: str
    fields: list[str]


@dataclass(frozen=True)
class _Columns:
    """Where a line has its words and its score. Other columns number or group the rows."""

    first: int
    words: int
    score: int | None = None

    @classmethod
    def of(cls, fields: list[str], separated: bool) -> _Columns | None:
        if len(fields) == 3 and re.fullmatch(r"-?\d*[.,]\d+ \d+ \d+", " ".join(fields)):
            return cls(1, 2, 0)  # a score, and two ids
        scores = [n for n in range(2, len(fields)) if _number(fields[n]) is not None]
        if scores and (separated or scores[0] <= 3):
            tagged = scores[0] > 2 and _PART_OF_SPEECH.fullmatch(fields[scores[0] - 1])
            return cls(scores[0] - 2 - bool(tagged), 2, scores[0])
        *numbers, _, _ = fields if len(fields) > 2 else ["", ""]
        if numbers and all(_number(field) is not None for field in numbers):
            return cls(len(numbers), 2, len(numbers) - 1)
        is_analogy = len(fields) == 4 or (separated and len(fields) > 4)
        return cls(len(fields) - 4, 4) if is_analogy else None

    @classmethod
    def named_by(cls, fields: list[str]) -> _Columns | None:
        """Those of a header that names a pair of words, and one column for their score."""
        pairs = [
            n for n, two in enumerate(pairwise(fields)) if _PAIR_NAMES.fullmatch(" ".join(two))
        ]
        scores = [n for n, name in enumerate(fields) if _SCORE_NAME.search(name)]
        is_clear = len(pairs) == len(scores) == 1 and scores[0] - pairs[0] not in (0, 1)
        is_analogy = sum(bool(_COLUMN_NAME.fullmatch(name)) for name in fields) >= 4
        return cls(pairs[0], 2, scores[0]) if is_clear and not is_analogy else None

    def question(self, section: str, fields: list[str]) -> Question | None:
        words = tuple(fields[self.first : self.first + self.words])
        if self.score is not None:
            score = _number(fields[self.score]) if len(fields) > self.score else None
            return (
                None
                if score is None or len(list(filter(None, words))) < 2
                else Question(section, words, score)
            )
        if len(fields) != self.first + 4 or not all(words):
            return None
        group = fields[self.first - 1] if self.first else ""
        return Question(section or ("" if group.isdecimal() else group), words)

    def is_header(self, fields: list[str]) -> bool:
        if self.score is None:
            return all(map(_COLUMN_NAME.fullmatch, fields[-4:]))
        if len(fields) <= self.score or _number(fields[self.score]) is not None:
            return False
        words = " ".join(fields[self.first : self.first + 2])
        return bool(_SCORE_NAME.search(fields[self.score]) or _PAIR_NAMES.fullmatch(words))


def _read_questions(file: Location) -> list[Question]:
    """The file's questions, in the layout that most lines have. Titles above them are skipped."""
    lines = read_lines(file)
    separator, rows = _separator(lines), []
    section = ""
    for number, line in enumerate(lines, 1):
        fields = _fields(line, separator)
        if fields and fields[0].startswith(":") and not (separator and len(fields) > 2):
            section = " ".join(fields)[1:].strip()
        elif fields and not fields[0].startswith("#"):
            rows.append(_Row(number, section, fields))
    layouts = Counter(filter(None, (_Columns.of(fields, bool(separator)) for _, _, fields in rows)))
    if not layouts:
        raise InputError(
            f"{file} is not an evaluation file: no line has {' or '.join(_EXPECTED.values())}."
        )
    columns = max(layouts, key=lambda layout: (layouts[layout], -layout.words, -layout.first))
    named = (_Columns.named_by(row.fields) for row in rows[:_MOST_TITLE_LINES])
    columns = next(filter(None, named), columns)
    first = _first_question(rows, columns, lines)
    for number, _, fields in rows[:first]:
        if not columns.is_header(fields):
            log.warning(f"{file}, line {number}, is taken for a title: {lines[number - 1][:80]!r}")
    questions: list[Question] = []
    for number, section, fields in rows[first:]:
        if not (question := columns.question(section, fields)):
            hint = " If it is a title or a header, start it with #" * (not questions)
            raise InputError(
                f"{file}, line {number}: expected {_EXPECTED[columns.words]}, but found "
                f"{lines[number - 1][:80]!r}.{hint}"
            )
        questions.append(question)
    if not questions:
        raise InputError(f"{file} has a header, but no questions.")
    steps = {later.score - earlier.score for earlier, later in pairwise(questions)}
    if len(questions) > _MOST_TITLE_LINES and steps == {1}:
        raise InputError(f"{file} numbers its pairs, but has no score for them.")
    return questions


def _first_question(rows: list[_Row], columns: _Columns, lines: list[str]) -> int:
    """The place of the first row below the titles and the header. A row in doubt is no title."""
    top = [*takewhile(lambda row: not row.section, rows[:_MOST_TITLE_LINES])]
    if rows[-1].section and len(top) <= 2:
        return len(top)
    first = 0
    for place, (number, _, fields) in enumerate(top):
        if columns.is_header(fields):
            return place + 1
        is_apart = not "".join(lines[number : number + 1]).strip(' \t,;|"')
        if columns.question("", fields):
            break
        if is_apart or (place == first and _is_title(fields, columns)):
            first = place + 1
    return first


def _is_title(fields: list[str], columns: _Columns) -> bool:
    """Whether a line is too unlike a question to be a damaged one."""
    words = re.split(r"[\s;|,]+", " ".join(fields).strip())
    if columns.score is None:
        return not 3 <= len(words) <= 5
    if len(fields) == 1 and len(words) < 3:
        return not re.search(r"\d[.,]\d", fields[0])
    return len(words) > 3 and _number(words[-1]) is None and len(fields) in (1, len(words))


def _separator(lines: list[str]) -> str:
    """The separator that most lines have twice (`7,5` may be a number), or "" for white space."""
    filled = [line for line in lines if line.strip(' \t,;|"') and line.lstrip(' "')[0] not in "#:"]
    for separator in "\t;|,":
        if 2 * sum(line.count(separator) > 1 for line in filled) > len(filled):
            return separator
    return ""


def _fields(line: str, separator: str) -> list[str]:
    if not separator:
        return line.split()
    cells = csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True)
    fields = [cell.strip() for cell in next(cells, [])]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _number(field: str) -> float | None:
    try:
        number = float(field.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
