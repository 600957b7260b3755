"""What a model's inputs hold now: each one's content, and which of them a run leaves out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from sparknlp_embed.corpus.in_flight import files_in_flight
from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.preflight import check_readable, unreadable
from sparknlp_embed.corpus.sources import Sources
from sparknlp_embed.corpus.stamps import (
    is_in_window,
    is_stale,
    of_old_files,
    partition_stamp,
    renewed,
    to_keep,
    was_read,
    with_checksum,
)
from sparknlp_embed.errors import HeldBackError, InputError
from sparknlp_embed.store.checksums import Checksums
from sparknlp_embed.store.history import Quarantined, covered
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import Stamp

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass(frozen=True)
class Survey:
    """The inputs, by name."""

    usable: dict[str, InputFile]  # files and tables, each with its checksum
    frames: dict[str, DataFrame]
    quarantined: dict[str, Quarantined]  # there, but left out
    in_flight: frozenset[str]  # still being written, so their content is unknown
    checked: frozenset[str]  # the files whose start has been read without an error
    unreadable: dict[str, str]  # each with the reason
    outside_window: list[str]  # the files that were too old ever to be looked at
    stamps: dict[str, Stamp]  # to save once the run has used the files

    def with_checksums(self, checksums: Mapping[str, str]) -> Survey:
        """Once tasks have read the files that were `UNREAD`."""
        usable = {n: replace(self.usable[n], checksum=checksums[n]) for n in checksums}
        stamps = {
            n: self.stamps[n].model_copy(update={"checksum": checksums[n]}) for n in checksums
        }
        return replace(self, usable=self.usable | usable, stamps=self.stamps | stamps)


def survey(
    sources: Sources,
    stamps: Mapping[str, Stamp],
    quarantine: Sequence[Quarantined],
    checksums: Checksums,
    settle_seconds: float | None = None,
    is_tolerant: bool = False,
    stored_sizes: Iterable[int] | None = None,
) -> Survey:
    """Read the files that may have changed. With `settle_seconds`, first wait for their writers.

    A file that cannot be read is an error, unless the run `is_tolerant`. With the sizes of the
    corpus's files, one that is certainly new may stay `UNREAD`.
    """
    seen, stamps = stamps, {**stamps, **of_old_files(sources.files, stamps)}
    files = [file for file in sources.files if is_in_window(file, file.modified_ns)]
    stale = [file for file in files if is_stale(file, stamps) or not was_read(file, stamps)]
    in_flight = set() if settle_seconds is None else files_in_flight(stale, settle_seconds)
    stale = [file for file in stale if file.name not in in_flight]
    # First, so that a wrong setting is reported before a large input is read.
    if not is_tolerant:
        check_readable(stale)
    errors = dict(unreadable(stale)) if is_tolerant else {}
    sizes = None
    if stored_sizes is not None:
        sizes = {*stored_sizes, *(stamp.size for stamp in stamps.values())}
        sizes |= {entry.fingerprint.size for entry in quarantine}
    stamps = renewed(stamps, [file for file in stale if file.name not in errors], checksums, sizes)
    unread = in_flight | errors.keys()
    known = [
        with_checksum(file, stamps)
        for file in files
        if file.name not in unread and is_in_window(file, stamps[file.name].since_ns)
    ]
    partitions = [unit for unit in sources.tables if unit.partition]
    stamps |= {unit.name: partition_stamp(unit, stamps.get(unit.name)) for unit in partitions}
    tables = [
        unit
        for unit in sources.tables
        if not unit.partition or is_in_window(unit, stamps[unit.name].since_ns)
    ]
    found = {source.name: source for source in (*known, *tables)}
    quarantined = covered({name: source.fingerprint for name, source in found.items()}, quarantine)
    return Survey(
        usable={name: source for name, source in found.items() if name not in quarantined},
        frames=sources.frames,
        quarantined=quarantined,
        in_flight=frozenset(in_flight),
        checked=frozenset(file.name for file in stale),
        unreadable=errors,
        outside_window=[
            file.name
            for file in (*sources.files, *partitions)
            if not was_read(file, seen) and not is_in_window(file, file.modified_ns)
        ],
        stamps=to_keep(stamps, [*sources.files, *partitions], sources.paths),
    )


def nothing_left(store: Location, quarantined: Mapping[str, Quarantined]) -> Exception:
    """The error for a run without a usable input."""
    if not quarantined:
        return InputError(
            "no input file was modified within input.window_days, so the corpus would be empty.\n"
            "Add files, or widen the window."
        )
    name = min(quarantined)
    if not quarantined[name].is_readable:
        return InputError(quarantined[name].reason)
    return HeldBackError(
        f"every input is in quarantine, such as {name}\n"
        f"Replace it, or take it in with: sparknlp-embed accept {store} {name}"
    )
