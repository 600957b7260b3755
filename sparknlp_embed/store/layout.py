"""Where things are in a store, and how to read them."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from sparknlp_embed.config.settings import Settings
from sparknlp_embed.errors import DamagedError, InputError
from sparknlp_embed.store.classifier_records import ClassifierManifest
from sparknlp_embed.store.history import CLASSIFIER, VECTORS, History
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.store.locks import Lock
from sparknlp_embed.store.manifests import (
    CorpusManifest,
    FeatureManifest,
    Pointer,
    SavedSettings,
    Stamps,
)
from sparknlp_embed.store.provenance import Fingerprint
from sparknlp_embed.store.version_records import Judged, VersionInputs, VersionManifest
from sparknlp_embed.text.tokenizer import Tokenizer

MANIFEST = "manifest.json"
TOKENIZER = "tokenizer.json"
INPUTS = "inputs.json"
REPORT = "report.html"
FEATURES = ("tfidf", "cooccurrence", "sequences")

# A run asks for the corpus many times, and its manifest has a record for every input file.
_parse_corpus = lru_cache(1)(CorpusManifest.parse)


def numbered(number: int) -> str:
    return f"{number:06}"


def numbers_in(folder: Location) -> list[int]:
    """The numbers of a folder's numbered entries."""
    names = (child.name.removesuffix(".parquet") for child in folder.children())
    return sorted(int(name) for name in names if re.fullmatch("[0-9]{6,}", name))


def check_name(name: str, of: str = "candidate") -> None:
    if name.isdecimal() or not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise InputError(
            f'"{name}" cannot name a {of}. Use up to 64 letters, digits, _, . and -, '
            "and not digits alone."
        )


def table_file(folder: Location) -> Location:
    """The file of a table that is small enough to have only one."""
    return folder / "part-000000.parquet"


def read_tokenizer(folder: Location) -> Tokenizer:
    """The copy that each corpus, version and set of features keeps."""
    return Tokenizer.from_json((folder / TOKENIZER).read_bytes())


