"""An input file, and what its name and its folders say about it."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from urllib.parse import unquote

from sparknlp_embed.config.corpus import FileFormat, InputSettings, TextSettings
from sparknlp_embed.errors import InputError
from sparknlp_embed.store.checksums import UNREAD
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.packed import compression_of
from sparknlp_embed.store.provenance import Fingerprint

_FORMATS: dict[str, FileFormat] = {
    **dict.fromkeys(["txt", "text", "md", "rst", "log", "html", "htm"], "text"),
    **dict.fromkeys(["train", "valid", "test", "ft"], "text"),  # as fastText's users name theirs
    **dict.fromkeys(["csv", "tsv", "tab"], "csv"),
    **dict.fromkeys(["jsonl", "ndjson", "json"], "jsonl"),
    **dict.fromkeys(["parquet", "parq", "pq"], "parquet"),
}
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Extent:
    """A stretch of a large file that one task can read alone."""

    items: range  # the bytes of whole lines, Parquet's row groups, or an archive's members
    size: int  # of its text, roughly
    first_row: int = 1


@dataclass(frozen=True)
class InputFile:
    """An input file; or a table, a DataFrame or a partition of one, whose size is in rows."""

    location: Location
    size: int
    modified_ns: int | None
    format: FileFormat | None  # None if its name does not tell
    compression: str | None
    settings: InputSettings
    masks: TextSettings | None = None  # for what a message quotes of it
    checksum: str = ""  # a file gets it from `corpus.stamps`
    member: str | None = None  # the one of a zip archive's several files that is being read
    extent: Extent | None = None  # if only that is to be read
    table: str | None = None  # the input that it is, or is a partition of
    partition: tuple[object, ...] = ()  # its values

    def __str__(self) -> str:
        return f"{self.location}/{self.member}" if self.member else self.location.uri

    @property
    def name(self) -> str:
        return self.location.uri

    @property
    def first_row(self) -> int:
        return self.extent.first_row if self.extent else 1

    def as_named(self, name: str) -> InputFile:
        """With the format and the compression that a file's `name` gives."""
        _, *suffixes = name.rpartition("/")[2].lower().split(".")
        if compression := compression_of(suffixes[-1]) if suffixes else None:
            suffixes.pop()
        while suffixes and not suffixes[-1][:1].isalpha():  # as in reviews.csv.2024-01-31
            suffixes.pop()
        ending, settings = suffixes[-1] if suffixes else "txt", self.settings
        if ending in ("html", "htm"):  # tags and scripts span lines
            settings = settings.model_copy(update={"file_is_document": True})
        # An archive's members have names of their own.
        named = _FORMATS.get(ending, "text" if compression == "zip" else None)
        return replace(
            self, format=settings.format or named, compression=compression, settings=settings
        )

    def known_format(self) -> FileFormat:
        if self.format is None:
            raise InputError(
                f"cannot tell the format of {self} from its name.\n"
                "Name only text, HTML, CSV, JSON Lines and Parquet files (a glob helps), or choose "
                "a format with --set input.format=text"
            )
        return self.format

    @cached_property
    def folder_columns(self) -> dict[str, str]:
        """The columns that folders such as `label=good` give to all its rows."""
        pairs = (folder.partition("=") for folder in str(self).split("/")[:-1])
        return {
            unquote(key): "" if value == NULL_PARTITION else unquote(value)
            for key, equals, value in pairs
            if key and equals
        }

    @cached_property
    def fingerprint(self) -> Fingerprint:
        checksum = f"{UNREAD} {self.name}" if self.checksum == UNREAD else self.checksum
        return Fingerprint(size=self.size, checksum=checksum, reading=_reading(self.settings))


_reading = cache(InputSettings.reading)  # most files share their settings
