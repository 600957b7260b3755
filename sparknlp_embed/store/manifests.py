"""The store's JSON files: what each one records, and how it is read and written."""

import json
from collections import Counter
from collections.abc import Collection
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from sparknlp_embed.config.corpus import InputSettings, TextSettings, VocabularySettings
from sparknlp_embed.errors import EmbedError, InputError
from sparknlp_embed.store.location import Location

FORMAT_VERSION = 1


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Manifest(Record):
    format_version: int = FORMAT_VERSION
    written: datetime = Field(default_factory=lambda: datetime.now(UTC))

    @classmethod
    def read(cls, location: Location) -> Self:
        return cls.parse(location.read_bytes(), location)

    @classmethod
    def parse(cls, text: bytes, location: Location) -> Self:
        try:
            content = json.loads(text)
            found = content["format_version"]
            if found <= FORMAT_VERSION:
                return cls.model_validate(content)
        except (ValueError, KeyError, TypeError) as error:
            reason = str(error).splitlines()[0]
            raise EmbedError(f"{location} is damaged, or not ours: {reason}") from None
        raise InputError(
            f"{location} has format version {found}, but this release reads up to "
            f"{FORMAT_VERSION}. Upgrade sparknlp-embed."
        )

    def to_json(self) -> str:
        return self.model_dump_json(indent=1) + "\n"


class SavedSettings(Manifest):
    """`store.json`: the inputs, each with the way it is read, and the settings that users chose."""

    inputs: dict[str, InputSettings] = {}
    settings: dict[str, dict[str, Any]] = {}


class Pointer(Manifest):
    """`current.json` and `corpus.json`. Paths are relative to the store, so that it can move."""

    version: int
    manifest: str
    tables: dict[str, str]
    files: dict[str, str] = {}


class RowCounts(Record):
    """What became of the rows of one file, or of many."""

    documents: int = 0
    tokens: int = 0
    empty_documents: int = 0
    blank_rows: int = 0
    duplicates_removed: int = 0
    rejected: dict[str, int] = {}

    @classmethod
    def total(cls, counts: Collection["RowCounts"]) -> "RowCounts":
        names = cls.model_fields.keys() - {"rejected"}
        sums = {name: sum(map(attrgetter(name), counts)) for name in names}
        rejected = sum((Counter(own.rejected) for own in counts if own.rejected), Counter[str]())
        return cls(**sums, rejected=rejected)

    def __add__(self, other: "RowCounts") -> "RowCounts":
        return self.total([self, other])


class Fingerprint(Record):
    """A file is read again when any of this changes."""

    size: int
    modified_ns: int | None  # for a table or DataFrame, a checksum; and its size is in rows
    reading: dict[str, Any]


class FileRecord(Record):
    fingerprint: Fingerprint
    rows: RowCounts


class PartRecord(Record):
    name: str
    files: list[str]
    row_group_tokens: list[int]


class CorpusSummary(Record):
    """A corpus in a few numbers. Each version keeps a copy for the corpus it was trained on."""

    number: int
    text: TextSettings
    vocabulary: VocabularySettings
    deduplicated: bool
    rows: RowCounts
    repeated_ids: int = 0
    distinct_words: int = 0
    highest_count: int = 0
    frequent_words: int = 0  # those that reach min_count, before max_size
    vocabulary_size: int
    vocabulary_tokens: int = 0
    seconds: float = 0
    digest: str = ""  # of the files, the tokenizer and the settings

    @property
    def content(self) -> str:
        """The same for two corpora that hold the same, as before and after a held-back night."""
        return self.digest or str(self.number)


class CorpusManifest(Manifest):
    summary: CorpusSummary
    files: dict[str, FileRecord]
    parts: list[PartRecord]

    @property
    def fingerprints(self) -> dict[str, Fingerprint]:
        return {path: record.fingerprint for path, record in self.files.items()}


class FeatureManifest(Manifest):
    """Tables that are derived from a corpus."""

    number: int
    corpus: CorpusSummary
    settings: dict[str, Any]
    rows: dict[str, int]  # of each table
    columns: int  # one more than the highest id
    row_groups: dict[str, list[int]] = {}  # the rows in each, by file, if training reads the table
    seconds: float
