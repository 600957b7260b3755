"""The `classify` commands."""

from collections.abc import Mapping
from inspect import Parameter
from typing import Annotated, Any

from typer import Argument, Option, Typer

import sparknlp_embed
from sparknlp_embed.cli.history import StorePath
from sparknlp_embed.cli.output import AsJson, print_lines, print_summary, print_table
from sparknlp_embed.cli.pipeline import ON_A_STORE, Folder, pipeline_command

Source = Annotated[str, Argument(metavar="STORE", help="Or STORE@NAME, or STORE@VERSION.")]
Name = Annotated[str, Option(help="A store can hold several classifiers, each under a name.")]
Models = Annotated[
    list[str] | None,
    Option("--model", metavar="MODEL", help="May repeat. By default all but bilstm."),
]
Report = Annotated[str | None, Option(metavar="FILE.html", help="Also write a report.")]

_SHOWN_CLASSES = 12  # in a confusion matrix; the JSON and the report have any number


def _print_evaluation(found: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print_summary(found, as_json)
        return
    print_summary({k: v for k, v in found.items() if k not in ("classes", "confusion")}, as_json)
    print()
    print_table([{"label": label} | own for label, own in found["classes"].items()], as_json)
    labels, matrix = found["confusion"].values()
    if len(labels) <= _SHOWN_CLASSES:
        print()
        print_lines(
            [
                ["label \\ predicted", *labels],
                *([k, *row] for k, row in zip(labels, matrix, strict=True)),
            ]
        )


def versions(store: StorePath, as_json: AsJson = False) -> None:
    """List the classifiers that a store keeps."""
    print_table(sparknlp_embed.classifier_versions(store), as_json)


def publish(
    store: StorePath, version: Annotated[int, Argument(metavar="VERSION")], as_json: AsJson = False
) -> None:
    """Make a version the current one of its name."""
    print_summary(sparknlp_embed.publish_classifier(store, version), as_json)


_source = {"source": (Source, Parameter.empty)}
_named = {**ON_A_STORE, "name": (Name, "default")}

app = Typer(help="Train, judge and apply text classifiers.", no_args_is_help=True)
app.command("train")(
    pipeline_command("train_classifier", "Train a classifier on labelled text.", _named)
)
app.command("compare")(
    pipeline_command(
        "compare_classifiers",
        "Judge several models on one validation split.",
        {**_named, "models": (Models, None)},
        print_table,
    )
)
app.command("evaluate")(
    pipeline_command(
        "evaluate_classifier",
        "Judge a classifier on labelled text.",
        {**_source, "report": (Report, None)},
        _print_evaluation,
    )
)
app.command("predict")(
    pipeline_command(
        "predict_labels",
        "Write a label and scores for each row.",
        {**_source, "output": (Folder, Parameter.empty)},
    )
)
app.command()(versions)
app.command()(publish)
