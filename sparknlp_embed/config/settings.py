"""Every setting, with its default and its meaning."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from sparknlp_embed.config.values import (
    AS_LIST,
    CountOrShare,
    Encoding,
    Language,
    Names,
    Patterns,
    StopWords,
)
from sparknlp_embed.errors import InputError

FileFormat = Literal["text", "csv", "jsonl", "parquet"]


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    def check(self) -> None:
        """Refuse values that contradict each other. Run once remembered choices are filled in."""


class InputSettings(Section):
    """How files are read."""

    text_column: Names = Field(default=("text",), min_length=1)
    """The column that holds the text, or a list of columns that are joined."""
    id_column: str | None = None
    """The column that holds each document's id. Without it the id is `FILE:ROW`."""
    encoding: Encoding = "utf-8"
    """The encoding of text, CSV and JSON Lines files."""
    format: FileFormat | None = None
    """Read every file as `text`, `csv`, `jsonl` or `parquet`, whatever its name ends in."""
    header_line: int | None = Field(default=None, ge=1, le=1000)
    """The line of a CSV file's header. By default it is found."""
    quoting: Literal["double", "backslash", "none"] | None = None
    """How a quote is written inside a quoted CSV cell: `double`, `backslash` (Spark's default), or
    `none` if quotes mean nothing. By default `double`, allowing for stray quotes."""
    max_rejected_share: float = Field(default=0.01, ge=0, le=1)
    """The run fails if more than this share of any one file's rows cannot be read."""
    file_is_document: bool = False
    """Read a text file as one document, rather than one on each line."""
    deduplicate: bool = False
    """Keep only one of the documents whose text is exactly the same, across all inputs."""

    def inherited(self) -> dict[str, Any]:
        """What a new input takes over. A wrong guess at the others would misread it in silence."""
        return self.model_dump(exclude={"encoding", "format", "header_line", "quoting"})


class TextSettings(Section):
    """How text becomes words. These travel with every model."""

    lowercase: bool = True
    """Lower-case the text."""
    strip_html: bool = True
    """Remove HTML tags and decode entities such as `&amp;`."""
    normalization: Literal["nfkc", "nfc"] = "nfkc"
    """The Unicode form: `nfkc` also folds ligatures and wide letters, `nfc` keeps them."""
    strip_accents: bool = False
    """Remove accents from Latin, Greek and Cyrillic letters."""
    punctuation: Literal["drop", "keep"] = "drop"
    """`drop` punctuation and symbols, or `keep` each as a token."""
    pretokenized: bool = False
    """The text is split already: cut it at white space only, and leave HTML alone."""
    mask: Annotated[tuple[Literal["urls", "emails", "numbers"], ...], AS_LIST] = ()
    """Any of `urls`, `emails` and `numbers`, to become `<url>`, `<email>` and `<number>`."""
    mask_patterns: Patterns = ()
    """Python regular expressions, matched ignoring case, whose matches become `<masked>`."""
    language: Language = "en"
    """The language of stop words, stems and lemmas, by code or English name."""
    stop_words: StopWords = False
    """Words to drop: `true` for those of `text.language`, a language, a file, or a list."""
    stemming: bool = False
    """Cut each word to its Snowball stem."""
    lemmatization: bool = False
    """Replace each word by its dictionary form."""
    phrases: bool = False
    """Join pairs of words that belong together, as in `new_york`."""
    phrase_min_count: int = Field(default=5, ge=1, lt=2**63)
    """How often a pair must occur to be a phrase."""
    phrase_threshold: float = Field(default=0.5, gt=0, le=1)
    """The normalized pointwise mutual information that a phrase must reach."""

    def check(self) -> None:
        if self.stemming and self.lemmatization:
            raise InputError("text.stemming and text.lemmatization are both on. Turn one off.")


class VocabularySettings(Section):
    """Which words get an id."""

    min_count: int = Field(default=5, ge=1, lt=2**63)
    """Leave out words seen fewer times than this."""
    max_size: int = Field(default=2_000_000, ge=1, le=100_000_000)
    """Keep at most this many words, the commonest."""


class TfidfSettings(Section):
    """The terms and their weights. The defaults give scikit-learn's values."""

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

    enabled: bool = True
    """Build the `cooccurrence` table in `features` and `run`."""
    window: int = Field(default=10, ge=1, le=10_000)
    """The greatest distance between two words of a pair: 1 is neighbours only."""
    weighting: Literal["harmonic", "uniform"] = "harmonic"
    """A pair adds 1 over its distance (`harmonic`), or 1 (`uniform`)."""
    min_weight: float = Field(default=0, ge=0)
    """Leave out cells whose total weight is below this."""


