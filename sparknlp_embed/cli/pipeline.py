"""The commands that run on Spark."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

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
DryRun = Annotated[bool, Option("--dry-run", help="Only show what the night would do, and why.")]

Source = Annotated[str, Argument(metavar="SOURCE")]
Folder = Annotated[str, Option(metavar="FOLDER", help="A new folder for the Parquet files.")]
Weighting = Annotated[Literal["mean", "idf"], Option(help="How much each word counts.")]


@contextmanager
def configured(
    config: Path | None, assignments: list[str] | None, verbose: bool
) -> Iterator[Settings]:
    """The settings of `--config` and `--set`, for a body that may run Spark or TensorFlow."""
    from sparknlp_embed.config.loading import load_settings  # --help does without pydantic

    settings = load_settings(config, assignments or [])
    with showing_libraries(verbose):
        yield settings


def _stage(name: str, meaning: str) -> Callable[..., None]:
    """A command that has no options of its own, and calls the package's function `name`."""

    def command(
        output: Output,
        inputs: Inputs = None,
        removed: Removed = None,
        config: Config = None,
        assignments: Assignments = None,
        verbose: Verbose = False,
        as_json: AsJson = False,
    ) -> None:
        with configured(config, assignments, verbose) as settings:
            stage = getattr(sparknlp_embed, name)
            result = stage(output, inputs or [], settings, remove_inputs=removed or [])
        print_summary(result, as_json)

    command.__name__, command.__doc__ = name, meaning
    return command


prepare = _stage("prepare", "Read the input into documents and a vocabulary.")
features = _stage("features", "Build the TF-IDF, co-occurrence and, if asked for, sequence tables.")
run = _stage("run", "Run every stage.")


def train(
    output: Output,
    inputs: Inputs = None,
    removed: Removed = None,
    name: Name = None,
    config: Config = None,
    assignments: Assignments = None,
    verbose: Verbose = False,
    as_json: AsJson = False,
) -> None:
    """Train word vectors, and publish them as a version."""
    with configured(config, assignments, verbose) as settings:
        result = sparknlp_embed.train(
            output, inputs or [], settings, remove_inputs=removed or [], name=name
        )
    print_summary(result, as_json)


def nightly(
    output: Output,
    inputs: Inputs = None,
    removed: Removed = None,
    full: Full = False,
    dry_run: DryRun = False,
    config: Config = None,
    assignments: Assignments = None,
    verbose: Verbose = False,
    as_json: AsJson = False,
) -> None:
    """Take in what changed, train on from the current version, gate and publish."""
    with configured(config, assignments, verbose) as settings:
        result = sparknlp_embed.nightly(
            output, inputs or [], settings, remove_inputs=removed or [], full=full, dry_run=dry_run
        )
    print_summary(result, as_json)


def transform(
    source: Source,
    output: Folder,
    inputs: Inputs = None,
    config: Config = None,
    assignments: Assignments = None,
    verbose: Verbose = False,
    as_json: AsJson = False,
) -> None:
    """Write TF-IDF for new documents, by a store's terms and idf."""
    with configured(config, assignments, verbose) as settings:
        result = sparknlp_embed.transform(source, output, inputs or [], settings)
    print_summary(result, as_json)


def embed(
    source: Source,
    output: Folder,
    inputs: Inputs = None,
    weighting: Weighting = "mean",
    config: Config = None,
    assignments: Assignments = None,
    verbose: Verbose = False,
    as_json: AsJson = False,
) -> None:
    """Write a vector for each document, from a store or a vector file."""
    with configured(config, assignments, verbose) as settings:
        result = sparknlp_embed.embed(source, output, inputs or [], settings, weighting=weighting)
    print_summary(result, as_json)


def neighbours(
    source: Source,
    output: Folder,
    top: Annotated[int, Option(help="How many neighbours each token gets.")] = 10,
    allowed: Annotated[
        str | None, Option(metavar="FILE", help="The only tokens that may be one, on a line each.")
    ] = None,
    cosine: Annotated[bool, Option("--cosine", help="Rank sessions by cosine, as text.")] = False,
    verbose: Verbose = False,
    as_json: AsJson = False,
) -> None:
    """Write a table of each token's neighbours, from a store or a vector file."""
    with showing_libraries(verbose):
        result = sparknlp_embed.neighbours(source, output, top=top, allowed=allowed, cosine=cosine)
    print_summary(result, as_json)


def forget(
    store: Annotated[str, Argument(metavar="STORE")],
    ids: Annotated[list[str] | None, _repeated("--id", "ID", "A document's id.")] = None,
    ids_file: Annotated[
        str | None, Option("--ids", metavar="FILE", help="A file with an id on each line.")
    ] = None,
    words: Annotated[
        list[str] | None, _repeated("--word", "WORD", "Erase every document that has it.")
    ] = None,
    force: Annotated[
        bool,
        Option(
            "--force",
            help="Go on if nothing is found. For an unfinished erasure, also delete a model that "
            "cannot be trained again.",
        ),
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would go.")] = False,
    verbose: Verbose = False,
    as_json: AsJson = False,
) -> None:
    """Erase documents, and every table and model that was made from them."""
    with showing_libraries(verbose):
        result = sparknlp_embed.forget(
            store, ids or [], words or [], ids_file=ids_file, force=force, dry_run=dry_run
        )
    print_summary(result, as_json)


COMMANDS = prepare, features, train, run, nightly, forget, transform, embed, neighbours
