"""The commands that run on Spark."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import sparknlp_embed
from sparknlp_embed.cli.console import logging_to_console
from sparknlp_embed.cli.output import AsJson, print_summary

if TYPE_CHECKING:
    from sparknlp_embed.config.settings import Settings


def _repeated(name: str, metavar: str, meaning: str) -> object:
    return Option(name, metavar=metavar, help=f"{meaning} May repeat.", show_default=False)


Inputs = Annotated[
    list[str] | None, _repeated("--input", "PATH", "A file, folder, quoted glob or table:NAME.")
]
Removed = Annotated[list[str] | None, _repeated("--remove-input", "PATH", "An input to drop.")]
Config = Annotated[Path | None, Option(metavar="FILE.toml", help="A file of settings.")]
Assignments = Annotated[list[str] | None, _repeated("--set", "section.key=value", "One setting.")]
Verbose = Annotated[bool, Option("--verbose", help="Show Spark's and TensorFlow's own messages.")]


Output = Annotated[str, Option(metavar="STORE", help="The store to create or update.")]
Name = Annotated[
    str | None, Option(help="Keep the result unpublished under this name.", show_default=False)
]
Full = Annotated[bool, Option("--full", help="Train from scratch, and find phrases anew.")]
DryRun = Annotated[bool, Option("--dry-run", help="Only list the files that have changed.")]

# What each command does, and the options that it has beyond the common ones.
COMMANDS: dict[str, tuple[str, dict[str, tuple[object, object]]]] = {
    "prepare": ("Read the input into documents and a vocabulary.", {}),
    "features": ("Build the TF-IDF and co-occurrence tables, and sequences if asked for.", {}),
    "train": ("Train word vectors, and publish them as a version.", {"name": (Name, None)}),
    "run": ("Run every stage.", {}),
    "nightly": (
        "Take in what changed, train on from the current version, gate and publish.",
        {"full": (Full, False), "dry_run": (DryRun, False)},
    ),
}


def pipeline_command(stage: str) -> Callable[..., None]:
    def command(
        output: Output,
        inputs: Inputs = None,
        remove_inputs: Removed = None,
        config: Config = None,
        assignments: Assignments = None,
        verbose: Verbose = False,
        as_json: AsJson = False,
        **own: object,
    ) -> None:
        settings = _settings(config, assignments)
        run = getattr(sparknlp_embed, stage)
        with logging_to_console(verbose):
            summary = run(output, inputs or [], settings, remove_inputs=remove_inputs or [], **own)
        print_summary(summary, as_json)

    command.__doc__, options = COMMANDS[stage]
    *common, _ = signature(command).parameters.values()
    extra = [
        Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
        for name, (annotation, default) in options.items()
    ]
    command.__signature__ = Signature([*common, *extra])  # type: ignore[attr-defined]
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
