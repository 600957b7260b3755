"""How a store's inputs differ from its corpus."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sparknlp_embed.corpus.frames import DATAFRAME
from sparknlp_embed.corpus.listing import InputFile, NothingThereError
from sparknlp_embed.corpus.preflight import check_has_words, check_readable
from sparknlp_embed.errors import InputError
from sparknlp_embed.stages.request import Request
from sparknlp_embed.stages.sources import UNNAMED, Sources, open_sources
from sparknlp_embed.stages.spark import Cluster
from sparknlp_embed.store.layout import read_tokenizer
from sparknlp_embed.store.manifests import CorpusManifest, FileRecord
from sparknlp_embed.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass(frozen=True)
class Changes:
    stored: CorpusManifest | None
    to_read: list[InputFile]
    frames: dict[str, "DataFrame"]
    kept: dict[str, FileRecord]
    tokenizer: Tokenizer  # the stored one, with its phrases, if anything is kept


def find_changes(request: Request, cluster: Cluster) -> Changes:
    """Compare the inputs with the store, and check the new files. Only tables need Spark."""
    store, stored = request.store, request.store.corpus()
    tokenizer = Tokenizer(request.settings.text)
    sources = _open(request, cluster)
    present = {source.location.uri: source for source in (*sources.files, *sources.tables)}
    absent = [name for name in request.inputs if name.startswith(DATAFRAME) and name not in present]
    kept: dict[str, FileRecord] = {}
    if stored:
        _check_unnamed(stored, present)
        earlier = read_tokenizer(store.corpus_folder(stored.summary.number))
        same_words = (earlier.settings, earlier.stop_list) == (
            tokenizer.settings,
            tokenizer.stop_list,
        )
        if same_words and stored.summary.deduplicated == request.settings.input.deduplicate:
            kept = _unchanged(stored, present, absent)
            tokenizer = earlier if kept else tokenizer
    for name in set(absent) - kept.keys():
        raise InputError(
            f"this run has to read {name} again, and only Python can pass a DataFrame.\n"
            f"Pass it again, or drop its documents with --remove-input {name}"
        )
    new_files = [file for file in sources.files if file.location.uri not in kept]
    check_readable(new_files)
    if not any(record.rows.tokens for record in kept.values()) and not sources.tables:
        check_has_words(sources.files, tokenizer)
    to_read = [source for name, source in present.items() if name not in kept]
    return Changes(stored, to_read, sources.frames, kept, tokenizer)


def _open(request: Request, cluster: Cluster) -> Sources:
    remembered = request.store.memory().inputs
    try:
        sources = open_sources(request.inputs, request.frames, cluster, request.store.root)
        for table in sources.tables:
            if not table.size:
                raise NothingThereError(table.location.uri, "has 0 rows")
    except NothingThereError as error:
        if error.path not in remembered:
            raise
        raise InputError(
            f"{error} It is an input of this store.\n"
            f"Put it back, or drop its documents with --remove-input {error.path}"
        ) from None
    return sources


def _unchanged(
    stored: CorpusManifest, present: dict[str, InputFile], absent: list[str]
) -> dict[str, FileRecord]:
    kept = {
        name: record
        for name, record in stored.files.items()
        if name in absent or (name in present and present[name].fingerprint == record.fingerprint)
    }
    if len(kept) == len(stored.files):
        return kept
    # The copy that was kept of a removed duplicate may be among the documents that now leave.
    return {name: record for name, record in kept.items() if not record.rows.duplicates_removed}


def _check_unnamed(stored: CorpusManifest, present: dict[str, InputFile]) -> None:
    """Another DataFrame without a name might be meant to add, or to replace."""
    old, new = stored.files.get(UNNAMED), present.get(UNNAMED)
    if old and new and old.fingerprint.modified_ns != new.modified_ns:
        raise InputError(
            "the store already holds a different DataFrame that was given no name.\n"
            f'Pass {{"NAME": frame}} to add this one; with remove_inputs="{UNNAMED}" to replace it.'
        )
