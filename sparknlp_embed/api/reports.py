"""The report command: find a version's report, or make another."""

from collections.abc import Sequence
from typing import Any

from sparknlp_embed.errors import InputError
from sparknlp_embed.evaluation.report import MAP_WORDS, report_file, write_report
from sparknlp_embed.evaluation.scores import scores_of
from sparknlp_embed.evaluation.sets import read_sets
from sparknlp_embed.store.layout import REPORT, Store
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.store.version_records import VersionManifest
from sparknlp_embed.vectors.loading import find_vectors, is_vector_file
from sparknlp_embed.vectors.vectors import Vectors

MOST_MAP_WORDS = 10_000


def report(
    source: PathLike,
    file: PathLike | None = None,
    *,
    evaluation_files: Sequence[PathLike] = (),
    words: int = MAP_WORDS,
) -> dict[str, Any]:
    """Write a report to `file`. Without one, give the path of the report that the version has."""
    if not 1 <= words <= MOST_MAP_WORDS:
        raise InputError(f"a map has 1 to {MOST_MAP_WORDS:,} words, but got {words:,}.")
    sets, title = read_sets(evaluation_files), Location.parse(source).name
    version, stored = None, None
    if not is_vector_file(source):
        store, wanted = Store.named_by(source)
        if isinstance(found := find_vectors(store, wanted), VersionManifest):
            version = found
            title, source = store.root.name, f"{store.root}@{version.version}"
            stored = store.version_folder(version.version) / REPORT
    if file is None:
        if stored and stored.exists() and not sets and words == MAP_WORDS:
            return {"report": stored.uri}
        raise InputError("this report has to be made. Name a file for it, such as report.html")
    target = report_file(file)
    vectors = Vectors.load(source)
    write_report(target, title, vectors, version, scores_of(vectors, sets), words)
    return {"report": target.uri}
