"""The commands that run on Spark."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import sparknlp_embed
from sparknlp_embed.cli.console import logging_to_console
from sparknlp_embed.cli.output import AsJson, print_summary

if TYPE_CHECKING:
    from sparknlp_embed.config.settings import Settings

COMMANDS = {
    "prepare": "Read the input into documents and a vocabulary.",
    "features": "Build the TF-IDF and co-occurrence tables, and sequences if asked for.",
    "train": "Train word vectors, and publish them as a version.",
    "run": "Run every stage.",
}


def _repeated(name: str, metavar: str, meaning: str) -> object:
    return Option(name, metavar=metavar, help=f"{meaning} May repeat.", show_default=False)


Inputs = Annotated[
    list[str] | None, _repeated("--input", "PATH", "A file, folder, quoted glob or table:NAME.")
]
Removed = Annotated[list[str] | None, _repeated("--remove-input", "PATH", "An input to drop.")]
Config = Annotated[Path | None, Option(metavar="FILE.toml", help="A file of settings.")]
Assignments = Annotated[list[str] | None, _repeated("--set", "section.key=value", "One setting.")]
Verbose = Annotated[bool, Option("--verbose", help="Show Spark's and TensorFlow's own messages.")]


def pipeline_command(name: str) -> Callable[..., None]:
    def command(
        output: Annotated[str, Option(metavar="STORE", help="The store to create or update.")],
        inputs: Inputs = None,
        remove_inputs: Removed = None,
        config: Config = None,
        assignments: Assignments = None,
        verbose: Verbose = False,
        as_json: AsJson = False,
    ) -> None:
        settings = _settings(config, assignments)
        stage = getattr(sparknlp_embed, name)
        with logging_to_console(verbose):
            summary = stage(output, inputs or [], settings, remove_inputs=remove_inputs or [])
        print_summary(summary, as_json)

    return command


def transform(
    store: Annotated[str, Argument(metavar="STORE")],
    output: Annotated[str, Option(metavar="FOLDER", help="A new folder for the Parquet files.")],
    inputs: Inputs = None,
    config: Config = None,
    assignments: Assignments = None,
    verbose: Verbose = False,
    as_json: AsJson = False,
) -> None:
    """Write TF-IDF for new documents, by the store's terms and idf."""
    settings = _settings(config, assignments)
    with logging_to_console(verbose):
        summary = sparknlp_embed.transform(store, output, inputs or [], settings)
    print_summary(summary, as_json)


def _settings(config: Path | None, assignments: list[str] | None) -> "Settings":
    from sparknlp_embed.config.loading import load_settings  # --help does without pydantic

    return load_settings(config, assignments or [])
