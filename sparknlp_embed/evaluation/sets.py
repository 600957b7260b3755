"""Reading evaluation files: pairs of words with a score, or analogies of four words."""

import csv
import logging
import math
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.vectors.files.lines import read_lines

log = logging.getLogger(__name__)

_MOST_TITLE_LINES = 30
_EXPECTED = {2: "two words and a score", 4: "four words"}
_PART_OF_SPEECH = re.compile(r"[NVAJR](-[NVAJR])?|(?i:adj|adv|noun|verb)")  # as in SimLex-999
_COLUMN_NAME = re.compile(r"(?i)(w|word)[ _]?[1-4a-d]|target|answer|expected")
_NO_SCORE = re.compile(r"(?i)\W*|nan?|n/a|null|none|#.*")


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


@dataclass(frozen=True)
class _Columns:
    """Where a line has its words and its score. Columns before them number or group the rows."""

    first: int
    words: int
    score: int | None = None

    @classmethod
    def of(cls, fields: list[str], separated: bool) -> _Columns | None:
        scores = [n for n in range(2, len(fields)) if _number(fields[n]) is not None]
        if scores and (separated or scores[0] <= 3):
            tagged = scores[0] > 2 and _PART_OF_SPEECH.fullmatch(fields[scores[0] - 1])
            return cls(scores[0] - 2 - bool(tagged), 2, scores[0])
        is_analogy = len(fields) == 4 or (separated and len(fields) > 4)
        return cls(len(fields) - 4, 4) if is_analogy else None

    def question(self, section: str, fields: list[str]) -> Question | None:
        words = tuple(fields[self.first : self.first + self.words])
        if self.score is not None:
            score = _number(fields[self.score]) if len(fields) > self.score else None
            return None if score is None or not all(words) else Question(section, words, score)
        if len(fields) != self.first + 4 or not all(words):
            return None
        group = fields[self.first - 1] if self.first else ""
        return Question(section or ("" if group.isdecimal() else group), words)

    def is_header(self, fields: list[str]) -> bool:
        if self.score is None:
            return all(map(_COLUMN_NAME.fullmatch, fields[-4:]))
        return len(fields) > self.score and not _NO_SCORE.fullmatch(fields[self.score])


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
            rows.append((number, section, fields))
    layouts = Counter(filter(None, (_Columns.of(fields, bool(separator)) for _, _, fields in rows)))
    if not layouts:
        raise InputError(
            f"{file} is not an evaluation file: no line has {' or '.join(_EXPECTED.values())}."
        )
    columns = max(layouts, key=lambda layout: (layouts[layout], -layout.words, -layout.first))
    above_sections = sum(not heading for _, heading, _ in rows) if section else 0
    questions: list[Question] = []
    for place, (number, section, fields) in enumerate(rows):
        question, shown = columns.question(section, fields), repr(lines[number - 1][:80])
        at_the_top = not questions and not section and place < _MOST_TITLE_LINES
        if at_the_top and (not question or not columns.score) and columns.is_header(fields):
            continue
        if question and not (at_the_top and 0 < above_sections <= 2):
            questions.append(question)
        elif at_the_top and not (columns.score and len(fields) > columns.score):
            log.warning(f"{file}, line {number}, is taken for a title: {shown}")
        else:
            raise InputError(
                f"{file}, line {number}: expected {_EXPECTED[columns.words]}, but found {shown}."
            )
    if not questions:
        raise InputError(f"{file} has a header, but no questions.")
    return questions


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
