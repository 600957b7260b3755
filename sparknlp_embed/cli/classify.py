"""The `classify` commands."""

from collections.abc import Mapping
from typing import Annotated, Any

from typer import Argument, Option, Typer

import sparknlp_embed
from sparknlp_embed.cli.history import StorePath, Unpin, Version
from sparknlp_embed.cli.output import AsJson, print_lines, print_summary, print_table
from sparknlp_embed.cli.pipeline import (
    Assignments,
    Config,
    Folder,
    Inputs,
    Output,
    Removed,
    Verbose,
    configured,
)

Source = Annotated[str, Argument(metavar="STORE", help="Or STORE@NAME, or STORE@VERSION.")]
Name = Annotated[str, Option(help="A store can hold several classifiers, each under a name.")]
Models = Annotated[
    list[str] | None,
    Option("--model", metavar="MODEL", help="May repeat. By default all but bilstm."),
]
Report = Annotated[str | None, Option(metavar="FILE.html", help="Also write a report.")]
Top = Annotated[int | None, Option(metavar="K", help="Add the column labels, with the K best.")]
Threshold = Annotated[
    float | None, Option(metavar="P", help="Give no label whose score is below this.")
]

_SHOWN_CLASSES = 12  # in a confusion matrix; the JSON and the report have any number


def _print_evaluation(found: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print_summary(found, as_json)
        return
    tables = "classes", "confusion", "thresholds"
    print_summary({k: v for k, v in found.items() if k not in tables}, as_json)
    print()
    print_table([{"label": label} | scores for label, scores in found["classes"].items()], as_json)
    if found["confusion"] and len(found["classes"]) <= _SHOWN_CLASSES:
        labels, matrix = found["confusion"].values()
        print()
        print_lines(
            [
                ["label \\ predicted", *labels],
                *([k, *row] for k, row in zip(labels, matrix, strict=True)),
            ]
        )


def train(
    output: Output,
    inputs: Inputs = None,
    removed: Removed = None,
    name: Name = "default",
    config: Config = None,
    assignments: Assignments = None,
    verbose: Verbose = False,
    as_json: AsJson = False,
) -> None:
    """Train a classifier on labelled text."""
    with configured(config, assignments, verbose) as settings:
        result = sparknlp_embed.train_classifier(
            output, inputs or [], settings, remove_inputs=removed or [], name=name
        )
    print_summary(result, as_json)


def compare(
    output: Output,
    inputs: Inputs = None,
    removed: Removed = None,
    name: Name = "default",
    models: Models = None,
    config: Config = None,
    assignments: Assignments = None,
    verbose: Verbose = False,
    as_json: AsJson = False,
) -> None:
    """Judge several models on one validation split."""
    with configured(config, assignments, verbose) as settings:
        result = sparknlp_embed.compare_classifiers(
            output,
            inputs or [],
            settings,
            remove_inputs=removed or [],
            name=name,
            models=models or [],
        )
    print_table(result, as_json)


def evaluate(
    source: Source,
    inputs: Inputs = None,
    report: Report = None,
    config: Config = None,
    assignments: Assignments = None,
    verbose: Verbose = False,
    as_json: AsJson = False,
) -> None:
    """Judge a classifier on labelled text."""
    with configured(config, assignments, verbose) as settings:
        result = sparknlp_embed.evaluate_classifier(source, inputs or [], settings, report=report)
    _print_evaluation(result, as_json)


def predict(
    source: Source,
    output: Folder,
    inputs: Inputs = None,
    top: Top = None,
    threshold: Threshold = None,
    config: Config = None,
    assignments: Assignments = None,
    verbose: Verbose = False,
    as_json: AsJson = False,
) -> None:
    """Write a label and scores for each row."""
    with configured(config, assignments, verbose) as settings:
        result = sparknlp_embed.predict_labels(
            source, output, inputs or [], settings, top=top, threshold=threshold
        )
    print_summary(result, as_json)


def versions(store: StorePath, as_json: AsJson = False) -> None:
    """List the classifiers that a store keeps."""
    print_table(sparknlp_embed.classifier_versions(store), as_json)


def publish(
    store: StorePath, version: Annotated[int, Argument(metavar="VERSION")], as_json: AsJson = False
) -> None:
    """Make a version the current one of its name."""
    print_summary(sparknlp_embed.publish_classifier(store, version), as_json)


def rollback(store: Source, version: Version = None, as_json: AsJson = False) -> None:
    """Go back to a version, by default the one before, and quarantine the files since."""
    print_summary(sparknlp_embed.rollback_classifier(store, version), as_json)


def pin(
    store: Source, version: Version = None, remove: Unpin = False, as_json: AsJson = False
) -> None:
    """Keep a version from retention."""
    print_summary(sparknlp_embed.pin_classifier(store, version, not remove), as_json)


app = Typer(help="Train, judge and apply text classifiers.", no_args_is_help=True)
for command in train, compare, evaluate, predict, versions, publish, rollback, pin:
    app.command()(command)
