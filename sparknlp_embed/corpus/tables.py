"""The features stage: the tables that are derived from the stored corpus."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from sparknlp_embed.config.section import Shapes
from sparknlp_embed.corpus.cooccurrence.job import CooccurrenceJob
from sparknlp_embed.corpus.encoder import Encoder
from sparknlp_embed.corpus.sequences import stage_sequences
from sparknlp_embed.corpus.tfidf.job import TfidfJob
from sparknlp_embed.runtime.run import Run
from sparknlp_embed.store import registry
from sparknlp_embed.store.artifacts import commit, damage_in_words, find_damage
from sparknlp_embed.store.corpora import vocabulary_file
from sparknlp_embed.store.features import point_to_features
from sparknlp_embed.store.layout import FEATURES, TOKENIZER, numbers_in, table_file
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import CorpusManifest, FeatureManifest
from sparknlp_embed.store.parts import read_surplus, stretches_of
from sparknlp_embed.store.provenance import MadeFrom
from sparknlp_embed.text.hashing import FIRST_ID
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.training.corpus_kinds import bounds_repeats
from sparknlp_embed.training.methods import method_named

if TYPE_CHECKING:
    from pyspark import SparkContext

log = logging.getLogger(__name__)

_SEARCHED_PARTS = 8  # for repeats, by the driver; a larger corpus is sure to have some


@dataclass(frozen=True)
class Built:
    """What a table's Spark job has made."""

    files: dict[str, Sequence[Location]]  # staged, by table
    rows: dict[str, int]
    columns: int
    row_groups: dict[str, list[int]] = field(default_factory=dict)


