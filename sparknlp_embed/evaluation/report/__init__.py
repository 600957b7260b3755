"""The report: one HTML file that needs nothing else."""

from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from sparknlp_embed.evaluation.layout import project
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.version_records import Score, VersionManifest
from sparknlp_embed.vectors.files.writing import write_output
from sparknlp_embed.vectors.vectors import Vectors

MAP_WORDS = 1000
NEIGHBOUR_WORDS = 100_000  # the commonest, among which neighbours are found

_NEAR = 6  # of the map's own words
_CURVE_SIZE = 400, 150


def write_report(
    file: Location,
    title: str,
    vectors: Vectors,
    version: VersionManifest | None,
    scores: dict[str, Score] | None = None,
    map_words: int = MAP_WORDS,
) -> None:
    """`scores` are shown beside those that the version has."""
    templates = Environment(
        loader=PackageLoader(__name__, ""), autoescape=True, undefined=StrictUndefined
    )
    templates.filters["figure"] = _figure
    page = templates.get_template("page.html").render(
        title=title,
        version=version,
        words=version.corpus.vocabulary_size if version else len(vectors),
        dimensions=vectors.matrix.shape[1],
        scores=(version.scores if version else {}) | (scores or {}),
        curve=_curve(version.losses) if version and version.losses else None,
        map=_map(vectors, map_words),
    )
    write_output(file, [page.encode()])


def _map(vectors: Vectors, words: int) -> dict[str, Any]:
    among = vectors.first(NEIGHBOUR_WORDS)
    shown = among.matrix[: 2 * words]
    rows = np.flatnonzero(shown.any(axis=1) & np.isfinite(shown).all(axis=1))[:words]
    tokens = [among.words[row] for row in rows]
    points = project(among.unit(rows), "tsne", quick=True) if tokens else np.zeros((0, 2))
    nearest = [
        [[word, round(score, 3)] for word, score in own] for own in among.most_similar(tokens)
    ]
    mapped = Vectors(tokens, among.matrix[rows], vectors.tokenizer)
    near = (
        [[word for word, _ in own] for own in mapped.most_similar(tokens, _NEAR)] if tokens else []
    )
    return {
        "words": tokens,
        "points": points.round(4).tolist(),
        "neighbours": nearest,
        "near": near,
        "among": len(among),
    }


def _curve(losses: list[float]) -> list[tuple[float, float, float]]:
    """Each epoch's place in the chart, and its loss."""
    width, height = _CURVE_SIZE
    span = max(losses) - min(losses)
    across = np.linspace(0, width, len(losses)) if len(losses) > 1 else [width / 2]
    down = [(max(losses) - loss) / span * height if span else height / 2 for loss in losses]
    return [
        (round(float(x), 1), round(y, 1), loss)
        for x, y, loss in zip(across, down, losses, strict=True)
    ]


def _figure(value: float | None) -> str:
    if value is None:
        return "none"
    return f"{value:,}" if isinstance(value, int) else f"{value:,.3f}"
