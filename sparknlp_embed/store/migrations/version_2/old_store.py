"""The files of a store that is being migrated: reading them, listing them and deleting strays."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from sparknlp_embed.store.checksums import checksum_of
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.migrations import Content
from sparknlp_embed.threads import in_threads

FEATURES = ("tfidf", "cooccurrence", "sequences")
_PART_TABLES = ("documents", "dictionary", "counts", "rejected")
_PART = re.compile(r"[0-9]{6,}-[0-9]{6,}-[0-9]{6,}\.parquet")
_TABLES = "vocabulary|vectors|totals|terms|tfidf|cooccurrence|cooccurrence_words|sequences"
# All that version 1 wrote into a numbered folder, apart from the manifest.
_OUR_FILES = re.compile(
    r"(tokenizer|inputs|validation)\.json|vectors\.npy|report\.html|classifier\.keras"
    r"|arrays/(terms|vectors|linear|tree)_[a-z]+\.npy"
    rf"|state/(input|output|word)_(vectors|squares)\.npy|({_TABLES})/(part-)?[0-9-]{{6,}}\.parquet"
)
UNREADABLE = FileNotFoundError, ValueError, KeyError, TypeError


@dataclass
class OldStore:
    """A store of which any file may be in either version."""

    root: Location
    reads_files: bool = False  # whether to compute checksums

    def read(self, path: str, version: int | None = None) -> Content:
        """A JSON file; or nothing if it is missing, damaged, or not of this format `version`."""
        with suppress(*UNREADABLE):
            content = json.loads((self.root / path).read_bytes())
            if version in (None, content["format_version"]):
                return content
        return {}

    @cached_property
    def models(self) -> list[str]:
        names = self.read("classifiers.json").get("current", {})
        return ["vectors", *(f"classifier:{name}" for name in names)]

    @cached_property
    def current_corpus(self) -> Content:
        pointer = self.read("corpus.json")
        return self.read(pointer["manifest"]) if pointer else {}

    def artifact_folders(self) -> Iterator[str]:
        """The corpora come last, since a table is up to date by its corpus's old digest."""
        for parent in "classifiers", "versions", *(f"features/{k}" for k in FEATURES), "corpora":
            for folder in (self.root / parent).children():
                if re.fullmatch("[0-9]{6,}", folder.name) and not folder.is_file():
                    yield f"{parent}/{folder.name}"

    def own_files(self, folder: str) -> list[str]:
        paths = (self.root / folder).walk()
        return [f"{folder}/{path}" for path in paths if _OUR_FILES.fullmatch(path)]

    def listed(self, folder: str, paths: list[str]) -> Content:
        """The `folder` and `contents` of a manifest."""
        sizes = {
            f"{parent}/{entry.base_name}": entry.size
            for parent in {path.rpartition("/")[0] for path in paths}
            for entry in (self.root / parent).entries()
        }

        def describe(path: str) -> Content:
            is_read = self.reads_files and path in sizes
            checksum = checksum_of(self.root / path) if is_read else None
            return {"size": sizes.get(path, 0), "checksum": checksum}

        return {
            "folder": folder,
            "contents": dict(zip(paths, in_threads(describe, paths), strict=True)),
        }

    def delete_stray_parts(self) -> None:
        """Those that a killed run left, which no manifest will list."""
        if "parts" in self.current_corpus:
            used = set(part_paths(self.current_corpus["parts"]))
            for table in _PART_TABLES:
                for file in (self.root / table).children():
                    if _PART.fullmatch(file.name) and f"{table}/{file.name}" not in used:
                        file.delete()


def part_paths(parts: list[Content]) -> list[str]:
    return [f"{table}/{part['name']}.parquet" for part in parts for table in _PART_TABLES]