@dataclass(frozen=True)
class Store:
    """A store's folder. docs/store.md describes what is in it."""

    root: Location
    lock: Lock = field(default_factory=Lock, compare=False)  # every commit goes through it

    @classmethod
    def named_by(cls, source: PathLike) -> tuple[Store, str | None]:
        """An existing store, and what follows the @ in `STORE@VERSION`."""
        store, version = cls(Location.parse(source)), None
        pinned = re.fullmatch(r"(.+)@([^/@]+)", store.root.uri)
        if pinned and not store.root.exists():
            store, version = cls(Location.parse(pinned[1])), pinned[2]
        if not store.exists():
            problem = "has no store.json" if store.root.exists() else "does not exist"
            raise InputError(
                f"{store.root} is not a store: it {problem}.\n"
                "Name the folder that was the --output of prepare or train."
            )
        return store, version

    @classmethod
    def open(cls, source: PathLike) -> tuple[Store, int | None]:
        """An existing store, and the version that `STORE@VERSION` names, if it names one."""
        store, version = cls.named_by(source)
        return store, store.number(version) if version else None

    @classmethod
    def open_latest(cls, source: PathLike) -> Store:
        """For what only the latest corpus has."""
        store, version = cls.open(source)
        if version is not None:
            raise InputError(
                f"only vectors are kept by version. Name {store.root} without @{version}"
            )
        return store

    @property
    def settings_file(self) -> Location:
        return self.root / "store.json"

    @property
    def corpus_pointer(self) -> Location:
        return self.root / "corpus.json"

    @property
    def version_pointer(self) -> Location:
        return self.root / "current.json"

    @property
    def history_file(self) -> Location:
        return self.root / "history.json"

    @property
    def classifier_pointer(self) -> Location:
        return self.root / "classifiers.json"

    @property
    def erasures_file(self) -> Location:
        return self.root / "erasures.json"

    @property
    def pointers(self) -> list[Location]:
        """The files that are replaced in order to commit a change."""
        models = self.history_file, self.version_pointer, self.classifier_pointer
        tables = self.corpus_pointer, *map(self.feature_pointer, FEATURES)
        return [*models, *tables, self.settings_file, self.erasures_file]

    @property
    def corpora(self) -> Location:
        return self.root / "corpora"

    @property
    def registry(self) -> Location:
        return self.root / "registry"

    @property
    def seen(self) -> Location:
        return self.root / "seen"

    @property
    def checkpoints(self) -> Location:
        return self.root / "checkpoints"

    @property
    def runs(self) -> Location:
        return self.root / "runs"

    @property
    def staging(self) -> Location:
        return self.root / "_staging"

    def corpus_folder(self, number: int) -> Location:
        return self.corpora / numbered(number)

    def versions_folder(self, model: str) -> Location:
        """All classifiers share one, and so one series of numbers."""
        return self.root / ("versions" if model == VECTORS else "classifiers")

    def version_folder(self, version: int, model: str = VECTORS) -> Location:
        return self.versions_folder(model) / numbered(version)

    def stamps_file(self, model: str) -> Location:
        return self.seen / f"{model.replace(':', '-')}.json"

    def feature_folder(self, kind: str, number: int) -> Location:
        return self.root / "features" / kind / numbered(number)

    def feature_pointer(self, kind: str) -> Location:
        return self.root / f"{kind}.json"

    def relative(self, location: Location) -> str:
        return location.uri.removeprefix(f"{self.root}/")

    def exists(self) -> bool:
        return self.settings_file.exists()

    def saved(self) -> SavedSettings:
        """The inputs and settings that the store remembers."""
        return SavedSettings.read(self.settings_file) if self.exists() else SavedSettings()

    def settings(self) -> Settings:
        """Those of a run that is given none."""
        return Settings().over(self.saved().settings)

    def corpus(self) -> CorpusManifest | None:
        if not self.corpus_pointer.exists():
            return None
        manifest = self.root / Pointer.read(self.corpus_pointer).manifest
        if not manifest.exists():
            raise DamagedError(f"{manifest} is missing.")
        return _parse_corpus(manifest.read_bytes(), manifest)

    def features(self, kind: str) -> FeatureManifest | None:
        pointer = self.feature_pointer(kind)
        if not pointer.exists():
            return None
        return FeatureManifest.read(self.root / Pointer.read(pointer).manifest)

    def current_version(self) -> VersionManifest | None:
        if not self.version_pointer.exists():
            return None
        return VersionManifest.read(self.root / Pointer.read(self.version_pointer).manifest)

    def history(self) -> History:
        try:
            return History.read(self.history_file)
        except DamagedError as error:
            used = self.history_file, self.version_pointer, self.classifier_pointer
            if any(file.exists() for file in used):
                raise DamagedError(f"{error}\nRestore it from a backup.") from None
            return History()

    def stamps(self, model: str) -> Stamps:
        """The model's input files as they were last seen. Losing them only costs one read."""
        try:
            return Stamps.read(self.stamps_file(model))
        except DamagedError:
            return Stamps()

    def number(self, version: int | str) -> int:
        """The number of the version of the vectors that has this number or name."""
        versions, wanted = self.history().of(VECTORS).versions, str(version)
        for number, entry in versions.items():
            if wanted == entry.name or (wanted.isdecimal() and int(wanted) == number):
                return number
        known = ", ".join(f"{n} ({e.name})" if e.name else str(n) for n, e in versions.items())
        hint = f"\nQueries name a classifier's embedding as STORE@{CLASSIFIER}NAME."
        raise InputError(
            f"{self.root} has no version {version}. Its versions are: {known or 'none'}."
            + hint * self.classifier_pointer.exists()
        )

    def version(self, version: int | str | None) -> VersionManifest:
        """The version of the vectors with this number or name, or else the current one."""
        if isinstance(version, str):
            version = self.number(version)
        if version is not None:
            return VersionManifest.read(self.version_folder(version) / MANIFEST)
        if current := self.current_version():
            return current
        inputs = "" if self.corpus_pointer.exists() else " --input PATH"
        raise InputError(
            f"{self.root} has no vectors yet.\n"
            f"Train them with: sparknlp-embed train --output {self.root}{inputs}"
        )

    def classifier(self, version: int) -> ClassifierManifest:
        return ClassifierManifest.read(self.version_folder(version, CLASSIFIER) / MANIFEST)

    def manifest(self, model: str, version: int) -> Judged:
        """That of a version of any model."""
        return self.version(version) if model == VECTORS else self.classifier(version)

    def version_inputs(self, version: int | None, model: str = VECTORS) -> dict[str, Fingerprint]:
        """The files that a version was made from; none if there is no version."""
        if version is None:
            return {}
        if model == VECTORS:
            return VersionInputs.read(self.version_folder(version) / INPUTS).files
        return self.classifier(version).files
