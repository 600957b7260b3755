"""The `sparknlp-embed` program. Commands import what they need when they run, to start quickly."""

import io
import sys
from collections.abc import Sequence

import typer

from sparknlp_embed.cli import classify, files, history, inspection, pipeline, queries
from sparknlp_embed.cli.console import logging_to_console
from sparknlp_embed.errors import EmbedError, printable

app = typer.Typer(
    help="Vocabularies, count tables and word vectors from large corpora.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(classify.app, name="classify")
for module in pipeline, queries, files, inspection, history:
    for command in module.COMMANDS:
        app.command(command.__name__.strip("_").replace("_", "-"))(command)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, and exit with its status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # cron may give it an ASCII locale
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with logging_to_console():
            app(arguments, prog_name="sparknlp-embed")
    except (EmbedError, OSError) as error:
        print(printable(f"error: {error}"), file=sys.stderr)
        sys.exit(error.exit_status if isinstance(error, EmbedError) else 1)


def job(command: str) -> None:
    """Run one command with this process's arguments, for `spark-submit`."""
    from sparknlp_embed.runtime.submitted import submitted

    with submitted(verbose="--verbose" in sys.argv):
        main([*command.split(), *sys.argv[1:]])
