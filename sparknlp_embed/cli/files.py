"""The commands that read and write vector files."""

from typing import Annotated, Literal

from typer import Argument, Option

import sparknlp_embed
from sparknlp_embed.cli.output import AsJson, print_summary
from sparknlp_embed.cli.pipeline import Name
from sparknlp_embed.cli.queries import Source

Limit = Annotated[int | None, Option(min=1, help="Only this many of the first, commonest words.")]
Format = Literal[
    "word2vec",
    "word2vec-binary",
    "glove",
    "fasttext",
    "fasttext-binary",
    "projector",
    "keras",
    "matrix",
]


def import_(
    store: Annotated[str, Argument(metavar="STORE")],
    file: Annotated[
        str, Argument(metavar="FILE", help="word2vec, GloVe or fastText's .vec or .bin.")
    ],
    limit: Limit = None,
    name: Name = None,
    as_json: AsJson = False,
) -> None:
    """Store a vector file as a version, which then opens at once."""
    from sparknlp_embed.store.location import Location

    if Location.parse(store).is_file() and not Location.parse(file).is_file():
        store, file = file, store
    print_summary(sparknlp_embed.import_vectors(store, file, limit=limit, name=name), as_json)


def export(
    source: Source,
    file: Annotated[str, Argument(metavar="FILE", help="For projector, a folder.")],
    file_format: Annotated[
        Format | None, Option("--format", help="By default, as the name suggests, or word2vec.")
    ] = None,
    limit: Limit = None,
    vocabulary: Annotated[
        str | None, Option(metavar="FILE", help="For keras and matrix: the word of each row.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write the vectors for another tool, commonest word first."""
    summary = sparknlp_embed.export(source, file, file_format, limit=limit, vocabulary=vocabulary)
    if as_json or "rows" in summary:  # FILE may be standard output
        print_summary(summary, as_json)


COMMANDS = import_, export
