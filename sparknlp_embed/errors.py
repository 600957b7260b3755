"""Errors that users are meant to read. Each names the cause and, where there is one, the remedy."""


class EmbedError(Exception):
    """A run failed."""

    exit_status = 1


class InputError(EmbedError, ValueError):
    """The arguments, the settings or the input are wrong; running again will not help."""

    exit_status = 2


class UnreadableError(InputError):
    """Some input files cannot be read. A night sets them aside, and any other run stops."""

    def __init__(self, reasons: dict[str, str]):
        super().__init__(next(iter(reasons.values())))
        self.reasons = reasons


class HeldBackError(EmbedError):
    """A version failed the quality gate, and the current one stays."""

    exit_status = 3


class DamagedError(EmbedError):
    """A stored file is missing, or is not as it was written."""


class WorkerLostError(EmbedError):
    """A training worker died or hung. Another attempt may well succeed."""


class PeerLostError(WorkerLostError):
    """A worker lost touch with the others, most often because one of them was lost."""


class UnknownWordError(InputError, KeyError):
    """A query names a word that has no vector."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would show the message in quotes
