"""A summary of what a store holds."""

import os
from typing import Any

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.corpora import corpus_tables
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.versions import TABLES


def info(source: str | os.PathLike[str]) -> dict[str, Any]:
    """The latest corpus and the current vectors; or, for `STORE@VERSION`, that version's own."""
    store, pinned = Store.open(source)
    version = store.current_version() if pinned is None else store.version(pinned)
    corpus = store.corpus() if pinned is None else None
    tables, seconds = {}, {}
    if version:
        summary = version.corpus
        tables = {name: store.version_folder(version.version) / name for name in TABLES}
        seconds = {"train": version.seconds}
    elif not corpus:
        raise InputError(f"{store.root} is empty: its first run has not finished.")
    if corpus:
        summary = corpus.summary
        tables |= corpus_tables(store, summary.number)
    return {
        "version": version.version if version else None,
        "trained_on_this_corpus": bool(version and version.corpus == summary),
        **summary.rows.model_dump(),
        "distinct_words": summary.distinct_words,
        "vocabulary_size": summary.vocabulary_size,
        "words_over_max_size": summary.frequent_words - summary.vocabulary_size,
        "losses": version.losses if version else [],
        "inputs": list(store.memory().inputs) if corpus else [],
        "tables": {name: str(folder) for name, folder in tables.items()},
        "seconds": {"prepare": summary.seconds, **seconds},
    }
