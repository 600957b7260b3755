"""Making a version of vectors that were trained elsewhere."""

import time

import pyarrow as pa

from sparknlp_embed.config.settings import Settings
from sparknlp_embed.evaluation.report import write_report
from sparknlp_embed.release.neighbours import add_neighbours, table_made_by
from sparknlp_embed.runtime.spark import spark_cluster
from sparknlp_embed.store import schemas
from sparknlp_embed.store.history import VECTORS, Entry, Event
from sparknlp_embed.store.layout import REPORT, Store
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import CorpusSummary, RowCounts
from sparknlp_embed.store.pointers import changing_history, reserve_number
from sparknlp_embed.store.provenance import MadeFrom
from sparknlp_embed.store.registry import assign_ids
from sparknlp_embed.store.version_records import VersionManifest
from sparknlp_embed.store.versions import commit_version, write_model
from sparknlp_embed.vectors.vectors import Vectors


def commit_import(
    store: Store, staging: Location, file: Location, limit: int | None
) -> VersionManifest:
    """Read a vector file, give its words their ids, and commit it under a new number."""
    start, vectors = time.perf_counter(), Vectors.load(file.uri, limit)
    words, folder = pa.chunked_array([vectors.words], pa.string()), staging / "model"
    ids, unknown = assign_ids(store, words, staging), pa.nulls(len(words), pa.int64())
    vocabulary = pa.table([ids, words, unknown, unknown], schema=schemas.VOCABULARY)
    write_model(folder, vocabulary, vectors.matrix, [])
    if vectors.subwords:
        vectors.subwords.write(folder)
    settings = Settings.model_validate({"training": {"dimensions": vectors.matrix.shape[1]}})
    corpus = CorpusSummary(
        number=0,
        text=vectors.tokenizer.settings,
        vocabulary=settings.vocabulary,
        deduplicated=False,
        rows=RowCounts(),
        vocabulary_size=len(vectors),
    )
    saved, table = store.settings(), None
    made_from = MadeFrom(settings=table_made_by(saved))
    if saved.neighbours.top:  # those who read this store expect the table of every version
        with spark_cluster(None, 1, staging) as cluster:
            table = add_neighbours(
                saved.neighbours, cluster, folder, vectors.tokenizer, None, staging
            )
    manifest = VersionManifest(
        version=reserve_number(store),
        made_from=made_from,
        neighbours=table,
        corpus=corpus,
        training=settings.training,
        seconds=time.perf_counter() - start,
        buckets=len(vectors.subwords.table) if vectors.subwords else 0,
        imported=file.uri,
    )
    write_report(folder / REPORT, store.root.name, vectors, manifest)
    return commit_version(store, folder, manifest, {}, vectors.tokenizer)


def record_import(store: Store, manifest: VersionManifest, name: str | None) -> None:
    """List it as the candidate `name`, or else as current. A person chose it: there is no gate."""
    number, detail = manifest.version, str(manifest.imported)
    with changing_history(store) as history:
        model = history.of(VECTORS)
        entry = Entry(state="candidate", made_from=manifest.made_from, imported=True, name=name)
        model.add(number, entry)
        if name is None:
            model.publish(number, {})
        model.retire(store.settings().retention)
        history.events.append(Event(command="import", model=VECTORS, version=number, detail=detail))