class SequenceSettings(Section):
    """Documents as integers, for neural models: 0 is padding, and 1 an unknown word."""

    enabled: bool | None = None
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


class TrainingSettings(Section):
    """How word vectors are trained."""

    method: Literal["skipgram", "cbow", "glove", "svd"] = "skipgram"
    """`skipgram` or `cbow`, on the documents; `glove` or `svd`, on the `cooccurrence` table."""
    softmax: bool = False
    """Train `skipgram` or `cbow` with the full softmax, not negatives. At most 20,000 words."""
    dimensions: int = Field(default=100, ge=1, le=4096)
    """The length of a vector."""
    window: int = Field(default=5, ge=1, le=100)
    """The most words between a word and its context, on either side."""
    negatives: int = Field(default=5, ge=1, le=100)
    """Negative samples for each positive one."""
    sample: float = Field(default=1e-4, ge=0, lt=1)
    """Words whose share of the corpus is above this are subsampled. 0 keeps them all."""
    x_max: float = Field(default=10, gt=0, le=1e12)
    """GloVe gives a cell its full weight from this co-occurrence up."""
    epochs: int | None = Field(default=None, ge=1, le=10_000)
    """Passes over the corpus. By default 3 (8 for GloVe), and more for a small corpus."""
    learning_rate: float | None = Field(default=None, gt=0)
    """AdaGrad's learning rate. By default it follows from method and dimensions."""
    batch_tokens: int | None = Field(default=None, ge=1, le=1 << 22)
    """Tokens in one step. By default it follows from the device and the corpus."""
    merge_tokens: int | None = Field(default=None, ge=100, lt=2**62)
    """Corpus tokens that each worker reads between merges. By default it follows from the corpus
    and the workers."""
    device: Literal["auto", "cpu", "gpu"] = "auto"
    """`cpu`, `gpu`, or `auto`: GPUs if the Spark application asked for them."""
    workers: int = Field(default=1, ge=1, le=4096)
    """Training processes. More than one needs Horovod and as many Spark task slots. By default 1,
    or the number of GPUs that the Spark application asked for."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    """The same seed, input and worker count give the same vectors."""
    timeout: int = Field(default=600, ge=1, le=86_400)
    """Seconds to wait for task slots on a cluster, or for a worker that does not answer."""
    retries: int = Field(default=3, ge=0, le=1000)
    """How often training resumes after losing a worker, without reaching a new checkpoint."""
    checkpoint_seconds: float = Field(default=300, ge=0)
    """Seconds of training between checkpoints."""
    interface: str | None = None
    """The network interface on which workers talk, such as `eth1`. By default it is found."""
    memory_gb: float | None = Field(default=None, gt=0)
    """Refuse a worker that needs more gigabytes than this, or than its machine has."""
    tensorboard: str | None = None
    """A folder on the driver for TensorBoard's log of loss and speed."""

    def check(self) -> None:
        if self.softmax and self.reads_cells:
            raise InputError(
                f"training.softmax is for skipgram and cbow, but training.method is {self.method}."
                "\nTurn it off with --set training.softmax=false"
            )

    def shaping(self) -> dict[str, Any]:
        """The settings that shape the vectors, as against how the run is looked after."""
        care = {"timeout", "retries", "checkpoint_seconds", "interface", "memory_gb", "tensorboard"}
        return self.model_dump(exclude=care)

    @property
    def reads_cells(self) -> bool:
        return self.method in ("glove", "svd")


class Settings(Section):
    """All settings. Those left out keep the value that the store remembers, or the default."""

    input: InputSettings = InputSettings()
    text: TextSettings = TextSettings()
    vocabulary: VocabularySettings = VocabularySettings()
    tfidf: TfidfSettings = TfidfSettings()
    cooccurrence: CooccurrenceSettings = CooccurrenceSettings()
    sequences: SequenceSettings = SequenceSettings()
    training: TrainingSettings = TrainingSettings()

    def check(self) -> None:
        for _, section in self:
            section.check()

    def chosen(self) -> dict[str, dict[str, Any]]:
        """The values that were given explicitly, by section."""
        return self.model_dump(mode="json", exclude_unset=True)

    def over(self, earlier: dict[str, dict[str, Any]]) -> Self:
        """These settings, with `earlier` choices wherever these make none."""
        chosen = self.chosen()
        return self.model_validate(
            {name: earlier.get(name, {}) | chosen.get(name, {}) for name in earlier | chosen}
        )

    def flat(self) -> dict[str, Any]:
        """Every value, by its `section.key` name."""
        sections = self.model_dump(mode="json")
        return {f"{s}.{key}": value for s in sections for key, value in sections[s].items()}
