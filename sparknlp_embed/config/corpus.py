"""The settings that shape the corpus: reading, tokenizing and the vocabulary."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from sparknlp_embed.config.section import Section, Shapes
from sparknlp_embed.config.values import (
    AS_LIST,
    LANGUAGES,
    Encoding,
    Language,
    Names,
    Patterns,
    StopWords,
)
from sparknlp_embed.errors import InputError

FileFormat = Literal["text", "csv", "jsonl", "parquet", "fasttext"]

WHOLE_LABELS = "none"  # as the value of input.label_separator


class InputSettings(Section):
    """How files are read."""

    shapes = Shapes.FILE_FORMAT

    labelled: ClassVar[bool] = False
    every_row: ClassVar[bool] = False

    text_column: Annotated[Names, Shapes.COLUMNS] = Field(default=("text",), min_length=1)
    """The column that holds the text, or a list of columns that are joined. A nested field is
    named by its path, as in `review.body`."""
    id_column: Annotated[str | None, Shapes.COLUMNS] = None
    """The column that holds each document's id. Without it the id is `FILE:ROW`."""
    lists: Annotated[Literal["tokens", "words", "text"], Shapes.COLUMNS] = "tokens"
    """What the elements of a list column are: `tokens`, each taken as it is written; `words`, which
    are too, but are trained on as text and not as sessions; or pieces of `text` to join."""
    check_lists: Annotated[bool, Shapes.NO_RESULT] = True
    """Stop at token lists whose elements look like sentences."""
    label_column: Annotated[str, Shapes.LABELS] = "label"
    """The column that holds each document's label, or its list of labels, for `classify`."""
    label_separator: Annotated[str | None, Shapes.LABELS] = Field(default=None, min_length=1)
    """What stands between several labels in one cell, such as `;`; or `none`, if a cell that
    looks like several is one."""
    encoding: Encoding = "utf-8"
    """The encoding of text, CSV and JSON Lines files."""
    format: FileFormat | None = None
    """Read every file as `text`, `csv`, `jsonl`, `parquet` or `fasttext`, whatever its name."""
    partition_column: str | None = None
    """The column of a table or DataFrame whose values are read, windowed and set aside apart, as
    files are. By default those that the table is partitioned by; with `none`, it is one unit."""
    header_line: int | None = Field(default=None, ge=1, le=1000)
    """The line of a CSV file's header. By default it is found."""
    quoting: Literal["double", "backslash", "none"] | None = None
    """How a quote is written inside a quoted CSV cell: `double`, `backslash` (Spark's default), or
    `none` if quotes mean nothing. By default `double`, allowing for stray quotes."""
    max_rejected_share: Annotated[float, Shapes.NO_RESULT] = Field(default=0.01, ge=0, le=1)
    """The run fails if more than this share of any one file's rows cannot be read."""
    file_is_document: Annotated[bool, Shapes.COLUMNS] = False
    """Read a text file as one document, rather than one on each line."""
    window_days: Annotated[float | None, Shapes.SELECTION] = Field(default=None, gt=0)
    """Keep only the files whose content was modified in this many last days."""
    deduplicate: Annotated[bool, Shapes.CORPUS] = False
    """Keep only one of the documents whose text is exactly the same, across all inputs."""

    @property
    def names_columns(self) -> bool:
        """Whether `text_column` is other than its default, and so expects a file with columns."""
        return self.text_column != InputSettings.model_fields["text_column"].default

    def inherited(self) -> dict[str, Any]:
        """What a new input takes over. A wrong guess at the others would misread it in silence."""
        return {key: value for key, value in self if self.shapes_of(key) != Shapes.FILE_FORMAT}

    def reading(self) -> dict[str, Any]:
        """The settings that decide which documents a file gives."""
        return self.shaping(Shapes.READING | Shapes.LABELS if self.labelled else Shapes.READING)


class LabelledInput(InputSettings):
    """Input whose labels are read too."""

    labelled = True


class InputToPredict(InputSettings):
    """Input in which a row without text is an empty document, in any format."""

    every_row = True


class TextSettings(Section):
    """How text becomes words. These travel with every model."""

    shapes = Shapes.WORDS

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
    keep_words: Names = ()
    """Words that stay whole although they hold punctuation, such as `.net`."""
    pretokenized: bool = False
    """The text is split already: cut it at white space only, and leave HTML alone."""
    mask: Annotated[tuple[Literal["urls", "emails", "numbers"], ...], AS_LIST] = ()
    """Any of `urls`, `emails` and `numbers`, to become `<url>`, `<email>` and `<number>`."""
    mask_patterns: Patterns = ()
    """Python regular expressions, matched ignoring case, whose matches become `<masked>`."""
    language: Language = "en"
    """The language, for its letters, stop words, stems and lemmas, by code or English name."""
    stop_words: StopWords = False
    """Words to drop: `true` for those of `text.language`, a language, a file, or a list."""
    stemming: bool = False
    """Cut each word to its Snowball stem."""
    lemmatization: bool = False
    """Replace each word by its dictionary form."""
    phrases: Annotated[bool, Shapes.CORPUS] = False
    """Join pairs of words that belong together, as in `new_york`."""
    phrase_min_count: Annotated[int, Shapes.CORPUS] = Field(default=5, ge=1, lt=2**63)
    """How often a pair must occur to be a phrase."""
    phrase_threshold: Annotated[float, Shapes.CORPUS] = Field(default=0.5, gt=0, le=1)
    """The normalized pointwise mutual information that a phrase must reach."""

    @property
    def languages(self) -> set[str]:
        """The codes of those that the user has named: `language`, and that of the stop words."""
        return {self.language} | LANGUAGES.keys() & {self.stop_words}

    def check(self) -> None:
        if self.stemming and self.lemmatization:
            raise InputError("text.stemming and text.lemmatization are both on. Turn one off.")


class VocabularySettings(Section):
    """Which words get an id."""

    shapes = Shapes.CORPUS

    min_count: int = Field(default=5, ge=1, lt=2**63)
    """Leave out words seen fewer times than this. For token lists the default is 1."""
    max_size: int = Field(default=2_000_000, ge=1, le=100_000_000)
    """Keep at most this many words, the commonest."""
