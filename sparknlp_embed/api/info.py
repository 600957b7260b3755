"""A summary of what a store holds."""

import os
from typing import Any

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.corpora import corpus_tables
from sparknlp_embed.store.features import feature_tables
from sparknlp_embed.store.layout import FEATURES, REPORT, Store, table_file
from sparknlp_embed.store.versions import TABLES

_COMMONEST = 10


def info(source: str | os.PathLike[str]) -> dict[str, Any]:
    """The latest corpus and the current vectors; or, for `STORE@VERSION`, that version's own."""
    store, pinned = Store.open(source)
    version = store.current_version() if pinned is None else store.version(pinned)
    corpus = store.corpus() if pinned is None else None
    tables, seconds = {}, {}
    classifiers = {name: own.version for name, own in store.classifier_index().current.items()}
    outdated: list[str] = []
    if version:
        summary = version.corpus
        tables = {name: store.version_folder(version.version) / name for name in TABLES}
        seconds = {"train": version.seconds}
    elif not corpus and classifiers:
        nothing: dict[str, Any] = {"version": None, "documents": 0, "tokens": 0, "rejected": {}}
        return nothing | {"tables": {}, "classifiers": classifiers, "seconds": {}}
    elif not corpus:
        raise InputError(f"{store.root} is empty: its first run has not finished.")
    if corpus:
        summary = corpus.summary
        tables |= corpus_tables(store, summary.number)
        for kind in FEATURES:
            if features := store.features(kind):
                tables |= feature_tables(store, kind, features)
                seconds[kind] = features.seconds
                outdated += features.rows if features.corpus.content != summary.content else []
    if version and version.corpus.content != summary.content:
        outdated.append("vectors")
    commonest = table_file(tables["vocabulary"]).read_table(["token", "count"])[:_COMMONEST]
    report = store.version_folder(version.version) / REPORT if version else None
    return {
        "version": version.version if version else None,
        **summary.rows.model_dump(),
        "repeated_ids": summary.repeated_ids,
        "distinct_words": summary.distinct_words,
        "vocabulary_size": summary.vocabulary_size,
        "vocabulary_coverage": summary.vocabulary_tokens / max(summary.rows.tokens, 1),
        "words_over_max_size": max(summary.frequent_words - summary.vocabulary_size, 0),
        "commonest_words": {row["token"]: row["count"] for row in commonest.to_pylist()},
        "losses": version.losses if version else [],
        "inputs": list(store.memory().inputs) if corpus else [],
        "tables": {name: str(folder) for name, folder in tables.items()},
        "report": str(report) if report and report.exists() else None,
        "classifiers": classifiers,
        "outdated_tables": outdated,
        "seconds": {"prepare": summary.seconds, **seconds},
    }
