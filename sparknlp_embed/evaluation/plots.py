"""Pictures of a vocabulary: maps by PCA or t-SNE, and a word cloud."""

import io
import logging
import warnings
from collections.abc import Sequence
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.text import Text

from sparknlp_embed.errors import InputError
from sparknlp_embed.evaluation.layout import Points, place_labels, project
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.vectors.files.writing import write_output
from sparknlp_embed.vectors.neighbours import Rows
from sparknlp_embed.vectors.vectors import Vectors

log = logging.getLogger(__name__)

Kind = Literal["pca", "tsne", "cloud"]

MOST_WORDS = 5000
_AREA, _DPI = (1600, 1100), 130  # in pixels
_MARGIN, _PADDING = 70, 5
_LONGEST_LABEL = 40
_COLOURS = ["#1f5f8b", "#b3541e", "#2e7d5b", "#6b4c9a", "#444c56"]
_SCRIPTS = "CJK JP", "CJK SC", "Devanagari", "Thai"
_FONTS = ["DejaVu Sans", *(f"Noto Sans {script}" for script in _SCRIPTS)]


def plot(
    source: PathLike | Vectors,
    file: PathLike,
    kind: Kind = "pca",
    *,
    top: int = 200,
    words: Sequence[str] = (),
) -> dict[str, Any]:
    """Draw `words`, or else the `top` commonest that are not stop words, as PNG or SVG."""
    target = Location.parse(file)
    if (picture := target.name.lower().rpartition(".")[2]) not in ("png", "svg"):
        raise InputError(f"a plot's name must end in .png or .svg, but got {target.name}.")
    if kind not in ("pca", "tsne", "cloud"):
        raise InputError(f'there is no kind of plot "{kind}". Use pca, tsne or cloud.')
    if not 1 <= (len(words) or top) <= MOST_WORDS:
        raise InputError(f"a plot has 1 to {MOST_WORDS:,} words, but got {len(words) or top:,}.")
    vectors = source if isinstance(source, Vectors) else Vectors.load(source)
    rows = np.unique(vectors.known_rows(words)) if words else _commonest(vectors, top)
    installed = set(fontManager.get_font_names())
    style: Any = {
        "font.family": [*(font for font in _FONTS if font in installed), "sans-serif"],
        "svg.fonttype": "none",
        "text.parse_math": False,
    }
    with matplotlib.rc_context(style), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure, labelled = draw(vectors, rows, kind)
        figure.savefig(content := io.BytesIO(), format=picture)
    if picture == "png" and any("missing from font" in str(note.message) for note in caught):
        log.warning("no font here has all the words' letters. Install Noto's fonts, or write SVG.")
    if labelled < len(rows):
        log.warning(f"{len(rows) - labelled:,} of {len(rows):,} words have no room for a label.")
    write_output(target, [content.getvalue()])
    return {"file": target.uri, "words": len(rows), "labelled": labelled}


def draw(vectors: Vectors, rows: Rows, kind: Kind) -> tuple[Figure, int]:
    """The figure, whose coordinates are pixels, and how many words have a label."""
    figure = Figure(figsize=(_AREA[0] / _DPI, _AREA[1] / _DPI), dpi=_DPI)
    FigureCanvasAgg(figure)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, _AREA[0]), ylim=(0, _AREA[1]))
    axes.set_axis_off()
    labels = [axes.text(0, 0, _label(vectors.words[row]), ha="center", va="center") for row in rows]
    if kind == "cloud":
        centres = _cloud(labels, _weights(vectors, rows))
    else:
        points = _MARGIN + project(vectors.unit(rows), kind) * np.subtract(_AREA, 2 * _MARGIN)
        centres = _map(axes, labels, points)
    for label, centre in zip(labels, centres, strict=True):
        if np.isnan(centre[0]):
            label.remove()
        else:
            label.set_position(tuple(centre))
    return figure, len(axes.texts)


def _map(axes: Axes, labels: list[Text], points: Points) -> Points:
    for label in labels:
        label.set(fontsize=13 if len(labels) <= 60 else 8.5, color="#1c2127")
    sizes = _sizes(labels)
    dots = 8 if len(labels) <= 500 else 1e-9  # among more, dots would leave no room
    centres = place_labels(points, sizes, _AREA, reach=250 if len(labels) <= 300 else 60, dots=dots)
    x, y = points.T
    axes.scatter(x, y, s=10, color=_COLOURS[0], linewidths=0, alpha=1 if dots > 1 else 0.3)
    edges = np.clip(points, centres - sizes / 2, centres + sizes / 2)
    far = np.linalg.norm(edges - points, axis=1) > 9
    for point, edge in zip(points[far], edges[far], strict=True):
        axes.plot(*np.stack([point, edge], axis=1), color="#b8c0c8", linewidth=0.5, zorder=0)
    return centres


def _cloud(labels: list[Text], weights: Points) -> Points:
    """Size the labels by the root of their weights, and return their centres."""
    heights = np.sqrt(weights / weights.max()).clip(0.12) * 60
    for number, (label, height) in enumerate(zip(labels, heights, strict=True)):
        label.set(fontsize=height, color=_COLOURS[number % len(_COLOURS)])
    sizes = _sizes(labels)
    by_area = np.sqrt(0.45 * np.prod(_AREA) / sizes.prod(axis=1).sum())
    scale = min(by_area, 0.8 * _AREA[0] / sizes.max(), 1.5)
    for label, height in zip(labels, heights, strict=True):
        label.set_fontsize(max(height * scale, 4))
    middle = np.tile(np.divide(_AREA, 2), (len(labels), 1))
    return place_labels(middle, _sizes(labels), _AREA, _AREA[0] * 0.7)


def _sizes(labels: list[Text]) -> Points:
    return np.array([label.get_window_extent().size for label in labels]) + _PADDING


def _weights(vectors: Vectors, rows: Rows) -> Points:
    """The counts; or for vectors from a file, what Zipf's law makes of their order."""
    if vectors.statistics and vectors.statistics.documents:
        return vectors.statistics.column("count")[rows].astype(float)
    return 1 / (rows + 10.0)


def _commonest(vectors: Vectors, top: int) -> Rows:
    try:
        stops = set(Tokenizer(vectors.tokenizer.settings, stop_words=True).stop_list)
    except InputError:  # the language has no list
        stops = set()
    words = vectors.words[: 4 * MOST_WORDS]
    rows = [n for n, word in enumerate(words) if word.lower() not in stops and _is_meaningful(word)]
    return np.array(rows or range(len(words)))[:top]


def _is_meaningful(word: str) -> bool:
    """False for numbers, punctuation and stray letters."""
    return any(map(str.isalpha, word)) and (len(word) > 1 or not word.isascii())


def _label(word: str) -> str:
    """`word` shortened, and without control characters, which SVG cannot hold."""
    word = "".join(letter if letter.isprintable() else "\ufffd" for letter in word)
    return word if len(word) <= _LONGEST_LABEL else f"{word[: _LONGEST_LABEL - 1]}…"
