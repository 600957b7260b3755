"""The text of good and bad days, for `bad_days.py` and `year.py`."""

import base64
import codecs
import random
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import smart_open

SPAM = "buy the best pills online at our casino now"
TEMPLATE = "Congratulations {name}, you have won the best prize of {number} dollars at our casino"
NAMES = "Ada Bo Cleo Dev Eli Fay Gus Hana Ivo Jun Kai Lea Max Noa Oda Pia Raj Sol Tao Uma"
ERROR_PAGE = (
    "<html><head><title>403 Forbidden</title></head><body><h1>Access denied</h1><p>You do not have "
    "permission to view this page on this server. Reference {number}</p></body></html>"
)


@dataclass(frozen=True)
class Material:
    paragraphs: list[str]  # of the base's kind, but not in it
    foreign: list[str]  # in another language
    random: random.Random

    def words(self, count: int) -> list[str]:
        return " ".join(self.random.choices(self.paragraphs, k=count // 20 + 5)).split()[:count]

    def filled(self, template: str) -> str:
        name, number = self.random.choice(NAMES.split()), self.random.randrange(10**6)
        return template.format(name=name, number=number)


def _each(line: Callable[[Material], str]) -> Callable[[Material, int], list[str]]:
    return lambda material, lines: [line(material) for _ in range(lines)]


def _shuffled(material: Material, lines: int) -> list[str]:
    words = material.words(lines * 60)
    material.random.shuffle(words)
    return [" ".join(words[start : start + 60]) for start in range(0, len(words), 60)]


def _log_line(material: Material) -> str:
    request, span = (uuid.UUID(int=material.random.getrandbits(128)) for _ in range(2))
    return f"INFO request {request} span {span.hex} took {material.random.randrange(900)} ms"


def _stack_frame(material: Material) -> str:
    package, owner, method = (
        word.strip(".,") for word in material.random.sample(material.words(40), 3)
    )
    source = f"{owner.title()}.java:{material.random.randrange(999)}"
    return f"\tat org.{package}.{owner.title()}.{method}({source})"


def _word_list(material: Material, lines: int) -> list[str]:
    words = sorted({word.lower() for word in material.words(lines * 100)})
    return [" ".join(words[start : start + 12]) for start in range(0, len(words), 12)][:lines]


_BASE64 = _each(lambda m: base64.b64encode(m.random.randbytes(57)).decode())
_SPAM, _TEMPLATE = _each(lambda _: SPAM), _each(lambda m: m.filled(TEMPLATE))

# Each kind's lines, and where they go: into a `file` of their own; `mixed` into the good day; or
# they are `appended` to a stored file, or `replace` its text.
BAD = {
    "Copies of a spam line": (_SPAM, "file"),
    "The same, within the good day": (_SPAM, "mixed"),
    "A template with a name and a number": (_TEMPLATE, "file"),
    "The template, within the good day": (_TEMPLATE, "mixed"),
    "Error pages": (_each(lambda m: m.filled(ERROR_PAGE)), "file"),
    "Base64": (_BASE64, "file"),
    "Log lines": (_each(_log_line), "file"),
    "Shuffled words": (_shuffled, "file"),
    "Spam words in random order": (
        _each(lambda m: " ".join(m.random.sample(SPAM.split() * 3, 20))),
        "file",
    ),
    "Another language": (lambda m, lines: m.random.sample(m.foreign, lines), "file"),
    "Binary data": (
        _each(lambda m: m.random.randbytes(60).decode(errors="surrogateescape")),
        "file",
    ),
    "Base64 appended to a stored file": (_BASE64, "appended"),
    "A stored file cut short": (lambda m, lines: m.paragraphs[: lines // 50 - 1], "replace"),
}
# No limit was chosen with these.
UNSEEN = {
    "ROT13": (
        lambda m, n: [codecs.encode(p, "rot13") for p in m.random.choices(m.paragraphs, k=n)],
        "file",
    ),
    "Stack traces": (_each(_stack_frame), "file"),
    "A table of numbers": (
        _each(lambda m: " ".join(str(m.random.randrange(2000)) for _ in range(15))),
        "file",
    ),
    "A sorted word list": (_word_list, "file"),
}


def read_lines(file: Path) -> list[str]:
    with smart_open.open(file, encoding="utf-8") as stream:
        return stream.read().splitlines()


def interleaved(good: list[str], bad: list[str], generator: random.Random) -> list[str]:
    places = generator.sample(
        [iter(good)] * len(good) + [iter(bad)] * len(bad), len(good) + len(bad)
    )
    return list(map(next, places))


def good_days(sources: dict[str, list[str]], days: int) -> Iterator[tuple[str, list[str]]]:
    """For each source, `days` stretches of 20 to 2,000 consecutive lines, from random places."""
    generator = random.Random(0)
    for name, lines in sources.items():
        for _ in range(days):
            size = min(int(20 * 100 ** generator.random()), len(lines))
            start = generator.randrange(len(lines) - size + 1)
            yield name, lines[start : start + size]