class Features:
    """Brings a corpus's tables up to date."""

    def __init__(self, run: Run, corpus: CorpusManifest):
        self.run, self.corpus = run, corpus
        self.store, self.settings, self.staging = run.store, run.settings, run.staging

    def update_all(self) -> None:
        """Build the tables that the settings ask for, and drop the others."""
        settings = self.settings
        self._update("tfidf", self._tfidf)
        is_trained_on = method_named(settings.training.method).reads_cells
        wants_cells = settings.cooccurrence.enabled or is_trained_on
        if wants_cells and self.corpus.summary.vocabulary_size:
            self.update_cooccurrence()
        else:
            if wants_cells:
                log.warning("no word reaches vocabulary.min_count: there is no cooccurrence table.")
            self.store.lock.delete(self.store.feature_pointer("cooccurrence"))
        if settings.sequences.wanted:
            self._update("sequences", self._sequences)
        else:
            self.store.lock.delete(self.store.feature_pointer("sequences"))
        self.run.request.remember(Shapes.TABLE)

    def rebuild(self) -> None:
        """Build again each stored table that is of an earlier corpus, even of the same inputs."""
        builders = self._tfidf, self._cooccurrence, self._sequences
        for kind, build in zip(FEATURES, builders, strict=True):
            if (
                stored := self.store.features(kind)
            ) and stored.corpus.number != self.corpus.summary.number:
                self._publish(kind, build, stored.number + 1)

    def update_cooccurrence(self, shared: bool = True) -> FeatureManifest:
        """Unless it is `shared`, a new table is for this run alone, and the stored one stays."""
        return self._update("cooccurrence", self._cooccurrence, shared)

    def cells_to_train_on(self, shared: bool) -> FeatureManifest:
        """The `cooccurrence` table; or if passages repeat, one without their surplus copies."""
        parts, rows = self._part_names, self.corpus.summary.rows
        words = self.corpus.summary.vocabulary_size
        is_bounded = bounds_repeats(self.settings.training, self.settings.text, rows) and (
            len(parts) > _SEARCHED_PARTS
            or any(
                read_surplus(self.store.root, part, stretch, words).any()
                for part in parts
                for stretch in stretches_of(self.store.root, part)
            )
        )
        if not is_bounded:
            return self.update_cooccurrence(shared)
        if shared:
            self.update_cooccurrence()
        bounded = partial(self._cooccurrence, bound_repeats=True)
        return self._build("cooccurrence", bounded, self.staging / "bounded", 0)

    def _update(
        self, kind: str, build: Callable[[SparkContext], Built], shared: bool = True
    ) -> FeatureManifest:
        store, stored = self.store, self.store.features(kind)
        if stored and stored.made_from.matches(self._made_from(kind)):
            if not (damage := find_damage(store, stored, checksums=self.run.cluster.checksums)):
                log.info(f"The {kind} table is up to date.")
                return stored
            log.warning(f"{damage_in_words(store, damage)} It will be rebuilt.")
        if not shared:
            return self._build(kind, build, self.staging / kind, 0)
        # Without its pointer, an earlier table stays until this one is there.
        earlier = [stored.number] if stored else numbers_in(store.feature_folder(kind, 0).parent)
        return self._publish(kind, build, max(earlier, default=0) + 1)

    def _publish(
        self, kind: str, build: Callable[[SparkContext], Built], number: int
    ) -> FeatureManifest:
        manifest = self._build(kind, build, self.store.feature_folder(kind, number), number)
        point_to_features(self.store, kind, manifest)
        return manifest

    def _made_from(self, kind: str) -> MadeFrom:
        return self.corpus.made_from.adding(self.settings.shaping(Shapes.TABLE, kind))

    def _build(
        self, kind: str, build: Callable[[SparkContext], Built], folder: Location, number: int
    ) -> FeatureManifest:
        context = self.run.cluster.context
        start = time.perf_counter()
        built = build(context)
        manifest = FeatureManifest(
            number=number,
            made_from=self._made_from(kind),
            corpus=self.corpus.summary,
            settings=getattr(self.settings, kind).model_dump(mode="json"),
            rows=built.rows,
            columns=built.columns,
            row_groups=built.row_groups,
            seconds=time.perf_counter() - start,
        )
        manifest = self._commit(folder, manifest, built)
        self.run.count(kind, manifest.seconds)
        tables = " and ".join(f"{name} ({rows:,} rows)" for name, rows in built.rows.items())
        log.info(f"Built {tables} in {manifest.seconds:.1f} s.")
        return manifest

    def _commit(self, folder: Location, manifest: FeatureManifest, built: Built) -> FeatureManifest:
        """The tables may outlive their corpus, so they get a copy of its tokenizer."""
        tokenizer = self.store.root / self.corpus.folder / TOKENIZER
        (self.staging / TOKENIZER).write_blocks([tokenizer.read_bytes()])
        staged = {folder / TOKENIZER: self.staging / TOKENIZER}
        for table, files in built.files.items():
            staged |= {folder / table / file.name: file for file in files}
        return commit(self.store, folder, manifest, staged, self.run.cluster.checksums)

    @property
    def _part_names(self) -> list[str]:
        return [part.name for part in self.corpus.parts]

    @property
    def _vocabulary(self) -> Location:
        return vocabulary_file(self.store, self.corpus.summary.number)

    def _tfidf(self, context: SparkContext) -> Built:
        store, settings = self.store, self.settings.tfidf
        documents = self.corpus.summary.rows.documents
        job = TfidfJob(store.root, self._part_names, documents, settings, self.staging)
        terms, weights = job.run(context, registry.registry_files(store, registry.TERMS))
        registry.append(store, registry.TERMS, [t.registry_file for t in terms if t.registry_file])
        highest_id = max(bucket.highest_id for bucket in terms)
        return Built(
            files={"terms": [bucket.file for bucket in terms], "tfidf": weights},
            rows={"terms": sum(bucket.rows for bucket in terms), "tfidf": documents},
            columns=FIRST_ID + settings.hash_buckets if settings.hash_buckets else highest_id + 1,
        )

    def _cooccurrence(self, context: SparkContext, bound_repeats: bool = False) -> Built:
        settings = self.settings.cooccurrence
        job = CooccurrenceJob(
            self.store.root, self._vocabulary, settings, self.staging, bound_repeats
        )
        staged = job.run(context, self._part_names)
        cells = sum(sum(bucket.row_group_cells) for bucket in staged)
        # The table may outlive its corpus, so it keeps the words that its ids stand for.
        words, words_file = self._vocabulary.read_table(), table_file(self.staging / "words")
        words_file.write_table(words)
        return Built(
            files={"cooccurrence": [b.file for b in staged], "cooccurrence_words": [words_file]},
            rows={"cooccurrence": cells, "cooccurrence_words": len(words)},
            columns=int(words["id"].to_numpy().max()) + 1,
            row_groups={bucket.file.name: bucket.row_group_cells for bucket in staged},
        )

    def _sequences(self, context: SparkContext) -> Built:
        summary, settings = self.corpus.summary, self.settings.sequences
        files = stage_sequences(
            context, self.store, summary.number, self._part_names, settings, self.staging
        )
        return Built(
            files={"sequences": files},
            rows={"sequences": summary.rows.documents},
            columns=Encoder.of(Tokenizer(), self._vocabulary, settings).size,
        )
