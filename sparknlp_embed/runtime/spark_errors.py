"""Turning what Spark raises into errors for users."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from sparknlp_embed import errors
from sparknlp_embed.errors import EmbedError

# A task's Python traceback ends where Java's begins, or with the text.
_END = r"\s*(?:^\tat |^ SQLSTATE: |\Z)"
_TASK_ERROR = re.compile(rf"^sparknlp_embed\.errors\.(\w+): (.*?){_END}", re.DOTALL | re.MULTILINE)
_PYTHON_ERROR = re.compile(rf"^([\w.]+(?:Error|Exception)\b.*){_END}", re.MULTILINE)


@contextmanager
def plain_errors(otherwise: type[EmbedError] = EmbedError) -> Iterator[None]:
    """Raise a task's error without Java's trace, and Spark's own errors as `otherwise`."""
    try:
        yield
    except Exception as error:
        if _follows_interrupt(error):  # Py4J may trip while it cleans up after one
            raise KeyboardInterrupt from None
        # Match by module name: importing the classes would load Spark for runs that need none.
        if not type(error).__module__.startswith(("py4j.", "pyspark.")):
            raise
        raise _plain_error(str(error), otherwise) from error


def _follows_interrupt(error: BaseException | None) -> bool:
    return error is not None and (
        isinstance(error, KeyboardInterrupt) or _follows_interrupt(error.__context__)
    )


def _plain_error(trace: str, otherwise: type[EmbedError]) -> EmbedError:
    if ours := _TASK_ERROR.search(trace):
        return getattr(errors, ours[1], EmbedError)(ours[2])
    python = _PYTHON_ERROR.search(trace)
    cause = python[1] if python else " ".join(trace.splitlines()[:2])
    return otherwise(f"Spark failed: {cause}\nRun with --verbose to see Spark's log.")
