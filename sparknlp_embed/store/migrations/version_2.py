"""From format version 1 to 2.

Version 1 knew an input by its size and modification time, listed no artifact's files, and kept the
classifiers' history apart from that of the vectors. An input that has not changed since gets its
checksum when the store is migrated. Until then, and if its size has changed, the time stands in for
it. One that has only another time is read into the corpus again, to be sure; but for versions and
the quarantine it counts as the same, so that a re-sync before the upgrade releases nothing.
"""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sparknlp_embed.config.section import Shapes
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.errors import InputError
from sparknlp_embed.store.checksums import checksum_of
from sparknlp_embed.store.location import Location, in_threads
from sparknlp_embed.store.locks import Lock
from sparknlp_embed.store.provenance import Fingerprint, MadeFrom
from sparknlp_embed.text.tokenizer import Tokenizer

log = logging.getLogger(__name__)

Content = dict[str, Any]

_FEATURES = ("tfidf", "cooccurrence", "sequences")
_PART_TABLES = ("documents", "dictionary", "counts", "rejected")
_PART = re.compile(r"[0-9]{6,}-[0-9]{6,}-[0-9]{6,}\.parquet")
_TABLES = "vocabulary|vectors|totals|terms|tfidf|cooccurrence|cooccurrence_words|sequences"
# All that version 1 wrote into a numbered folder, apart from the manifest.
_OUR_FILES = re.compile(
    r"(tokenizer|inputs|validation)\.json|vectors\.npy|report\.html|classifier\.keras"
    r"|arrays/(terms|vectors|linear|tree)_[a-z]+\.npy"
    rf"|state/(input|output|word)_(vectors|squares)\.npy|({_TABLES})/(part-)?[0-9-]{{6,}}\.parquet"
)
_IN_ARTIFACT = re.compile(
    r"(.+)/(corpora|versions|classifiers|features/\w+)/[0-9]+/(manifest|inputs)\.json"
)
_UNREADABLE = FileNotFoundError, ValueError, KeyError, TypeError


def upgraded(file: Location, content: Content) -> Content:
    """The `content` of a version 1 `file`, in version 2."""
    in_artifact = _IN_ARTIFACT.fullmatch(file.uri)
    return _OldStore(Location(in_artifact[1]) if in_artifact else file.parent).upgraded(
        file, content
    )


def supplied(file: Location) -> Content | None:
    """The stamps, and the history of a store without vectors, which version 1 did not write."""
    is_stamps = file.parent.name == "seen"
    old = _OldStore(file.parent.parent if is_stamps else file.parent)
    if not (is_stamps or file.name == "history.json") or not old.read("store.json", version=1):
        return None
    if is_stamps:
        return old.stamps(file.name.removesuffix(".json").replace("-", ":", 1))
    return None if old.read("current.json") else old.upgraded(file, {})


def migrate(root: Location, lock: Lock) -> None:
    """Replace each file. Any that another is derived from comes after that one."""
    log.info("Migrating the store to format version 2. This reads it and its inputs once.")
    old = _OldStore(root, reads_files=True)

    def write(path: str, content: Content) -> None:
        lock.write(root / path, json.dumps(content | {"format_version": 2}, indent=1) + "\n")

    def replace(path: str) -> None:
        if content := old.read(path, version=1):
            write(path, old.upgraded(root / path, content))

    for model in old.models:
        if not old.read(path := _stamps_path(model)):
            write(path, old.stamps(model))
    old.delete_stray_parts()
    for folder in old.artifact_folders():
        manifest = old.read(f"{folder}/manifest.json")
        if not (root / folder / "manifest.json").exists():  # of a killed run, and so garbage
            write(f"{folder}/contents.json", old.listed(folder, old.own_files(folder)))
        elif manifest and _number(manifest) == int(folder.rpartition("/")[2]):  # not a user's copy
            with suppress(*_UNREADABLE):  # the command verify names what is damaged
                replace(f"{folder}/inputs.json")
                replace(f"{folder}/manifest.json")
    if files := [f"registry/{path}" for path in (root / "registry").walk()]:
        tables = [path for path in files if path.endswith(".parquet")]
        write("registry/manifest.json", old.listed("registry", tables))
    if not (history := root / "history.json").exists() and (content := supplied(history)):
        write(history.name, content)
    for name in "history", "classifiers", "current", "corpus", *_FEATURES, "store":
        replace(f"{name}.json")


