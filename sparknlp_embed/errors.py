"""Errors that users are meant to read. Each names the cause and, where there is one, the remedy."""

import re

# Control characters, and those that reorder a line or are a file name's undecodable bytes.
_UNPRINTABLE = re.compile("[\\x00-\\x1f\\x7f-\\x9f\\u202a-\\u202e\\u2066-\\u2069\\ud800-\\udfff]")


def printable(text: str, kept: str = "\n") -> str:
    """`text` with each character that a terminal would obey, but those `kept`, spelled out."""
    return _UNPRINTABLE.sub(lambda c: c[0] if c[0] in kept else repr(c[0])[1:-1], text)


class EmbedError(Exception):
    """A run failed."""

    exit_status = 1

    def __str__(self) -> str:
        """It may quote a file's name or its text. `KeyError` would put it in quotes."""
        return printable(str(self.args[0])) if self.args else ""


class InputError(EmbedError, ValueError):
    """The arguments, the settings or the input are wrong; running again will not help."""

    exit_status = 2


class UnreadableError(InputError):
    """Some input files cannot be read. A night sets them aside, and any other run stops."""

    def __init__(self, reasons: dict[str, str]):
        super().__init__(next(iter(reasons.values())))
        self.reasons = reasons


class NotInstalledError(EmbedError, ImportError):
    """This needs a package that the small install for serving does not have."""

    exit_status = 2


class HeldBackError(EmbedError):
    """A version failed the quality gate, and the current one stays."""

    exit_status = 3


class DamagedError(EmbedError):
    """A stored file is missing, or is not as it was written."""


class UnavailableError(EmbedError):
    """Storage did not answer, or went on failing. That says nothing about the file."""


class WorkerLostError(EmbedError):
    """A training worker died or hung. Another attempt may well succeed."""


class PeerLostError(WorkerLostError):
    """A worker lost touch with the others, most often because one of them was lost."""


class UnknownWordError(InputError, KeyError):
    """A query names a word that has no vector."""
