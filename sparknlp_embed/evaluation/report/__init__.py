"""The report: one HTML file that needs nothing else."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from sparknlp_embed.errors import InputError
from sparknlp_embed.evaluation.layout import project
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.store.version_records import Score, VersionManifest
from sparknlp_embed.vectors.files.writing import write_output
from sparknlp_embed.vectors.vectors import Vectors

MAP_WORDS = 1000
NEIGHBOUR_WORDS = 100_000  # the commonest, among which neighbours are found

_NEAR = 6  # neighbours among the words on the map
_WIDTH, _HEIGHT = 400, 150  # of a chart


def report_file(path: PathLike) -> Location:
    """`path` as a location, if it names an HTML file."""
    file = Location.parse(path)
    if not file.name.lower().endswith((".html", ".htm")):
        raise InputError(f"a report's name must end in .html, but got {file.name}.")
    return file


def write_report(
    file: Location,
    title: str,
    vectors: Vectors,
    version: VersionManifest | None,
    scores: dict[str, Score] | None = None,
    map_words: int = MAP_WORDS,
) -> None:
    """Write the report on `vectors`. `scores` are shown beside those that `version` has."""
    losses = version.losses if version else []
    words = version.corpus.vocabulary_size if version else len(vectors)
    write_page(
        file,
        "page.html",
        title=title,
        version=version,
        words=words,
        dimensions=vectors.matrix.shape[1],
        scores=(version.scores if version else {}) | (scores or {}),
        curve=chart(range(1, len(losses) + 1), "epoch {}", {"loss": losses}) if losses else None,
        map=_map(vectors, map_words) | {"total": words},
    )


def write_page(file: Location, template: str, **values: Any) -> None:
    templates = Environment(
        loader=PackageLoader(__name__, ""), autoescape=True, undefined=StrictUndefined
    )
    templates.filters["figure"] = _figure
    write_output(file, [templates.get_template(template).render(values).encode()])


def _map(vectors: Vectors, words: int) -> dict[str, Any]:
    among = vectors.first(NEIGHBOUR_WORDS)
    shown = among.matrix[: 2 * words]
    rows = np.flatnonzero(shown.any(axis=1) & np.isfinite(shown).all(axis=1))[:words]
    tokens = [among.words[row] for row in rows]
    points = project(among.unit(rows), "tsne", quick=True) if tokens else np.zeros((0, 2))
    mapped = Vectors(tokens, among.matrix[rows], vectors.tokenizer)
    shown_words = set(tokens)
    overall = among.most_similar(tokens)
    on_map = mapped.most_similar(tokens, _NEAR) if tokens else []
    return {
        "words": tokens,
        "points": points.round(4).tolist(),
        "neighbours": [[[word, round(score, 3)] for word, score in pairs] for pairs in overall],
        "near": [[word for word, _ in pairs] for pairs in on_map],
        "among": len(among),
        "others": [word for word in among.words if word not in shown_words],
    }


def chart(steps: Sequence[float], form: str, lines: Mapping[str, list[float]]) -> dict[str, Any]:
    """Lines for the templates' `curves`. `form` makes a label of a step."""
    low, high = min(map(min, lines.values())), max(map(max, lines.values()))

    def point(step: float, value: float) -> tuple[float, float, str, float]:
        x = (step - steps[0]) / (steps[-1] - steps[0]) if steps[-1] > steps[0] else 0.5
        y = (high - value) / (high - low) if high > low else 0.5
        return round(x * _WIDTH, 1), round(y * _HEIGHT, 1), form.format(step), value

    points = {name: list(map(point, steps, values, strict=False)) for name, values in lines.items()}
    ends = form.format(steps[0]), form.format(steps[-1])
    return {"low": low, "high": high, "ends": ends, "lines": points}


def _figure(value: float | None) -> str:
    if value is None:
        return "none"
    return f"{value:,}" if isinstance(value, int) else f"{value:,.3f}"
