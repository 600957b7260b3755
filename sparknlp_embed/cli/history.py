"""The commands for a store's versions and runs."""

from datetime import datetime
from typing import Annotated

from typer import Argument, Exit, Option

import sparknlp_embed
from sparknlp_embed.cli.output import AsJson, print_summary, print_table

StorePath = Annotated[str, Argument(metavar="STORE")]
Version = Annotated[str | None, Argument(metavar="[VERSION]", help="A number, or a name.")]
Unpin = Annotated[bool, Option("--remove", help="Take the pin off.")]
Evaluate = Annotated[
    list[str] | None, Option(metavar="FILE", help="A similarity or analogy file. May repeat.")
]


def versions(store: StorePath, as_json: AsJson = False) -> None:
    """List the versions that a store keeps."""
    print_table(sparknlp_embed.versions(store), as_json)


def publish(store: StorePath, version: Version = None, as_json: AsJson = False) -> None:
    """Make a version current, whatever the gate said, and accept its files."""
    print_summary(sparknlp_embed.publish(store, version), as_json)


def rollback(store: StorePath, version: Version = None, as_json: AsJson = False) -> None:
    """Go back to a version, by default the one before, and quarantine the files since."""
    print_summary(sparknlp_embed.rollback(store, version), as_json)


def pin(
    store: StorePath,
    version: Version = None,
    remove: Unpin = False,
    as_json: AsJson = False,
) -> None:
    """Keep a version from retention, and report each night's drift from it."""
    print_summary(sparknlp_embed.pin(store, version, not remove), as_json)


def accept(
    store: StorePath,
    files: Annotated[list[str], Argument(metavar="FILE...")],
    as_json: AsJson = False,
) -> None:
    """Release files from quarantine that are in fact good. The next run takes them in."""
    print_summary(sparknlp_embed.accept(store, files), as_json)


def diff(
    store: StorePath,
    old: Annotated[str | None, Argument(metavar="[OLD]")] = None,
    new: Annotated[str | None, Argument(metavar="[NEW]")] = None,
    evaluate: Evaluate = None,
    top: Annotated[int, Option(min=1, help="How many words to list.")] = 20,
    as_json: AsJson = False,
) -> None:
    """Compare two versions; one with the current; or the current with the one before."""
    found = sparknlp_embed.diff(store, old, new, evaluation_files=evaluate or (), top=top)
    print_summary(found, as_json)


def status(
    store: StorePath,
    since: Annotated[
        datetime | None,
        Option(
            metavar="TIME",
            parser=datetime.fromisoformat,
            help="Count only runs from this ISO 8601 time on, and fail if there is none.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the last run, each model and the quarantine; exit with the worst last status."""
    found = sparknlp_embed.status(store, since)
    print_summary(found, as_json)
    raise Exit(found["worst_exit_status"])


def history(store: StorePath, as_json: AsJson = False) -> None:
    """List the runs, publishes, rollbacks, pins and imports, newest first."""
    print_table(sparknlp_embed.history(store), as_json)


def verify(store: StorePath, as_json: AsJson = False) -> None:
    """Check every file against its manifest; exit with 1 if any differs."""
    found = sparknlp_embed.verify(store)
    print_summary(found, as_json)
    raise Exit(1 if found["damaged"] else 0)


COMMANDS = versions, publish, rollback, pin, accept, diff, status, history, verify
