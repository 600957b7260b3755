"""Naming what to install, where the small package for serving lacks something."""

import sys
from importlib.util import find_spec

from sparknlp_embed.errors import NotInstalledError

# The extra of sparknlp-embed-serving that brings each module.
_EXTRAS = {"obstore": "clouds", "hdfs_native": "hdfs", "simplemma": "lemmas"}


def require(module: str, purpose: str) -> None:
    """Refuse a `purpose` that needs `module`, if that is not installed."""
    if module not in sys.modules and not find_spec(module):
        raise NotInstalledError(f"{purpose} needs {module}, which is missing.\n{_remedy(module)}")


def require_whole_product(purpose: str) -> None:
    if not (find_spec("keras") and find_spec("pyspark")):
        raise NotInstalledError(f"{purpose} needs the whole product.\n{_remedy('keras')}")


def refuse_command() -> None:
    """The small package's `sparknlp-embed` program."""
    print(f"error: the commands need the whole product.\n{_remedy('keras')}", file=sys.stderr)
    sys.exit(NotInstalledError.exit_status)


def _remedy(module: str) -> str:
    if module in _EXTRAS:
        return f"Install the package sparknlp-embed-serving[{_EXTRAS[module]}]"
    return "Install the package sparknlp-embed, in place of sparknlp-embed-serving."