@dataclass
class _OldStore:
    """A store of which any file may be in either version."""

    root: Location
    reads_files: bool = False  # whether to compute checksums

    def read(self, path: str, version: int | None = None) -> Content:
        """A JSON file; or nothing if it is missing, damaged, or not of this format `version`."""
        with suppress(*_UNREADABLE):
            content = json.loads((self.root / path).read_bytes())
            if version in (None, content["format_version"]):
                return content
        return {}

    def upgraded(self, file: Location, content: Content) -> Content:
        path = file.uri.removeprefix(f"{self.root}/")
        kind = path.partition("/")[0]
        if path == "history.json":
            content = self._history(content)
        elif path == "classifiers.json":
            content = {"current": content["current"]}
        elif "command" in content:  # a run's summary
            trains = content["command"] in ("train", "run", "nightly")
            content = content | {"model": "vectors" if trains else None}
        elif file.name == "inputs.json":
            content = content | {"files": self._fingerprints(content["files"], "vectors")}
        elif file.name == "manifest.json":
            folder = f"{path.rsplit('/', 2)[0]}/{_number(content):06}"
            convert = {
                "corpora": self._corpus,
                "features": self._features,
                "versions": self._version,
                "classifiers": self._classifier,
            }[kind]
            paths = self.own_files(folder) + _part_paths(content.get("parts", []))
            content = content | convert(folder, content) | self.listed(folder, paths)
        return content | {"format_version": 2}

    @cached_property
    def models(self) -> list[str]:
        names = self.read("classifiers.json").get("current", {})
        return ["vectors", *(f"classifier:{name}" for name in names)]

    def artifact_folders(self) -> Iterator[str]:
        """The corpora come last, since a table is up to date by its corpus's old digest."""
        for parent in "classifiers", "versions", *(f"features/{k}" for k in _FEATURES), "corpora":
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
        if "parts" in self._current_corpus:
            used = set(_part_paths(self._current_corpus["parts"]))
            for table in _PART_TABLES:
                for file in (self.root / table).children():
                    if _PART.fullmatch(file.name) and f"{table}/{file.name}" not in used:
                        file.delete()

    def stamps(self, model: str) -> Content:
        """`seen/MODEL.json`. Of a file's states, the one that it has now, or else the last."""
        states: dict[str, list[Content]] = {}
        for files in self._inputs_of(model):
            for name, state in files.items():
                if not _is_table(name):
                    states.setdefault(name, []).append(state)

        def stamp(name: str) -> Content:
            size, time = states[name][-1]["size"], states[name][-1]["modified_ns"]
            with suppress(OSError, InputError):  # the run reports an input that it cannot read
                if self.reads_files and (now := Location(name).info()).is_file:
                    times = [old["modified_ns"] for old in states[name] if old["size"] == now.size]
                    if times:
                        since = now.mtime_ns if now.mtime_ns in times else times[-1]
                        return _stamp(now.size, now.mtime_ns, checksum_of(Location(name)), since)
            return _stamp(size, time, _stand_in(name, time), time)

        return {
            "format_version": 2,
            "files": dict(zip(states, in_threads(stamp, states), strict=True)),
        }

    def _inputs_of(self, model: str) -> Iterator[Content]:
        """Each list of files that version 1 has for a model, the latest last."""
        if model != "vectors":
            for number, name in self.read("classifiers.json", 1).get("versions", {}).items():
                if model == f"classifier:{name}":
                    yield self.read(f"classifiers/{int(number):06}/manifest.json").get("files", {})
            return
        history = self.read("history.json", 1)
        for number in history.get("versions", {}):
            yield self.read(f"versions/{int(number):06}/inputs.json").get("files", {})
        for records in self._current_corpus.get("files", {}), history.get("quarantine", {}):
            yield {name: record["fingerprint"] for name, record in records.items()}

    @cached_property
    def _current_corpus(self) -> Content:
        pointer = self.read("corpus.json")
        return self.read(pointer["manifest"]) if pointer else {}

    def _fingerprints(self, files: Content, model: str, time: str = "since_ns") -> Content:
        """With `time="modified_ns"`, a file that has been touched gets no checksum."""
        stamps = self.read(_stamps_path(model)).get("files", {})

        def converted(name: str, old: Content) -> Content:
            if "checksum" in old:
                return old
            stamp = stamps.get(name, {})
            is_same = (stamp.get("size"), stamp.get(time)) == (old["size"], old["modified_ns"])
            checksum = stamp["checksum"] if is_same else _stand_in(name, old["modified_ns"])
            return {"size": old["size"], "checksum": checksum, "reading": old["reading"]}

        return {name: converted(name, old) for name, old in files.items()}

    def _made_from(self, folder: str, files: Content, settings: Content) -> MadeFrom:
        tokenizer = Tokenizer.from_json((self.root / folder / "tokenizer.json").read_bytes())
        fingerprints = {name: Fingerprint(**file) for name, file in files.items()}
        return MadeFrom.of(fingerprints, tokenizer, settings)

    def _corpus(self, folder: str, manifest: Content) -> Content:
        records = manifest["files"]
        files = self._corpus_files(manifest)
        made_from = self._made_from(folder, files, _settings(manifest["summary"]))
        for name, record in records.items():
            nanoseconds = None if _is_table(name) else record["fingerprint"]["modified_ns"]
            record["modified"] = nanoseconds / 1e9 if nanoseconds else manifest["written"]
        return {
            "files": {name: records[name] | {"fingerprint": files[name]} for name in files},
            "made_from": made_from.model_dump(),
        }

    def _features(self, folder: str, manifest: Content) -> Content:
        corpus, kind = self._current_corpus, folder.split("/")[1]
        settings = _settings(manifest["corpus"], **{kind: manifest["settings"]})
        is_current = corpus and corpus["summary"].get("digest") == manifest["corpus"]["digest"]
        files = self._corpus_files(corpus) if is_current else {}  # no corpus has none
        return {"made_from": self._made_from(folder, files, settings).model_dump()}

    def _corpus_files(self, corpus: Content) -> Content:
        files = {name: record["fingerprint"] for name, record in corpus["files"].items()}
        return self._fingerprints(files, "vectors", time="modified_ns")

    def _version(self, folder: str, manifest: Content) -> Content:
        if manifest["imported"]:
            return {"made_from": MadeFrom().model_dump()}
        training, counting = manifest["training"], manifest["cooccurrence"] or {}
        settings = _settings(manifest["corpus"], training=training, cooccurrence=counting)
        files = self._fingerprints(self.read(f"{folder}/inputs.json")["files"], "vectors")
        vectors = self._vectors(training["initial_vectors"], manifest["initial_vectors"])
        return {
            "made_from": self._made_from(folder, files, settings).adding({}, vectors).model_dump()
        }

    def _classifier(self, folder: str, manifest: Content) -> Content:
        settings = Settings().over(manifest["memory"]["settings"])
        files = self._fingerprints(manifest["files"], f"classifier:{manifest['name']}")
        vectors = self._vectors(settings.classifier.embeddings, manifest["shaping"]["embeddings"])
        made_from = self._made_from(folder, files, settings.shaping(Shapes.CLASSIFIER))
        return {"files": files, "made_from": made_from.adding({}, vectors).model_dump()}

    def _vectors(self, source: str | None, state: str | None) -> str | None:
        """The state of pretrained vectors, in which a file was known by its size and time too."""
        with suppress(OSError, InputError):
            if self.reads_files and source and state:
                now = Location.parse(source).info()
                if state == f"{now.size} bytes, modified at {now.mtime_ns}":
                    return f"checksum {checksum_of(Location.parse(source))}"
        return state

    def _history(self, old: Content) -> Content:
        index = self.read("classifiers.json", 1)
        models = {"vectors": self._vectors_history(old)} if old else {}
        for name, current in index.get("current", {}).items():
            numbers = sorted(int(n) for n, owner in index["versions"].items() if owner == name)
            versions = {
                n: self._entry(f"classifiers/{n:06}")
                | {"state": "rolled_back" if n > current["version"] else "published"}
                | {"replaced": before}
                for before, n in zip([None, *numbers], numbers, strict=False)
            }
            models[f"classifier:{name}"] = {"current": current["version"], "versions": versions}
        last = {"versions": old.get("last_number", 0), "classifiers": index.get("last_number", 0)}
        return {"models": models, "last_numbers": last}

    def _vectors_history(self, old: Content) -> Content:
        versions = {n: e | self._entry(f"versions/{int(n):06}") for n, e in old["versions"].items()}
        entries = old["quarantine"]
        files = self._fingerprints({n: e["fingerprint"] for n, e in entries.items()}, "vectors")
        quarantine = []
        for name, fingerprint in files.items():
            version = entries[name]["version"]
            state = versions.get(str(version), {}).get("state", "not accepted").replace("_", " ")
            reason = f"it came with version {version}, which was {state}"
            quarantine.append(
                {"file": name, "fingerprint": fingerprint, "version": version, "reason": reason}
            )
        return old | {"versions": versions, "quarantine": quarantine}

    def _entry(self, folder: str) -> Content:
        """What the history now repeats of a version's manifest."""
        try:
            manifest = self.read(path := f"{folder}/manifest.json")
            if manifest["format_version"] == 1:
                manifest = self.upgraded(self.root / path, manifest)
        except _UNREADABLE:
            return {"made_from": {}}
        chosen = manifest.get("memory", manifest)["settings"] or {}
        judged = Settings().over(chosen).shaping(Shapes.WORDS | Shapes.GATE)
        return {
            "made_from": manifest["made_from"],
            "settings": manifest["made_from"]["settings"] | judged,
            "imported": bool(manifest.get("imported")),
        }


def _settings(corpus: Content, **sections: Content) -> Content:
    """For `MadeFrom`: those of a corpus's summary, and of other `sections`."""
    reading = {"deduplicate": corpus["deduplicated"]}
    sections |= {"input": reading, "text": corpus["text"], "vocabulary": corpus["vocabulary"]}
    return Settings().over(sections).shaping(Shapes.CORPUS | Shapes.TABLE | Shapes.VECTORS)


def _number(manifest: Content) -> int | None:
    return manifest.get("version") or manifest.get("summary", manifest).get("number")


def _part_paths(parts: list[Content]) -> list[str]:
    return [f"{table}/{part['name']}.parquet" for part in parts for table in _PART_TABLES]


def _stamp(size: int, time: int | None, checksum: str, since: int | None) -> Content:
    return {"size": size, "modified_ns": time, "checksum": checksum, "since_ns": since}


def _stamps_path(model: str) -> str:
    return f"seen/{model.replace(':', '-')}.json"


def _is_table(name: str) -> bool:
    return name.startswith(("table:", "dataframe:"))


def _stand_in(name: str, modified_ns: int | None) -> str:
    """A table's time was its checksum already."""
    return str(modified_ns) if _is_table(name) else f"modified at {modified_ns}"
