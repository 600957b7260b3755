"""Results on standard output, for people or as JSON."""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import typer

from sparknlp_embed.errors import printable

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def print_line(text: str) -> None:
    """A line that may hold users' words, which a terminal must not obey."""
    print(printable(text, kept=""))


def print_summary(summary: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(summary, indent=2))
        return
    width = max(map(len, summary)) + 2
    for name, value in summary.items():
        if isinstance(value, Mapping):
            lines = [f"{_plain(key)}: {_plain(entry)}" for key, entry in value.items()]
        elif isinstance(value, list) and value and isinstance(value[0], str | Mapping):
            lines = list(map(_plain, value))
        else:
            lines = [_plain(value)]
        print(name.replace("_", " ").ljust(width) + ("\n" + " " * width).join(lines or ["none"]))


def print_table(rows: Sequence[Mapping[str, Any]], as_json: bool) -> None:
    if as_json:
        print(json.dumps(rows, indent=2))
        return
    if rows:
        print_lines(
            [
                [key.replace("_", " ") for key in rows[0]],
                *([row[key] for key in rows[0]] for row in rows),
            ]
        )


def print_lines(rows: Sequence[Sequence[Any]]) -> None:
    """Rows of cells, in even columns."""
    lines = [list(map(_plain, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths, strict=True)).rstrip())


def print_scores(scores: Sequence[tuple[str, float]], as_json: bool, key: str = "token") -> None:
    if as_json:
        print(json.dumps([{key: token, "score": score} for token, score in scores], indent=2))
        return
    for token, score in scores:
        print_line(f"{score:6.3f}  {token}")


def _plain(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.3f}"
    if isinstance(value, Mapping):
        return ", ".join(
            f"{_plain(key)} {_plain(entry)}" for key, entry in value.items() if entry is not None
        )
    if isinstance(value, list):
        return " ".join(map(_plain, value)) or "none"
    return "none" if value is None else printable(" ".join(map(str.strip, str(value).splitlines())))
