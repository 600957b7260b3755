"""What a model's inputs hold now: each one's content, and which of them a run leaves out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sparknlp_embed.corpus.in_flight import files_in_flight
from sparknlp_embed.corpus.listing import InputFile
from sparknlp_embed.corpus.preflight import check_readable
from sparknlp_embed.corpus.sources import Sources
from sparknlp_embed.corpus.stamps import is_in_window, is_stale, renewed, with_checksum
from sparknlp_embed.errors import HeldBackError, InputError
from sparknlp_embed.store.checksums import Checksums
from sparknlp_embed.store.history import Quarantined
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
    stamps: dict[str, Stamp]  # to save once the run has used the files


def survey(
    sources: Sources,
    stamps: Mapping[str, Stamp],
    quarantine: Sequence[Quarantined],
    checksums: Checksums,
    settle_seconds: float | None = None,
) -> Survey:
    """Read the files that may have changed. With `settle_seconds`, first wait for their writers."""
    files = [file for file in sources.files if is_in_window(file, file.modified_ns)]
    stale = [file for file in files if is_stale(file, stamps)]
    in_flight = set() if settle_seconds is None else files_in_flight(stale, settle_seconds)
    stale = [file for file in stale if file.name not in in_flight]
    check_readable(stale)  # so that a wrong setting is reported before a large input is read
    stamps = renewed(stamps, stale, checksums)
    known = [
        with_checksum(file, stamps)
        for file in files
        if file.name not in in_flight and is_in_window(file, stamps[file.name].since_ns)
    ]
    entries = {entry.fingerprint: entry for entry in quarantine}
    found = {source.name: source for source in (*known, *sources.tables)}
    return Survey(
        usable={n: source for n, source in found.items() if source.fingerprint not in entries},
        frames=sources.frames,
        quarantined={
            n: entries[s.fingerprint] for n, s in found.items() if s.fingerprint in entries
        },
        in_flight=frozenset(in_flight),
        checked=frozenset(file.name for file in stale),
        stamps={file.name: stamps[file.name] for file in sources.files if file.name in stamps},
    )


def nothing_left(quarantined: Mapping[str, Quarantined], publish: str) -> Exception:
    """The error for a run without a usable input. The command `publish` accepts a version."""
    if not quarantined:
        return InputError(
            "no input file was modified within input.window_days, so the corpus would be empty.\n"
            "Add files, or widen the window."
        )
    name = min(quarantined)
    return HeldBackError(
        f"every input is in quarantine, such as {name}\n"
        f"Replace it, or accept it with: sparknlp-embed {publish} {quarantined[name].version}"
    )
