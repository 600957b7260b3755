"""Knowing input files by their content, without reading all of them in every run.

A stamp holds a file's checksum beside the size and modification time that it had then. Those two
only say when to look again, so touching a file costs one read and changes nothing else.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sparknlp_embed.corpus.listing import InputFile
from sparknlp_embed.errors import InputError
from sparknlp_embed.store.checksums import Checksums
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.manifests import Stamp, Stamps

_DAY_SECONDS = 86_400


def is_stale(file: InputFile, stamps: Mapping[str, Stamp]) -> bool:
    """Whether the file may have changed since its stamp was made, or has none."""
    stamp = stamps.get(file.name)
    return not stamp or (stamp.size, stamp.modified_ns) != (file.size, file.modified_ns)


def renewed(
    stamps: Mapping[str, Stamp], stale: Sequence[InputFile], checksums: Checksums
) -> dict[str, Stamp]:
    """`stamps`, with a new one for each `stale` file, which is read."""
    try:
        read = checksums([file.location for file in stale])
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"cannot read an input: {error}") from None
    stamps = dict(stamps)
    for file, checksum in zip(stale, read, strict=True):
        old, times = stamps.get(file.name), [file.modified_ns]
        if old and old.checksum == checksum:
            times.append(old.since_ns)
        since = min(filter(None, times), default=None)
        stamps[file.name] = Stamp(
            size=file.size, modified_ns=file.modified_ns, checksum=checksum, since_ns=since
        )
    return stamps


def with_checksum(file: InputFile, stamps: Mapping[str, Stamp]) -> InputFile:
    return replace(file, checksum=stamps[file.name].checksum)


def is_in_window(file: InputFile, modified_ns: int | None) -> bool:
    """Whether that time lies within the file's `input.window_days`."""
    days = file.settings.window_days
    return not (days and modified_ns) or modified_ns / 1e9 >= time.time() - days * _DAY_SECONDS


def save_stamps(store: Store, model: str, stamps: Mapping[str, Stamp]) -> None:
    if stamps != store.stamps(model).files:
        store.lock.write(store.stamps_file(model), Stamps(files=dict(stamps)).to_json())
