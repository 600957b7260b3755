"""Erasing documents from a store."""

import logging
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from sparknlp_embed.errors import InputError
from sparknlp_embed.release.forget.erasing import Eraser, has_work, versions_to_erase, with_findings
from sparknlp_embed.release.forget.matching import pattern_for
from sparknlp_embed.release.forget.searching import Searched, search
from sparknlp_embed.runtime.inputs import Inputs, name_inputs
from sparknlp_embed.runtime.run import holding
from sparknlp_embed.runtime.spark import spark_cluster
from sparknlp_embed.store.erasures import Erasure, read_erasures, write_erasure
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.vectors.files.lines import read_lines

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

log = logging.getLogger(__name__)

Names = str | int | Iterable[str | int]

_HEADERS = "id", "ids", "document_id"
_SHOWN_IDS = 20


def forget(
    source: PathLike,
    ids: Names = (),
    words: Names = (),
    *,
    ids_file: PathLike | None = None,
    inputs: Inputs = (),
    force: bool = False,
    dry_run: bool = False,
    spark: SparkSession | None = None,
) -> dict[str, Any]:
    """Erase the documents that have one of `ids` or `words`, and all that was made from them.

    `inputs` are the store's DataFrames, which only Python can pass. With no id and no word, it only
    finishes an erasure that is under way.
    """
    store, named = Store.open_latest(source), name_inputs(inputs)
    frames = {name: frame for name, frame in named.items() if frame is not None}
    listed = _ids_in(Location.parse(ids_file), store) if ids_file else []
    asked = Erasure(ids=_names([*_names(ids), *listed]), words=_names(words), force=force)
    if any(pattern_for([word], Tokenizer()) is None for word in asked.words):
        raise InputError("a word to forget needs a letter or a digit.")
    if not (asked.ids or asked.words or (read_erasures(store).unfinished and not dry_run)):
        raise InputError("there is nothing to forget. Name documents with --id, --ids or --word.")
    if dry_run:
        with spark_cluster(spark, 1, staging=None) as cluster:
            searched = search(store, cluster, asked, frames)
        erasure = with_findings(asked, searched)
        versions = [*versions_to_erase(store, erasure)] if has_work(asked, searched) else []
        return _summary(asked, searched, versions) | {"document_ids": searched.found.ids}
    with (
        holding("forget", store.root.uri, None) as (store, staging, _),
        spark_cluster(spark, store.settings().training.workers, staging) as cluster,
    ):
        return _erase(Eraser(store, cluster, staging, frames), asked)


def _erase(eraser: Eraser, asked: Erasure) -> dict[str, Any]:
    store = eraser.store
    if asked.force and (earlier := read_erasures(store).unfinished):
        write_erasure(store, earlier.model_copy(update={"force": True, "at_any_cost": True}))
    versions = eraser.finish()
    if not (asked.ids or asked.words):
        return {"versions_deleted": _by_model(versions)}
    try:
        searched = eraser.begin(asked)
    except InputError:  # nothing has changed, and no later run could do better
        write_erasure(store, None)
        raise
    if not has_work(asked, searched) and not searched.found.erased_before:
        raise InputError(
            "no document has such an id or word, so nothing was erased.\n"
            "If they have left the input, the models may still hold them: add --force"
        )
    summary = _summary(asked, searched, versions + eraser.finish())
    if (missing := summary["ids_not_found"]) and not asked.force:
        # The error is stored with the run's summary, and so must not quote them.
        log.warning(f"not found: {', '.join(missing[:_SHOWN_IDS])}")
        raise InputError(
            f"{len(missing):,} of {len(asked.ids):,} id(s) were not found. The documents that were "
            "found are erased.\n"
            "Check those ids. If their documents have left the input, add --force"
        )
    return summary


def _ids_in(file: Location, store: Store) -> list[str]:
    """One on each line. The file may be a spreadsheet's column, with quotes and a header."""
    cells = (line.strip().rstrip(",;").strip() for line in read_lines(file))
    ids = [re.sub(r'^"(.*)"$', lambda m: m[1].replace('""', '"'), cell) for cell in cells if cell]
    columns = (own.id_column for own in store.saved().inputs.values())
    headers = {*_HEADERS, *(column.casefold() for column in columns if column)}
    return ids[1:] if ids and ids[0].casefold() in headers else ids


def _summary(
    asked: Erasure, searched: Searched, versions: Sequence[tuple[str, int]]
) -> dict[str, Any]:
    found = searched.found
    return {
        "documents": found.files.total(),
        "files": dict(sorted(found.files.items())),
        "erased_before": found.erased_before,
        "ids_not_found": [name for name in asked.ids if name not in found.asked_ids],
        "versions_deleted": _by_model(versions),
    }


def _by_model(versions: Sequence[tuple[str, int]]) -> dict[str, list[int]]:
    return {model: [n for own, n in versions if own == model] for model, _ in versions}


def _names(given: Names) -> list[str]:
    listed = [given] if isinstance(given, str | int) else given
    return [*dict.fromkeys(filter(None, (str(name).strip() for name in listed)))]
