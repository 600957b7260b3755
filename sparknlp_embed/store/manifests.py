"""The store's JSON files: what each one records, and how it is read and written."""

import json
from collections import Counter
from collections.abc import Collection
from datetime import UTC, datetime
from operator import attrgetter, itemgetter
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from sparknlp_embed.config.corpus import InputSettings, TextSettings, VocabularySettings
from sparknlp_embed.config.settings import Chosen
from sparknlp_embed.errors import DamagedError, InputError
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.migrations import FORMAT_VERSION, supplied, upgraded
from sparknlp_embed.store.provenance import Fingerprint, MadeFrom


class Record(BaseModel):
    """A part of a JSON file."""

    model_config = ConfigDict(frozen=True)


class Manifest(Record):
    """A JSON file of the store. One in an older format is upgraded as it is read."""

    format_version: int = FORMAT_VERSION
    written: datetime = Field(default_factory=lambda: datetime.now(UTC))

    @classmethod
    def read(cls, file: Location) -> Self:
        try:
            return cls.parse(file.read_bytes(), file)
        except FileNotFoundError:
            if content := supplied(file):
                return cls.model_validate(content)
            raise DamagedError(f"{file} is missing.") from None

    @classmethod
    def parse(cls, text: bytes, file: Location) -> Self:
        try:
            content = json.loads(text)
            found = content["format_version"]
            if found <= FORMAT_VERSION:
                return cls.model_validate(upgraded(file, content))
        except (ValueError, KeyError, TypeError) as error:
            reason = str(error).splitlines()[0]
            raise DamagedError(f"{file} is damaged, or not ours: {reason}") from None
        raise InputError(
            f"{file} has format version {found}, but this release reads up to "
            f"{FORMAT_VERSION}. Upgrade sparknlp-embed."
        )

    def to_json(self) -> str:
        return self.model_dump_json(indent=1) + "\n"


class SavedSettings(Manifest):
    """`store.json`: the inputs, each with the way it is read, and the settings that users chose."""

    inputs: dict[str, InputSettings] = {}
    settings: Chosen = {}


class Pointer(Manifest):
    """Names a current artifact. Paths are relative to the store, so that it can move."""

    version: int
    manifest: str
    tables: dict[str, str]
    files: dict[str, str] = {}


class StoredFile(Record):
    size: int
    checksum: str | None  # None in a store that has not been migrated yet


class Contents(Manifest):
    """The files of a folder of the store, by their paths within the store."""

    folder: str = ""
    contents: dict[str, StoredFile] = {}


class Artifact(Contents):
    """The manifest of a corpus, a feature table, or a version of the vectors or of a classifier."""

    made_from: MadeFrom


class Stamp(Record):
    """An input file as it was last seen. While its size and time stay, it is not read again."""

    size: int
    modified_ns: int | None
    checksum: str
    since_ns: int | None  # the earliest modification time that it had with this content
    missed_ns: int | None = None  # when it was first found gone, if it still is


class Stamps(Manifest):
    """`seen/NAME.json`: the input files of the corpus, or of a classifier."""

    files: dict[str, Stamp] = {}
    revision: int = 1  # the model's words are known to agree with this one of the tokenizer


class RowCounts(Record):
    """What became of the rows of one file, or of many."""

    documents: int = 0
    tokens: int = 0
    empty_documents: int = 0
    blank_rows: int = 0
    duplicates_removed: int = 0
    erased: int = 0
    token_lists: int = 0  # rows that had a list of tokens
    word_lists: int = 0  # those of them that were said to hold words
    long_tokens: int = 0  # left out for their length
    rejected: dict[str, int] = {}

    @classmethod
    def total(cls, counts: Collection[RowCounts]) -> RowCounts:
        names = cls.model_fields.keys() - {"rejected"}
        sums = {name: sum(map(attrgetter(name), counts)) for name in names}
        rejected = sum((Counter(c.rejected) for c in counts if c.rejected), Counter[str]())
        return cls(**sums, rejected=rejected)

    @property
    def has_pairs(self) -> bool:
        """Whether some document has two tokens, and so something to train on."""
        return self.tokens > self.documents - self.empty_documents

    @property
    def are_token_lists(self) -> bool:
        """Whether every document that has a token is a list of them."""
        read = self.documents + self.duplicates_removed
        return self.token_lists >= max(read - self.empty_documents, 1)

    @property
    def are_sessions(self) -> bool:
        """Whether most documents that have a token are lists of items, and so are sessions."""
        return 2 * (self.token_lists - self.word_lists) > self.documents - self.empty_documents

    def __add__(self, other: RowCounts) -> RowCounts:
        return self.total([self, other])


class FileRecord(Record):
    fingerprint: Fingerprint
    rows: RowCounts
    modified: datetime | None = None  # when it got this content; for a table, when that was read


class PartRecord(Record):
    name: str
    files: list[str]
    row_group_tokens: list[int]


class CorpusSummary(Record):
    """A corpus in a few numbers. Each version keeps a copy for the corpus it was trained on."""

    number: int
    text: TextSettings
    revision: int = 1  # of the tokenizer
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

    def has_words_like(self, other: CorpusSummary) -> bool:
        """Whether the same text gives the same words in both, but for phrases."""
        return (self.text, self.revision) == (other.text, other.revision)


class CorpusManifest(Artifact):
    summary: CorpusSummary
    files: dict[str, FileRecord]
    parts: list[PartRecord]

    @property
    def fingerprints(self) -> dict[str, Fingerprint]:
        return {path: record.fingerprint for path, record in self.files.items()}

    @property
    def newest_text(self) -> datetime | None:
        """When text last came. Neither an empty file nor a copy of an older one counts."""
        dated = [
            (r.modified, r.fingerprint) for r in self.files.values() if r.rows.tokens and r.modified
        ]
        earliest = {file: time for time, file in sorted(dated, key=itemgetter(0), reverse=True)}
        return max(earliest.values(), default=None)


class FeatureManifest(Artifact):
    """Tables that are derived from a corpus."""

    number: int
    corpus: CorpusSummary
    settings: dict[str, Any]  # the whole section
    rows: dict[str, int]  # of each table
    columns: int  # one more than the highest id
    row_groups: dict[str, list[int]] = {}  # the rows in each, by file, if training reads the table
    seconds: float
