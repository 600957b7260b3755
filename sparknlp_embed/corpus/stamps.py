"""Knowing input files by their content, without reading all of them in every run.

A stamp holds a file's checksum beside the size and modification time that it had then. Those two
only say when to look again, so touching a file costs one read and changes nothing else.
"""

import time
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.listing import WILDCARD
from sparknlp_embed.errors import InputError
from sparknlp_embed.store.checksums import UNREAD, Checksums
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.manifests import Stamp, Stamps
from sparknlp_embed.text.tokenizer import REVISION

_DAY_SECONDS = 86_400
_PUT_OFF_BYTES = 1 << 24
_MISSED_DAYS = 30
_TOO_OLD = "outside the window"  # in place of the checksum of a file that has not been read


def is_stale(file: InputFile, stamps: Mapping[str, Stamp]) -> bool:
    """Whether the file may have changed since its stamp was made, or has none."""
    stamp = stamps.get(file.name)
    return not stamp or (stamp.size, stamp.modified_ns) != (file.size, file.modified_ns)


def was_read(file: InputFile, stamps: Mapping[str, Stamp]) -> bool:
    return file.name in stamps and stamps[file.name].checksum != _TOO_OLD


def of_old_files(files: Sequence[InputFile], stamps: Mapping[str, Stamp]) -> dict[str, Stamp]:
    """Stamps for the new or changed `files` that are outside the window, and so are not read.

    An archive may be far larger than its window. So if a sync later gives such a file today's date,
    only its name and size tell that it is the old one.
    """
    return {
        file.name: Stamp(
            size=file.size,
            modified_ns=file.modified_ns,
            checksum=_TOO_OLD,
            since_ns=file.modified_ns,
        )
        for file in files
        if not is_in_window(file, file.modified_ns) and is_stale(file, stamps)
    }


def renewed(
    stamps: Mapping[str, Stamp],
    stale: Sequence[InputFile],
    checksums: Checksums,
    known_sizes: Set[int] | None = None,
) -> dict[str, Stamp]:
    """`stamps`, with a new one for each `stale` file, which is read.

    A large Parquet file with none of the `known_sizes` is new whatever it holds. It stays `UNREAD`
    until the tasks that tokenize it have taken its checksum, so that it is read only once.
    """

    def is_put_off(file: InputFile) -> bool:
        is_new = known_sizes is not None and file.size not in known_sizes
        is_large = file.size >= _PUT_OFF_BYTES
        return is_new and is_large and file.format == "parquet" and not file.compression

    now = [file.location for file in stale if not is_put_off(file)]
    try:
        read = dict(zip(now, checksums(now), strict=True))
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"cannot read an input: {error}") from None
    stamps = dict(stamps)
    for file in stale:
        checksum = read.get(file.location, UNREAD)
        old, times = stamps.get(file.name), [file.modified_ns]
        if old and (old.checksum == checksum or (old.checksum, old.size) == (_TOO_OLD, file.size)):
            times.append(old.since_ns)
        since = min(filter(None, times), default=None)
        stamps[file.name] = Stamp(
            size=file.size, modified_ns=file.modified_ns, checksum=checksum, since_ns=since
        )
    return stamps


def partition_stamp(unit: InputFile, old: Stamp | None) -> Stamp:
    """A partition is as old as the day that it is named for, or else as its content."""
    since = old.since_ns if old and old.checksum == unit.checksum else time.time_ns()
    since = unit.modified_ns or since
    return Stamp(size=unit.size, modified_ns=None, checksum=unit.checksum, since_ns=since)


def to_keep(
    stamps: Mapping[str, Stamp], present: Sequence[InputFile], paths: Sequence[str]
) -> dict[str, Stamp]:
    """The stamps of the `present` inputs; and with a window, of files lately gone from `paths`.

    A sync that fails may delete files, and the next bring them back with today's date. Without
    their stamps, old text would then pass for new.
    """
    names, now = {file.name for file in present}, time.time_ns()
    has_window = any(file.settings.window_days for file in present)
    starts, kept = tuple(WILDCARD.split(path)[0] for path in paths), {}
    for name, stamp in stamps.items():
        if name in names:
            kept[name] = stamp.model_copy(update={"missed_ns": None}) if stamp.missed_ns else stamp
        elif has_window and stamp.modified_ns and name.startswith(starts):
            missed = stamp.missed_ns or now
            if (now - missed) / 1e9 < _MISSED_DAYS * _DAY_SECONDS:
                kept[name] = stamp.model_copy(update={"missed_ns": missed})
    return kept


def with_checksum(file: InputFile, stamps: Mapping[str, Stamp]) -> InputFile:
    return replace(file, checksum=stamps[file.name].checksum)


def is_in_window(file: InputFile, modified_ns: int | None) -> bool:
    """Whether that time lies within the file's `input.window_days`."""
    days = file.settings.window_days
    return not (days and modified_ns) or modified_ns / 1e9 >= time.time() - days * _DAY_SECONDS


def save_stamps(store: Store, model: str, stamps: Mapping[str, Stamp]) -> None:
    """Call it once the model's words are those of today's tokenizer."""
    files = {name: stamp for name, stamp in stamps.items() if stamp.checksum != UNREAD}
    saved = store.stamps(model)
    if (saved.files, saved.revision) != (files, REVISION):
        store.lock.write(store.stamps_file(model), Stamps(files=files, revision=REVISION).to_json())
