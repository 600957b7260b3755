"""The features stage: the tables that are derived from the stored corpus."""

import json
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sparknlp_embed.config.settings import Section, SequenceSettings, Settings, TfidfSettings
from sparknlp_embed.corpus.sequences import Encoder, stage_sequences
from sparknlp_embed.corpus.tfidf.job import TfidfJob
from sparknlp_embed.stages.spark import Cluster
from sparknlp_embed.store import registry
from sparknlp_embed.store.corpora import vocabulary_file
from sparknlp_embed.store.features import publish_features
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import CorpusManifest, FeatureManifest
from sparknlp_embed.text.hashing import FIRST_ID
from sparknlp_embed.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from pyspark import SparkContext

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Built:
    files: dict[str, Sequence[Location]]  # staged, by table
    rows: dict[str, int]
    columns: int


def update_features(
    store: Store, corpus: CorpusManifest, settings: Settings, cluster: Cluster, staging: Location
) -> None:
    def update(kind: str, section: Section, build: Callable[["SparkContext"], Built]) -> None:
        stored, chosen = store.features(kind), section.model_dump(mode="json", exclude={"enabled"})
        # Compared as JSON, in which one document (1) differs from all of them (1.0).
        same_settings = stored and json.dumps(stored.settings) == json.dumps(chosen)
        if stored and same_settings and stored.corpus == corpus.summary:
            log.info(f"The {kind} table is up to date.")
            return
        context = cluster.context
        start = time.perf_counter()
        built = build(context)
        manifest = FeatureManifest(
            number=stored.number + 1 if stored else 1,
            corpus=corpus.summary,
            settings=chosen,
            rows=built.rows,
            columns=built.columns,
            seconds=time.perf_counter() - start,
        )
        publish_features(store, kind, manifest, built.files)
        tables = " and ".join(f"{name} ({rows:,} rows)" for name, rows in built.rows.items())
        log.info(f"Built {tables} in {manifest.seconds:.1f} s.")

    update("tfidf", settings.tfidf, lambda c: _tfidf(c, store, corpus, settings.tfidf, staging))
    if (sequences := settings.sequences).wanted:
        update("sequences", sequences, lambda c: _sequences(c, store, corpus, sequences, staging))
    else:
        store.feature_pointer("sequences").delete()


def _tfidf(
    context: "SparkContext",
    store: Store,
    corpus: CorpusManifest,
    settings: TfidfSettings,
    staging: Location,
) -> Built:
    documents = corpus.summary.rows.documents
    job = TfidfJob(store.root, [part.name for part in corpus.parts], documents, settings, staging)
    terms, weights = job.run(context, registry.registry_files(store.term_registry))
    registry.append(store.term_registry, [t.registry_file for t in terms if t.registry_file])
    highest_id = max(bucket.highest_id for bucket in terms)
    return Built(
        files={"terms": [bucket.file for bucket in terms], "tfidf": weights},
        rows={"terms": sum(bucket.rows for bucket in terms), "tfidf": documents},
        columns=FIRST_ID + settings.hash_buckets if settings.hash_buckets else highest_id + 1,
    )


def _sequences(
    context: "SparkContext",
    store: Store,
    corpus: CorpusManifest,
    settings: SequenceSettings,
    staging: Location,
) -> Built:
    number, parts = corpus.summary.number, [part.name for part in corpus.parts]
    return Built(
        files={"sequences": stage_sequences(context, store, number, parts, settings, staging)},
        rows={"sequences": corpus.summary.rows.documents},
        columns=Encoder.of(Tokenizer(), vocabulary_file(store, number), settings).size,
    )
