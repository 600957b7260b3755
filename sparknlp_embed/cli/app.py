"""The `sparknlp-embed` program. Commands import what they need when they run, to start quickly."""

import os
import sys
from collections.abc import Sequence

import typer

from sparknlp_embed.cli import classify, files, history, inspection, queries
from sparknlp_embed.cli.console import logging_to_console
from sparknlp_embed.cli.pipeline import COMMANDS, pipeline_command
from sparknlp_embed.errors import EmbedError

_QUICK = ("similar", "similarity", "analogy", "odd-one-out")

app = typer.Typer(
    help="Vocabularies, count tables and word vectors from large corpora.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in COMMANDS:
    app.command(name)(pipeline_command(name, *COMMANDS[name]))
app.add_typer(classify.app, name="classify")
for command in (*queries.COMMANDS, *files.COMMANDS, *inspection.COMMANDS, *history.COMMANDS):
    app.command(command.__name__.strip("_").replace("_", "-"))(command)


class _NoPandas:
    """pyarrow imports pandas if it can, which would be a third of a query's time."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, and exit with its status."""
    if arguments is None and sys.argv[1:2] and sys.argv[1] in _QUICK:
        sys.meta_path.insert(0, _NoPandas())
    try:
        with logging_to_console():
            app(arguments, prog_name="sparknlp-embed")
    except (EmbedError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status if isinstance(error, EmbedError) else 1)


def job(command: str) -> None:
    """Run one command with this process's arguments, for `spark-submit`."""
    from sparknlp_embed.runtime.process import die_with_parent

    if "PYSPARK_GATEWAY_PORT" in os.environ:  # Python would outlive a spark-submit that is killed
        die_with_parent()
    main([*command.split(), *sys.argv[1:]])
