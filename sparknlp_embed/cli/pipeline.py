"""The commands that run on Spark."""

from collections.abc import Callable, Mapping
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import sparknlp_embed
from sparknlp_embed.cli.console import showing_libraries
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

Source = Annotated[str, Argument(metavar="SOURCE")]
Folder = Annotated[str, Option(metavar="FOLDER", help="A new folder for the Parquet files.")]
Weighting = Annotated[Literal["mean", "idf"], Option(help="How much each word counts.")]

ON_A_STORE = {"output": (Output, Parameter.empty), "remove_inputs": (Removed, None)}
_TO_A_FOLDER = {"source": (Source, Parameter.empty), "output": (Folder, Parameter.empty)}

# What each command does, and its options beyond the common ones, each with its default.
COMMANDS: dict[str, tuple[str, Mapping[str, tuple[object, object]]]] = {
    "prepare": ("Read the input into documents and a vocabulary.", ON_A_STORE),
    "features": (
        "Build the TF-IDF and co-occurrence tables, and sequences if asked for.",
        ON_A_STORE,
    ),
    "train": (
        "Train word vectors, and publish them as a version.",
        {**ON_A_STORE, "name": (Name, None)},
    ),
    "run": ("Run every stage.", ON_A_STORE),
    "nightly": (
        "Take in what changed, train on from the current version, gate and publish.",
        {**ON_A_STORE, "full": (Full, False), "dry_run": (DryRun, False)},
    ),
    "transform": ("Write TF-IDF for new documents, by a store's terms and idf.", _TO_A_FOLDER),
    "embed": (
        "Write a vector for each document, from a store or a vector file.",
        {**_TO_A_FOLDER, "weighting": (Weighting, "mean")},
    ),
}


def pipeline_command(
    stage: str,
    meaning: str,
    options: Mapping[str, tuple[object, object]],
    show: Callable[[Any, bool], None] = print_summary,
) -> Callable[..., None]:
    """A command that calls the package's function `stage`."""

    def command(
        *,
        inputs: Inputs = None,
        config: Config = None,
        assignments: Assignments = None,
        verbose: Verbose = False,
        as_json: AsJson = False,
        **own: object,
    ) -> None:
        settings = _settings(config, assignments)
        given = {name: value for name, value in own.items() if value is not None}
        with showing_libraries(verbose):
            summary = getattr(sparknlp_embed, stage)(
                inputs=inputs or [], settings=settings, **given
            )
        show(summary, as_json)

    command.__doc__ = meaning
    *common, _ = signature(command).parameters.values()
    own = [
        Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
        for name, (annotation, default) in options.items()
    ]
    command.__signature__ = Signature([*own, *common])  # type: ignore[attr-defined]
    return command


def _settings(config: Path | None, assignments: list[str] | None) -> "Settings":
    from sparknlp_embed.config.loading import load_settings  # --help does without pydantic

    return load_settings(config, assignments or [])
