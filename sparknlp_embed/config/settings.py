"""Every setting, with its default and its meaning."""

import codecs
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


def _as_list(value: Any) -> Any:
    """Accept one name, or `[a,b]` as it arrives when a shell has eaten the quotes."""
    if not isinstance(value, str):
        return value
    if value.startswith("[") and value.endswith("]"):
        return [name.strip() for name in value[1:-1].split(",") if name.strip()]
    return [value]


def _text_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError("use an encoding that Python knows, such as cp1252 or utf-16") from None
    return codecs.lookup(name).name


Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
FileFormat = Literal["text", "csv", "jsonl", "parquet"]


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )


class InputSettings(Section):
    """How files are read."""

    text_column: Names = Field(default=("text",), min_length=1)
    """The column that holds the text, or a list of columns that are joined."""
    id_column: str | None = None
    """The column that holds each document's id. Without it the id is `FILE:ROW`."""
    encoding: Annotated[str, AfterValidator(_text_encoding)] = "utf-8"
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


class TextSettings(Section):
    """How text becomes words. These travel with every model."""

    lowercase: bool = True
    """Lower-case the text."""
    strip_html: bool = True
    """Remove HTML tags and decode entities such as `&amp;`."""


class VocabularySettings(Section):
    """Which words get an id."""

    min_count: int = Field(default=5, ge=1, lt=2**63)
    """Leave out words seen fewer times than this."""
    max_size: int = Field(default=2_000_000, ge=1, le=100_000_000)
    """Keep at most this many words, the commonest."""


class TrainingSettings(Section):
    """How word vectors are trained."""

    method: Literal["skipgram", "cbow"] = "skipgram"
    """The objective: `skipgram` or `cbow`."""
    dimensions: int = Field(default=100, ge=1, le=4096)
    """The length of a vector."""
    window: int = Field(default=5, ge=1, le=100)
    """The most words between a word and its context, on either side."""
    negatives: int = Field(default=5, ge=1, le=100)
    """Negative samples for each positive one."""
    sample: float = Field(default=1e-4, ge=0, lt=1)
    """Words whose share of the corpus is above this are subsampled. 0 keeps them all."""
    epochs: int | None = Field(default=None, ge=1, le=10_000)
    """Passes over the corpus. By default 3, and more for a small corpus."""
    learning_rate: float | None = Field(default=None, gt=0)
    """AdaGrad's learning rate. By default it follows from method and dimensions."""
    workers: int = Field(default=1, ge=1, le=4096)
    """Training processes. More than one needs Horovod and as many Spark task slots."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    """The same seed, input and worker count give the same vectors."""
    timeout: int = Field(default=600, ge=1, le=86_400)
    """Seconds to wait for task slots on a cluster, or for a worker that does not answer."""


class Settings(Section):
    """All settings. Those left out keep the value that the store remembers, or the default."""

    input: InputSettings = InputSettings()
    text: TextSettings = TextSettings()
    vocabulary: VocabularySettings = VocabularySettings()
    training: TrainingSettings = TrainingSettings()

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
