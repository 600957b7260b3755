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
from contextlib import suppress

from sparknlp_embed.store.location import Location
from sparknlp_embed.store.locks import Lock
from sparknlp_embed.store.migrations import Content
from sparknlp_embed.store.migrations.version_2.history import upgraded_history
from sparknlp_embed.store.migrations.version_2.inputs import (
    stamps,
    stamps_path,
    upgraded_fingerprints,
    with_former_defaults,
)
from sparknlp_embed.store.migrations.version_2.manifests import number_of, upgraded_manifest
from sparknlp_embed.store.migrations.version_2.old_store import FEATURES, UNREADABLE, OldStore

log = logging.getLogger(__name__)

_IN_ARTIFACT = re.compile(
    r"(.+)/(corpora|versions|classifiers|features/\w+)/[0-9]+/(manifest|inputs)\.json"
)


def upgraded(file: Location, content: Content) -> Content:
    """The `content` of a version 1 `file`, in version 2."""
    in_artifact = _IN_ARTIFACT.fullmatch(file.uri)
    old = OldStore(Location(in_artifact[1]) if in_artifact else file.parent)
    return _upgraded(old, file, content)


def supplied(file: Location) -> Content | None:
    """The stamps, and the history of a store without vectors, which version 1 did not write."""
    is_stamps = file.parent.name == "seen"
    old = OldStore(file.parent.parent if is_stamps else file.parent)
    if not (is_stamps or file.name == "history.json") or not old.read("store.json", version=1):
        return None
    if is_stamps:
        return stamps(old, file.name.removesuffix(".json").replace("-", ":", 1))
    return None if old.read("current.json") else _upgraded(old, file, {})


def migrate(root: Location, lock: Lock) -> None:
    """Replace each file. Any that another is derived from comes after that one."""
    log.info("Migrating the store to format version 2. This reads it and its inputs once.")
    old = OldStore(root, reads_files=True)

    def write(path: str, content: Content) -> None:
        lock.write(root / path, json.dumps(content | {"format_version": 2}, indent=1) + "\n")

    def replace(path: str) -> None:
        if content := old.read(path, version=1):
            write(path, _upgraded(old, root / path, content))

    for model in old.models:
        if not old.read(path := stamps_path(model)):
            write(path, stamps(old, model))
    old.delete_stray_parts()
    for folder in old.artifact_folders():
        manifest = old.read(f"{folder}/manifest.json")
        if not (root / folder / "manifest.json").exists():  # of a killed run, and so garbage
            write(f"{folder}/contents.json", old.listed(folder, old.own_files(folder)))
        elif manifest and number_of(manifest) == int(folder.rpartition("/")[2]):  # not a copy
            with suppress(*UNREADABLE):  # the command verify names what is damaged
                replace(f"{folder}/inputs.json")
                replace(f"{folder}/manifest.json")
    if files := [f"registry/{path}" for path in (root / "registry").walk()]:
        tables = [path for path in files if path.endswith(".parquet")]
        write("registry/manifest.json", old.listed("registry", tables))
    if not (history := root / "history.json").exists() and (content := supplied(history)):
        write(history.name, content)
    for name in "history", "classifiers", "current", "corpus", *FEATURES, "store":
        replace(f"{name}.json")


def _upgraded(old: OldStore, file: Location, content: Content) -> Content:
    path = file.uri.removeprefix(f"{old.root}/")
    if path == "history.json":
        content = upgraded_history(old, content)
    elif path == "store.json":
        content = content | with_former_defaults(content)
    elif path == "classifiers.json":
        content = {"current": content["current"]}
    elif "command" in content:  # a run's summary
        trains = content["command"] in ("train", "run", "nightly")
        content = content | {"model": "vectors" if trains else None}
    elif file.name == "inputs.json":
        content = content | {"files": upgraded_fingerprints(old, content["files"], "vectors")}
    elif file.name == "manifest.json":
        content = upgraded_manifest(old, path, content)
    return content | {"format_version": 2}
