"""The Spark job that builds `sequences`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING
from uuid import uuid4

import numpy as np
import pyarrow as pa

from sparknlp_embed.config.features import SequenceSettings
from sparknlp_embed.corpus.encoder import Encoder, hot_ids
from sparknlp_embed.runtime.shuffle import task_count
from sparknlp_embed.store import schemas
from sparknlp_embed.store.corpora import vocabulary_file
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.parts import read_documents
from sparknlp_embed.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from pyspark import SparkContext

_CELLS = 1 << 24  # padded ids that are held at a time


def stage_sequences(
    context: SparkContext,
    store: Store,
    corpus: int,
    parts: Sequence[str],
    settings: SequenceSettings,
    staging: Location,
) -> list[Location]:
    root, vocabulary = store.root, vocabulary_file(store, corpus)

    def write(names: Iterable[str]) -> Iterator[Location]:
        encoder = Encoder.of(Tokenizer(), vocabulary, settings)
        attempt, rows = staging / uuid4().hex, _CELLS // (settings.length or 1)
        for name in names:
            part = read_documents(root, name)
            blocks = np.arange(len(part.tokens)) // rows
            for block in range(blocks.max(initial=0) + 1):
                documents = part.select(blocks == block) if blocks.any() else part
                sequences = encoder.encode(documents.tokens)
                columns = [documents.places["document_id"], sequences, hot_ids(sequences)]
                file = attempt / f"{name}-{block:06}.parquet"
                file.write_table(pa.table(columns, schema=schemas.SEQUENCES))
                yield file

    tasks = context.parallelize(parts, task_count(context, len(parts)))
    return tasks.mapPartitions(write).collect()
