"""How version 1 read an input; and from the size and time that it knew one by, to a checksum."""

from collections.abc import Iterator
from contextlib import suppress

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.checksums import checksum_of
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.migrations import Content
from sparknlp_embed.store.migrations.version_2.old_store import OldStore
from sparknlp_embed.threads import in_threads

_LISTS_AS_TEXT = {"lists": "text"}  # version 1 knew no other way
FORMER_TRAINING = {"subwords": False, "add_outputs": True}


def with_former_defaults(saved: Content) -> Content:
    """The `inputs` and `settings` of a store, a version or a classifier, which read as before."""
    inputs = {name: own | _LISTS_AS_TEXT for name, own in saved.get("inputs", {}).items()}
    if (settings := saved["settings"]) is not None:
        settings = settings | {"input": settings.get("input", {}) | _LISTS_AS_TEXT}
        settings["training"] = settings.get("training", {}) | FORMER_TRAINING
    return {"inputs": inputs, "settings": settings}


def stamps(old: OldStore, model: str) -> Content:
    """`seen/MODEL.json`. Of a file's states, the one that it has now, or else the last."""
    states: dict[str, list[Content]] = {}
    for files in _inputs_of(old, model):
        for name, state in files.items():
            if not is_table(name):
                states.setdefault(name, []).append(state)

    def stamp(name: str) -> Content:
        size, time = states[name][-1]["size"], states[name][-1]["modified_ns"]
        with suppress(OSError, InputError):  # the run reports an input that it cannot read
            if old.reads_files and (now := Location(name).info()).is_file:
                times = [
                    former["modified_ns"] for former in states[name] if former["size"] == now.size
                ]
                if times:
                    since = now.mtime_ns if now.mtime_ns in times else times[-1]
                    return _stamp(now.size, now.mtime_ns, checksum_of(Location(name)), since)
        return _stamp(size, time, _stand_in(name, time), time)

    return {
        "format_version": 2,
        "files": dict(zip(states, in_threads(stamp, states), strict=True)),
    }


def upgraded_fingerprints(
    old: OldStore, files: Content, model: str, time: str = "since_ns"
) -> Content:
    """With `time="modified_ns"`, a file that has been touched gets no checksum."""
    stamps = old.read(stamps_path(model)).get("files", {})

    def converted(name: str, former: Content) -> Content:
        if "checksum" in former:
            return former
        stamp = stamps.get(name, {})
        is_same = (stamp.get("size"), stamp.get(time)) == (former["size"], former["modified_ns"])
        checksum = stamp["checksum"] if is_same else _stand_in(name, former["modified_ns"])
        return {
            "size": former["size"],
            "checksum": checksum,
            "reading": former["reading"] | _LISTS_AS_TEXT,
        }

    return {name: converted(name, former) for name, former in files.items()}


def upgraded_vectors_state(old: OldStore, source: str | None, state: str | None) -> str | None:
    """The state of pretrained vectors, in which a file was known by its size and time too."""
    with suppress(OSError, InputError):
        if old.reads_files and source and state:
            now = Location.parse(source).info()
            if state == f"{now.size} bytes, modified at {now.mtime_ns}":
                return f"checksum {checksum_of(Location.parse(source))}"
    return state


def stamps_path(model: str) -> str:
    return f"seen/{model.replace(':', '-')}.json"


def is_table(name: str) -> bool:
    return name.startswith(("table:", "dataframe:"))


def _inputs_of(old: OldStore, model: str) -> Iterator[Content]:
    """Each list of files that version 1 has for a model, the latest last."""
    if model != "vectors":
        for number, name in old.read("classifiers.json", 1).get("versions", {}).items():
            if model == f"classifier:{name}":
                yield old.read(f"classifiers/{int(number):06}/manifest.json").get("files", {})
        return
    history = old.read("history.json", 1)
    for number in history.get("versions", {}):
        yield old.read(f"versions/{int(number):06}/inputs.json").get("files", {})
    for records in old.current_corpus.get("files", {}), history.get("quarantine", {}):
        yield {name: record["fingerprint"] for name, record in records.items()}


def _stamp(size: int, time: int | None, checksum: str, since: int | None) -> Content:
    return {"size": size, "modified_ns": time, "checksum": checksum, "since_ns": since}


def _stand_in(name: str, modified_ns: int | None) -> str:
    """A table's time was its checksum already."""
    return str(modified_ns) if is_table(name) else f"modified at {modified_ns}"
