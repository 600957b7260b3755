"""The settings of the tables that are derived from the corpus."""

from typing import Annotated, Literal

from pydantic import Field

from sparknlp_embed.config.section import Section, Shapes
from sparknlp_embed.config.values import CountOrShare
from sparknlp_embed.errors import InputError


class TfidfSettings(Section):
    """The terms and their weights. The defaults give scikit-learn's values."""

    shapes = Shapes.TABLE

    ngrams: int = Field(default=1, ge=1, le=10)
    """The longest n-gram."""
    shortest_ngram: int = Field(default=1, ge=1, le=10)
    """The shortest n-gram."""
    min_documents: CountOrShare = 1
    """Leave out terms in fewer documents than this number, or this share of them."""
    max_documents: CountOrShare = 1.0
    """Leave out terms in more documents than this number, or this share of them."""
    max_terms: int | None = Field(default=None, ge=1, lt=2**31)
    """Keep at most this many terms, the commonest."""
    binary: bool = False
    """Count a term once in a document, however often it occurs."""
    sublinear_tf: bool = False
    """Weigh by `1 + ln(count)` rather than by the count."""
    idf: bool = True
    """Multiply by the inverse document frequency."""
    smooth_idf: bool = True
    """Add one document that has every term."""
    norm: Literal["l2", "l1", "none"] = "l2"
    """Scale each document's weights to length 1 (`l2`), to sum 1 (`l1`), or not (`none`)."""
    hash_buckets: int | None = Field(default=None, ge=1, le=2**30)
    """Hash terms into this many ids, rather than listing them."""

    def check(self) -> None:
        if self.shortest_ngram > self.ngrams:
            raise InputError(
                f"tfidf.shortest_ngram={self.shortest_ngram} is above tfidf.ngrams={self.ngrams}."
            )
        limits = f"{self.min_documents} {self.max_documents} {self.max_terms}"
        if self.hash_buckets and limits != "1 1.0 None":
            raise InputError(
                "tfidf.hash_buckets keeps every term, so it cannot be used with "
                "tfidf.min_documents, max_documents or max_terms."
            )


class CooccurrenceSettings(Section):
    """How often words occur near each other. GloVe and SVD are trained on this table."""

    shapes = Shapes.TABLE

    enabled: Annotated[bool, Shapes.NO_RESULT] = True
    """Build the `cooccurrence` table in `features` and `run`."""
    window: int = Field(default=10, ge=1, le=10_000)
    """The greatest distance between two words of a pair: 1 is neighbours only."""
    weighting: Literal["harmonic", "uniform"] = "harmonic"
    """A pair adds 1 over its distance (`harmonic`), or 1 (`uniform`)."""
    min_weight: float = Field(default=0, ge=0)
    """Leave out cells whose total weight is below this."""


class SequenceSettings(Section):
    """Documents as integers, for neural models: 0 is padding, and 1 an unknown word."""

    shapes = Shapes.TABLE

    enabled: Annotated[bool | None, Shapes.NO_RESULT] = None
    """Build the `sequences` table. By default it is built if any setting below is given."""
    length: int | None = Field(default=None, ge=1, le=100_000)
    """Pad or truncate every sequence to this length."""
    padding: Literal["pre", "post"] = "post"
    """Pad at the start (`pre`) or at the end (`post`)."""
    truncating: Literal["pre", "post"] = "post"
    """Cut off the start (`pre`) or the end (`post`)."""
    max_words: int | None = Field(default=None, ge=1, lt=2**31)
    """Treat all but this many of the commonest words as unknown."""
    hash_buckets: int | None = Field(default=None, ge=1, le=2**30)
    """Hash words into this many ids, rather than using the vocabulary."""

    @property
    def wanted(self) -> bool:
        given = bool(self.model_fields_set)
        return given if self.enabled is None else self.enabled

    def check(self) -> None:
        if self.hash_buckets and self.max_words:
            raise InputError("choose one of sequences.hash_buckets and sequences.max_words.")
