"""The commands for a store's versions and runs."""

from datetime import datetime
from typing import Annotated

from typer import Argument, Exit, Option

import sparknlp_embed
from sparknlp_embed.cli.output import AsJson, print_summary, print_table

StorePath = Annotated[str, Argument(metavar="STORE")]
Version = Annotated[str | None, Argument(metavar="[VERSION]", help="A number, or a name.")]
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
    remove: Annotated[bool, Option("--remove", help="Take the pin off.")] = False,
    as_json: AsJson = False,
) -> None:
    """Keep a version from retention, and report each night's drift from it."""
    print_summary(sparknlp_embed.pin(store, version, not remove), as_json)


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
            help="Fail unless the run started at this ISO 8601 time or later.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the last run's summary, and exit with its status: 1 if it has not ended."""
    from sparknlp_embed.store.layout import Store
    from sparknlp_embed.store.runs import last_summary

    summary = last_summary(Store.open_latest(store), since)
    print_summary(summary.model_dump(mode="json", exclude={"format_version"}), as_json)
    raise Exit(1 if summary.exit_status is None else summary.exit_status)


COMMANDS = versions, publish, rollback, pin, diff, status
