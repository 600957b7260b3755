"""Telling which files are still being written. An object in a bucket appears whole."""

import logging
import os
import time
from collections.abc import Sequence

from sparknlp_embed.corpus.input_file import InputFile

log = logging.getLogger(__name__)


def changed_since_listed(files: Sequence[InputFile]) -> set[str]:
    states = ((file, file.location.info()) for file in files if not file.location.is_object)
    return {
        file.location.uri
        for file, now in states
        if (now.size, now.mtime_ns) != (file.size, file.modified_ns)
    }


def files_in_flight(files: Sequence[InputFile], seconds: float) -> set[str]:
    """Wait until all were last changed `seconds` ago, and give those that are being written."""
    files = [file for file in files if not file.location.is_object]
    newest = max((file.modified_ns or 0 for file in files), default=0) / 1e9
    if (wait := min(newest + seconds - time.time(), seconds)) > 0:
        log.info(f"Waiting {wait:.0f} s, to see whether the newest files are complete.")
        time.sleep(wait)
    written = _open_for_writing() if files else set()
    held = {file.location.uri for file in files if file.location.real().uri in written}
    return held | changed_since_listed(files)


def _open_for_writing() -> set[str]:
    """By the processes of this machine that we may look at. They may pause for any time."""
    import psutil

    return {
        os.path.normpath(file.path)
        for process in psutil.process_iter(["open_files"])
        for file in process.info["open_files"] or ()
        if getattr(file, "mode", "r") != "r"
    }
