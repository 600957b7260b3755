"""Opening vectors, whether they are in a store or in a file."""

import logging
import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.artifacts import require_whole
from sparknlp_embed.store.classifier_records import ClassifierManifest
from sparknlp_embed.store.classifiers import DEFAULT_NAME, locate_classifier
from sparknlp_embed.store.history import CLASSIFIER
from sparknlp_embed.store.layout import Store, read_tokenizer, table_file
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.store.version_records import VersionManifest
from sparknlp_embed.store.versions import GATE_MATRIX, GATE_WORDS, LOOKUP, MATRIX, read_words
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.vectors.files.parquet import parquet_files
from sparknlp_embed.vectors.subwords import Subwords

log = logging.getLogger(__name__)

_CASED_SHARE = 0.02  # of the commonest words; uncased files have a few such as <UNK>


@dataclass(frozen=True)
class Statistics:
    """What a store knows of a model's words. It is read at once, as the version may be retired."""

    folder: Location
    vocabulary: pa.Table
    documents: int  # 0 for imported vectors, whose counts are unknown

    def column(self, name: str) -> NDArray[np.int64]:
        return self.vocabulary[name].to_numpy()

    @cached_property
    def idf(self) -> NDArray[np.float32]:
        """As the `terms` table has it by default."""
        ratios = (1 + self.documents) / (1 + self.column("document_count"))
        return (np.log(ratios) + 1).astype(np.float32)


class Loaded(NamedTuple):
    """The arguments of `Vectors`."""

    words: list[str]
    matrix: NDArray[np.float32]
    tokenizer: Tokenizer
    statistics: Statistics | None = None
    as_written: bool = False
    subwords: Subwords | None = None


def is_vector_file(source: PathLike) -> bool:
    """Whether `source` is a file or a Parquet table, and not a store. It must be one of them."""
    location = Location.parse(source)
    if not location.exists() and "@" not in location.name:
        raise InputError(f"{location} does not exist. Name a store or a vector file.")
    return location.is_file() or bool(parquet_files(location))


def load(source: PathLike, limit: int | None = None) -> Loaded:
    """The first `limit` words of a vector file, a store, or `STORE@VERSION`."""
    if limit is not None and limit < 1:
        raise InputError(f"the limit on words must be at least 1, but got {limit}.")
    if is_vector_file(source):
        return _load_file(Location.parse(source), limit)
    store, wanted = Store.named_by(source)
    version = find_vectors(store, wanted)
    if isinstance(version, VersionManifest):
        documents, command = version.corpus.rows.documents, "nightly"
        as_written = bool(version.imported or version.corpus.rows.token_lists)
    else:
        documents, command = 0, "classify train"
        as_written = bool(version.rows.token_lists)
    remedy = f"If it is of the current version, this rebuilds it: sparknlp-embed {command}"
    require_whole(store, version, f"{remedy} --output {store.root}", only=LOOKUP)
    folder = store.root / version.folder
    return load_folder(folder, read_tokenizer(folder), limit, documents)._replace(
        as_written=as_written
    )


def load_folder(
    folder: Location, tokenizer: Tokenizer, limit: int | None = None, documents: int = 0
) -> Loaded:
    """The first `limit` words of a folder that is laid out as a version is."""
    vocabulary = table_file(folder / "vocabulary").read_table()[:limit]
    words, matrix = vocabulary["token"].to_pylist(), (folder / MATRIX).map_array(limit)
    statistics = Statistics(folder, vocabulary, documents)
    return Loaded(words, matrix, tokenizer, statistics, subwords=Subwords.read(folder))


def load_for_the_gate(folder: Location) -> Loaded:
    """A model's commonest words, with the vectors by which text is judged."""
    file = folder / GATE_MATRIX if (folder / GATE_MATRIX).exists() else folder / MATRIX
    words = read_words(folder)[:GATE_WORDS].to_pylist()
    return Loaded(words, file.map_array(GATE_WORDS), Tokenizer())


def find_vectors(store: Store, wanted: str | None) -> VersionManifest | ClassifierManifest:
    """The version that `wanted` names: of the vectors, or of a classifier with an embedding.

    A store that has no vectors stands for the embedding of its default classifier.
    """
    if wanted and wanted.startswith(CLASSIFIER):
        classifier = store.classifier(locate_classifier(store, wanted)[1])
        if not _has_embedding(classifier):
            raise InputError(
                f"{store.root}@{wanted} has no embedding. The neural models learn one."
            )
        return classifier
    if wanted is None and not store.version_pointer.exists():
        default = store.history().of(CLASSIFIER + DEFAULT_NAME).current
        if default and _has_embedding(classifier := store.classifier(default)):
            return classifier
    return store.version(wanted)


def _has_embedding(classifier: ClassifierManifest) -> bool:
    return f"{classifier.folder}/{MATRIX}" in classifier.contents


def _load_file(file: Location, limit: int | None) -> Loaded:
    from sparknlp_embed.vectors.files.reading import read_file

    tokens, matrix, subwords = read_file(file, limit)
    encoded: pa.DictionaryArray = tokens.dictionary_encode()
    if len(encoded.dictionary) < len(tokens):
        _, firsts = np.unique(encoded.indices.to_numpy(), return_index=True)
        example = tokens[int(np.setdiff1d(np.arange(len(tokens)), firsts)[0])]
        log.warning(
            f'{file} repeats {len(tokens) - len(firsts):,} word(s), such as "{example}". '
            "Each keeps its first vector."
        )
        matrix = matrix[firsts]
    words = encoded.dictionary.to_pylist()
    if spaced := [word for word in words if " " in word or "\t" in word]:
        if len(spaced) > 1 and all(re.match(r"\d+\s", word) for word in words[:100]):
            raise InputError(
                f"{file} has a number before each word, as in {words[0]!r}. Remove it."
            )
        log.warning(f"{len(spaced):,} word(s) of {file} hold a space, such as {spaced[0][:40]!r}.")
    cased = np.mean([word != word.lower() for word in words[:10_000]]) > _CASED_SHARE
    return Loaded(words, matrix, Tokenizer(lowercase=not cased), as_written=True, subwords=subwords)
