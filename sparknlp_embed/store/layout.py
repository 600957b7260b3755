"""Where things are in a store, and how to read them."""

import os
import re
from dataclasses import dataclass

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import (
    CorpusManifest,
    FeatureManifest,
    Memory,
    Pointer,
    VersionManifest,
)
from sparknlp_embed.text.tokenizer import Tokenizer

MANIFEST = "manifest.json"
TOKENIZER = "tokenizer.json"
FEATURES = ("tfidf", "cooccurrence", "sequences")


def numbered(number: int) -> str:
    return f"{number:06}"


def numbers_in(folder: Location) -> list[int]:
    """The numbers of a folder's numbered entries."""
    names = (child.name.removesuffix(".parquet") for child in folder.children())
    return sorted(int(name) for name in names if re.fullmatch("[0-9]{6,}", name))


def table_file(folder: Location) -> Location:
    """The file of a table that is small enough to have only one."""
    return folder / "part-000000.parquet"


def read_tokenizer(folder: Location) -> Tokenizer:
    """The copy that each corpus, version and set of features keeps."""
    return Tokenizer.from_json((folder / TOKENIZER).read_bytes())


@dataclass(frozen=True)
class Store:
    root: Location

    @classmethod
    def open(cls, source: str | os.PathLike[str]) -> tuple["Store", int | None]:
        """An existing store, and the version that `STORE@VERSION` names, if it names one."""
        store, version = cls(Location.parse(source)), None
        pinned = re.fullmatch(r"(.+)@([0-9]+)", store.root.uri)
        if pinned and not store.exists():
            store, version = cls(Location.parse(pinned[1])), int(pinned[2])
        if not store.exists():
            problem = "has no store.json" if store.root.exists() else "does not exist"
            raise InputError(
                f"{store.root} is not a store: it {problem}.\n"
                "Name the folder that was the --output of prepare or train."
            )
        return store, version

    @classmethod
    def open_latest(cls, source: str | os.PathLike[str]) -> "Store":
        """For what only the latest corpus has."""
        store, version = cls.open(source)
        if version is not None:
            raise InputError(
                f"only vectors are kept by version. Name {store.root} without @{version}"
            )
        return store

    @property
    def memory_file(self) -> Location:
        return self.root / "store.json"

    @property
    def corpus_pointer(self) -> Location:
        return self.root / "corpus.json"

    @property
    def version_pointer(self) -> Location:
        return self.root / "current.json"

    @property
    def corpora(self) -> Location:
        return self.root / "corpora"

    @property
    def versions(self) -> Location:
        return self.root / "versions"

    @property
    def word_registry(self) -> Location:
        return self.root / "registry" / "words"

    @property
    def term_registry(self) -> Location:
        return self.root / "registry" / "terms"

    @property
    def checkpoints(self) -> Location:
        return self.root / "checkpoints"

    @property
    def staging(self) -> Location:
        return self.root / "_staging"

    def corpus_folder(self, number: int) -> Location:
        return self.corpora / numbered(number)

    def version_folder(self, version: int) -> Location:
        return self.versions / numbered(version)

    def feature_folder(self, kind: str, number: int) -> Location:
        return self.root / "features" / kind / numbered(number)

    def feature_pointer(self, kind: str) -> Location:
        return self.root / f"{kind}.json"

    def relative(self, location: Location) -> str:
        return location.uri.removeprefix(f"{self.root}/")

    def exists(self) -> bool:
        return self.memory_file.exists()

    def memory(self) -> Memory:
        return Memory.read(self.memory_file) if self.exists() else Memory()

    def corpus(self) -> CorpusManifest | None:
        if not self.corpus_pointer.exists():
            return None
        return CorpusManifest.read(self.root / Pointer.read(self.corpus_pointer).manifest)

    def features(self, kind: str) -> FeatureManifest | None:
        pointer = self.feature_pointer(kind)
        if not pointer.exists():
            return None
        return FeatureManifest.read(self.root / Pointer.read(pointer).manifest)

    def current_version(self) -> VersionManifest | None:
        if not self.version_pointer.exists():
            return None
        return VersionManifest.read(self.root / Pointer.read(self.version_pointer).manifest)

    def whole_versions(self) -> list[int]:
        """The versions whose manifest, which is written last, is there."""
        return [
            n for n in numbers_in(self.versions) if (self.version_folder(n) / MANIFEST).exists()
        ]

    def version(self, version: int | None) -> VersionManifest:
        """The given version, or else the current one."""
        if version is None:
            if current := self.current_version():
                return current
            raise InputError(
                f"{self.root} has no vectors yet.\n"
                f"Train them with: sparknlp-embed train --output {self.root}"
            )
        manifest = self.version_folder(version) / MANIFEST
        if not manifest.exists():
            known = ", ".join(map(str, self.whole_versions())) or "none"
            raise InputError(f"{self.root} has no version {version}. Its versions are: {known}.")
        return VersionManifest.read(manifest)
