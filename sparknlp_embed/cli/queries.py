"""The commands that read a store."""

from typing import Annotated, Literal

from typer import Argument, Option

import sparknlp_embed
from sparknlp_embed.cli.console import logging_to_console
from sparknlp_embed.cli.output import AsJson, print_scores, print_summary

Source = Annotated[str, Argument(metavar="STORE", help="A store, or STORE@VERSION.")]


def info(store: Source, as_json: AsJson = False) -> None:
    """Show what a store holds, and where its tables are."""
    print_summary(sparknlp_embed.info(store), as_json)


def similar(
    source: Source,
    word: Annotated[str, Argument(metavar="WORD")],
    top: Annotated[int, Option(min=1, help="How many words to show.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Show the words nearest to a word, by cosine similarity."""
    print_scores(sparknlp_embed.Vectors.load(source).most_similar(word, top), as_json)


def documents(
    store: Annotated[str, Argument(metavar="STORE")],
    text: Annotated[str | None, Argument(metavar="[TEXT]")] = None,
    document_id: Annotated[str | None, Option("--id", help="A stored document's id.")] = None,
    top: Annotated[int, Option(min=1, help="How many documents to show.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Show the stored documents nearest to a text or to a document, by TF-IDF cosine."""
    with logging_to_console(verbose=False):
        nearest = sparknlp_embed.Tfidf.load(store).most_similar(
            text, document_id=document_id, top=top
        )
    print_scores(nearest, as_json, key="document_id")


def export(
    source: Source,
    file: Annotated[str, Argument(metavar="FILE", help="The file to write.")],
    file_format: Annotated[Literal["word2vec"], Option("--format")] = "word2vec",
) -> None:
    """Write the vectors as word2vec text, commonest word first."""
    sparknlp_embed.Vectors.load(source).export(file, file_format)


COMMANDS = info, similar, documents, export
