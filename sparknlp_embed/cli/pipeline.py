"""The commands that build a store. They all take the same options."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Option

import sparknlp_embed
from sparknlp_embed.cli.output import AsJson, print_summary

COMMANDS = {
    "prepare": "Read the input into documents and a vocabulary.",
    "train": "Train word vectors, and publish them as a version.",
    "run": "Run every stage.",
}


def _repeated(name: str, metavar: str, meaning: str) -> object:
    return Option(name, metavar=metavar, help=f"{meaning} May repeat.", show_default=False)


def pipeline_command(name: str) -> Callable[..., None]:
    def command(
        output: Annotated[str, Option(metavar="STORE", help="The store to create or update.")],
        inputs: Annotated[
            list[str] | None, _repeated("--input", "PATH", "A file, folder or quoted glob to add.")
        ] = None,
        remove_inputs: Annotated[
            list[str] | None, _repeated("--remove-input", "PATH", "An earlier input to drop.")
        ] = None,
        config: Annotated[Path | None, Option(metavar="FILE.toml", help="Settings.")] = None,
        assignments: Annotated[
            list[str] | None, _repeated("--set", "section.key=value", "One setting.")
        ] = None,
        verbose: Annotated[
            bool, Option("--verbose", help="Show Spark's and TensorFlow's own messages.")
        ] = False,
        as_json: AsJson = False,
    ) -> None:
        from sparknlp_embed.cli.console import logging_to_console
        from sparknlp_embed.config.loading import load_settings

        settings = load_settings(config, assignments or [])
        stage = getattr(sparknlp_embed, name)
        with logging_to_console(verbose):
            summary = stage(output, inputs or [], settings, remove_inputs=remove_inputs or [])
        print_summary(summary, as_json)

    return command
