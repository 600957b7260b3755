"""Errors that users are meant to read. Each names the cause and, where there is one, the remedy."""


class EmbedError(Exception):
    """A run failed."""

    exit_status = 1


class InputError(EmbedError, ValueError):
    """The arguments, the settings or the input are wrong; running again will not help."""

    exit_status = 2


class UnknownWordError(InputError, KeyError):
    """A query names a word that has no vector."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would show the message in quotes
