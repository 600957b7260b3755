"""A summary of what a store holds."""

from typing import Any

from sparknlp_embed.config.section import Shapes
from sparknlp_embed.errors import InputError
from sparknlp_embed.store.artifacts import require_whole
from sparknlp_embed.store.corpora import corpus_tables
from sparknlp_embed.store.features import feature_tables
from sparknlp_embed.store.layout import FEATURES, REPORT, Store, table_file
from sparknlp_embed.store.location import PathLike
from sparknlp_embed.store.versions import version_tables

_COMMONEST = 10


def info(source: PathLike) -> dict[str, Any]:
    """The latest corpus and the current vectors; or, for `STORE@VERSION`, that version's own."""
    store, pinned = Store.open(source)
    version = store.current_version() if pinned is None else store.version(pinned)
    corpus = store.corpus() if pinned is None else None
    tables, seconds = {}, {}
    models = store.history().classifiers
    classifiers = {name: model.current for name, model in models.items() if model.current}
    outdated: list[str] = []
    if version:
        summary = version.corpus
        folder = store.version_folder(version.version)
        tables = {name: folder / name for name in version_tables(version.made_from)}
        seconds = {"train": version.seconds}
        seconds |= {"subwords": version.subword_seconds} if version.subword_seconds else {}
    elif not corpus and models:
        nothing: dict[str, Any] = {"version": None, "documents": 0, "tokens": 0, "rejected": {}}
        return nothing | {"tables": {}, "classifiers": classifiers, "seconds": {}}
    elif not corpus:
        raise InputError(f"{store.root} is empty: its first run has not finished.")
    if corpus:
        summary = corpus.summary
        tables |= corpus_tables(store, summary.number)
        for kind in FEATURES:
            if features := store.features(kind):
                tables |= feature_tables(store, features)
                seconds[kind] = features.seconds
                is_current = corpus.made_from.matches(features.made_from, Shapes.CORPUS)
                outdated += [] if is_current else features.rows
        if version and not corpus.made_from.matches(version.made_from, Shapes.CORPUS):
            outdated.append("vectors")
    if described := corpus or version:
        require_whole(store, described, "The next run rebuilds what it can.", ["vocabulary"])
    commonest = table_file(tables["vocabulary"]).read_table(["token", "count"])[:_COMMONEST]
    report = store.version_folder(version.version) / REPORT if version else None
    return {
        "version": version.version if version else None,
        **summary.rows.model_dump(exclude={"token_lists", "word_lists"}),
        "repeated_ids": summary.repeated_ids,
        "distinct_words": summary.distinct_words,
        "vocabulary_size": summary.vocabulary_size,
        "vocabulary_coverage": summary.vocabulary_tokens / max(summary.rows.tokens, 1),
        "words_over_max_size": max(summary.frequent_words - summary.vocabulary_size, 0),
        "commonest_words": {row["token"]: row["count"] for row in commonest.to_pylist()},
        "losses": version.losses if version else [],
        "inputs": list(store.saved().inputs) if corpus else [],
        "tables": {name: str(folder) for name, folder in tables.items()},
        "report": str(report) if report and report.exists() else None,
        "classifiers": classifiers,
        "outdated_tables": outdated,
        "seconds": {"prepare": summary.seconds, **seconds},
    }
