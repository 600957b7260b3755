"""The lock of a store that is named by a URI: a file that its holder keeps rewriting.

It expires when a waiting run has seen it unchanged for long enough, so no two clocks need agree.
"""

import json
import logging
import os
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from uuid import uuid4

from sparknlp_embed.errors import EmbedError, InputError, UnavailableError
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.locks import Lock
from sparknlp_embed.threads import repeating

log = logging.getLogger(__name__)

LEASE_SECONDS = 60.0
_RENEWALS = 20  # in that time


class Lease(Lock):
    def __init__(self, file: Location):
        self._file, self._name = file, uuid4().hex
        self._tags: dict[Location, str | None] = {}
        self._mutex = threading.Lock()

    def acquire(self, pointers: Sequence[Location]) -> None:
        text, tag = self._file.read_tagged()
        holder = "unknown"  # if the file is damaged, it expires like any other claim
        with suppress(ValueError, AttributeError):
            holder = json.loads(text or "{}").get("holder")
        self._tags[self._file] = tag
        if (holder and not self._has_expired(holder)) or not self._replace(
            self._file, self._claim()
        ):
            whose = f" ({holder})" if holder else ""
            raise EmbedError(
                f"another run{whose} is writing to {self._file.parent}. Wait for it to end."
            )
        if renewed := self._file.write_if(self._claim(), None):
            self._tags[self._file] = renewed
            self.release()
            raise InputError(
                f"the server of {self._file.parent} ignores conditional writes, so two runs could "
                "damage a store there.\n"
                "Upgrade it, or keep the store elsewhere. Input may stay there."
            )
        for pointer in pointers:
            text, self._tags[pointer] = pointer.read_tagged()
            # The last holder may only be paused. With new tags, none of its writes will succeed.
            if holder and text:
                self.write(pointer, text + "\n")

    def release(self) -> None:
        with suppress(OSError, UnavailableError):  # then it expires
            if self._file.exists():
                self._replace(self._file, json.dumps({"holder": None, "mark": uuid4().hex}))

    def renew(self) -> None:
        with suppress(OSError, UnavailableError):  # the next `check` reports it
            self._replace(self._file, self._claim())

    def check(self) -> None:
        if not self._replace(self._file, self._claim()):
            raise self._lost()

    def write(self, file: Location, text: str) -> None:
        if file in self._tags:
            self.check()
            written = self._replace(file, text)
        else:
            tag = file.read_tagged()[1]  # before the check, so it is no successor's
            self.check()
            written = bool(file.write_if(text, tag))
        if not written:
            raise self._lost()

    def delete(self, file: Location) -> None:
        self.check()
        file.delete()
        self._tags[file] = None

    def _replace(self, file: Location, text: str) -> bool:
        with self._mutex:
            tag = file.write_if(text, self._tags[file])
            if not tag and file == self._file:
                # A renewal that was given up on may have been applied after all.
                found, newer = file.read_tagged()
                tag = file.write_if(text, newer) if self._name in found else None
            if tag:
                self._tags[file] = tag
            return bool(tag)

    def _claim(self) -> str:
        holder = f"process {os.getpid()} on {socket.gethostname()}"
        return json.dumps({"holder": holder, "lease": self._name, "mark": uuid4().hex})

    def _has_expired(self, holder: str) -> bool:
        log.info(f"The store is leased to {holder}. Waiting up to {LEASE_SECONDS:g} s for a sign.")
        deadline = time.monotonic() + LEASE_SECONDS
        while time.monotonic() < deadline:
            time.sleep(LEASE_SECONDS / _RENEWALS / 2)
            if self._file.read_tagged()[1] != self._tags[self._file]:
                return False
        return True

    def _lost(self) -> EmbedError:
        return EmbedError(
            f"another run has taken over {self._file.parent}, so this one commits nothing more. "
            f"Its lease expires when it is silent for {LEASE_SECONDS:g} s."
        )


@contextmanager
def leased(file: Location, pointers: Sequence[Location]) -> Iterator[Lease]:
    lease = Lease(file)
    lease.acquire(pointers)
    try:
        with repeating(lease.renew, LEASE_SECONDS / _RENEWALS):
            yield lease
    finally:
        lease.release()
