"""Finding out whether a newer release makes other words of what a store has read.

There is one tokenizer, so a fix to it reaches old stores too. Their text is not kept, and a dropped
emoji leaves no trace. So the inputs are tokenized once more, and compared with what is stored.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.corpus.changes import Changes
from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.intake import staging_jobs
from sparknlp_embed.corpus.staging import Batch
from sparknlp_embed.runtime.shuffle import sum_by_key, task_count
from sparknlp_embed.runtime.spark import Cluster
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.manifests import CorpusManifest
from sparknlp_embed.store.parts import Documents, read_documents
from sparknlp_embed.text.hashed_terms import text_keys
from sparknlp_embed.text.tokenizer import REVISION, Tokenizer
from sparknlp_embed.text.word_index import string_hashes

if TYPE_CHECKING:
    from pyspark import SparkContext
    from pyspark.sql import DataFrame

log = logging.getLogger(__name__)


def under_new_rules(changes: Changes, checked: int, store: Store, cluster: Cluster) -> Changes:
    """`changes`; but all is read again if this release makes other words of the stored inputs.

    `checked` is the revision of the tokenizer that the stored words are known to agree with.
    """
    stored, inputs = changes.stored, changes.inputs
    if not stored or REVISION in (changes.tokenizer.revision, checked):
        return changes
    # By size, since a file that was touched before an upgrade has no checksum to compare.
    same = [
        source
        for name, source in inputs.usable.items()
        if name in changes.reusable and (old := stored.files[name].fingerprint)
        if (old.size, old.reading) == (source.size, source.fingerprint.reading)
    ]
    for name in sorted(changes.absent):
        log.warning(f"{name} was not passed, so it keeps the words that an earlier release made.")
    if not same:
        return changes
    tokenizer, frames = changes.tokenizer, inputs.frames
    count = _count_changed_documents(cluster.context, store, stored, same, frames, tokenizer)
    if not count:
        return changes
    log.warning(
        f"this release makes other words of {count:,} stored document(s). All input is read "
        "again, as after a change of text settings."
    )
    return replace(changes, tokenizer=Tokenizer(tokenizer.settings), frozen=False, reusable=set())


def _count_changed_documents(
    context: SparkContext,
    store: Store,
    corpus: CorpusManifest,
    sources: Sequence[InputFile],
    frames: Mapping[str, DataFrame],
    tokenizer: Tokenizer,
) -> int:
    """How many stored documents of `sources` would now get other words. Nothing is written."""
    log.info("This release has new rules for words. Checking whether they affect this store.")
    root, names = store.root, {source.name for source in sources}

    def stored_keys(part: str) -> pa.Table:
        documents = read_documents(root, part)
        chosen = pc.is_in(documents.places["file"], pa.array(names)).to_numpy()
        return _keys(documents.select(chosen), is_today=False)

    batch = Batch(
        1, store.staging, tokenizer, handle=lambda _, read, __: _keys(read, True), is_tolerant=True
    )
    parts = [part.name for part in corpus.parts if not names.isdisjoint(part.files)]
    tasks = task_count(context, len(parts))
    keys = context.parallelize(parts, tasks).map(stored_keys)
    for job in staging_jobs(context, sources, frames, batch):
        keys = keys.union(job.map(lambda part: part.result))
    totals = sum_by_key(keys.filter(lambda table: len(table) > 0), "key", tasks)
    return totals.map(lambda table: pc.equal(table["today"], 0).combine_chunks().true_count).sum()


def _keys(documents: Documents, is_today: bool) -> pa.Table:
    """A hash of each document's id and words."""
    keys = string_hashes(documents.places["document_id"]) + text_keys(documents.tokens)
    return pa.table({"key": keys, "today": np.full(len(keys), int(is_today))})
