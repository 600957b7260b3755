"""Opening vectors, whether they are in a store or in a file."""

import logging
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.classifiers import DEFAULT_NAME, classifier_number
from sparknlp_embed.store.layout import CLASSIFIER, Store, read_tokenizer, table_file
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.store.versions import MATRIX, read_words
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.vectors.vectors import Vectors

log = logging.getLogger(__name__)

_CASED_SHARE = 0.02  # of the commonest words; uncased files have a few such as <UNK>


@dataclass(frozen=True)
class Statistics:
    """The vocabulary table of a model, which is read only when it is needed."""

    folder: Location
    words: int
    documents: int  # 0 for imported vectors, whose counts are unknown

    def column(self, name: str) -> NDArray[np.int64]:
        return (
            table_file(self.folder / "vocabulary").read_table([name])[name].to_numpy()[: self.words]
        )

    @cached_property
    def idf(self) -> NDArray[np.float32]:
        """As the `terms` table has it by default."""
        ratios = (1 + self.documents) / (1 + self.column("document_count"))
        return (np.log(ratios) + 1).astype(np.float32)


def is_vector_file(source: PathLike) -> bool:
    location = Location.parse(source)
    if not location.exists() and "@" not in location.name:
        raise InputError(f"{location} does not exist. Name a store or a vector file.")
    return location.is_file()


def load(source: PathLike, limit: int | None = None) -> Vectors:
    if limit is not None and limit < 1:
        raise InputError(f"the limit on words must be at least 1, but got {limit}.")
    if is_vector_file(source):
        return _load_file(Location.parse(source), limit)
    store, wanted = Store.named_by(source)
    if folder := embedding_folder(store, wanted):
        return load_model(folder, read_tokenizer(folder), limit)
    version = store.version(wanted)
    folder = store.version_folder(version.version)
    return load_model(folder, read_tokenizer(folder), limit, version.corpus.rows.documents)


def load_model(
    folder: Location, tokenizer: Tokenizer, limit: int | None = None, documents: int = 0
) -> Vectors:
    """The first `limit` words of a folder that is laid out as a version is."""
    words, file = read_words(folder)[:limit].to_pylist(), folder / MATRIX
    matrix = np.load(file.uri, mmap_mode="r")[:limit] if file.is_local else file.read_array(limit)
    return Vectors(words, matrix, tokenizer, Statistics(folder, len(words), documents))


def embedding_folder(store: Store, wanted: str | None) -> Location | None:
    """The classifier whose embedding is meant: one that is named, or the default if it is all."""
    if wanted is None and not store.version_pointer.exists():
        default = store.classifier_index().current.get(DEFAULT_NAME)
        folder = store.root / default.folder if default else None
        return folder if folder and (folder / MATRIX).exists() else None
    if not (wanted and wanted.startswith(CLASSIFIER)):
        return None
    folder = store.classifier_folder(classifier_number(store, wanted))
    if not (folder / MATRIX).exists():
        raise InputError(f"{store.root}@{wanted} has no embedding. The neural models learn one.")
    return folder


def _load_file(file: Location, limit: int | None) -> Vectors:
    from sparknlp_embed.vectors.files.reading import read_file

    tokens, matrix = read_file(file, limit)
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
    return Vectors(words, matrix, Tokenizer(lowercase=not cased))
