"""The commands that answer a question from a store or a vector file."""

import json
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

import sparknlp_embed
from sparknlp_embed.cli.output import AsJson, print_line, print_scores, print_summary

Source = Annotated[str, Argument(metavar="SOURCE", help="A store, STORE@VERSION or a vector file.")]
Words = Annotated[list[str], Argument(metavar="WORD...")]
Top = Annotated[int, Option(min=1, help="How many to show.")]


def info(store: Annotated[str, Argument(metavar="STORE")], as_json: AsJson = False) -> None:
    """Show what a store holds, and where its tables are."""
    print_summary(sparknlp_embed.info(store), as_json)


def similar(source: Source, words: Words, top: Top = 10, as_json: AsJson = False) -> None:
    """Show the words nearest to each word, by cosine similarity."""
    found = sparknlp_embed.Vectors.load(source).most_similar(words, top)
    if len(words) == 1:
        print_scores(found[0], as_json)
    elif as_json:
        lists = ([{"token": token, "score": score} for token, score in near] for near in found)
        print(json.dumps(dict(zip(words, lists, strict=True)), indent=2))
    else:
        for word, near in zip(words, found, strict=True):
            print_line(f"{word}:")
            print_scores(near, as_json)


def similarity(source: Source, first: str, second: str, as_json: AsJson = False) -> None:
    """Show two words' cosine similarity and Euclidean distance."""
    vectors = sparknlp_embed.Vectors.load(source)
    found = {
        "similarity": vectors.similarity(first, second),
        "distance": vectors.distance(first, second),
    }
    print_summary(found, as_json)


def analogy(
    source: Source,
    a: str,
    b: str,
    c: str,
    method: Annotated[Literal["add", "mul"], Option(help="3CosAdd or 3CosMul.")] = "add",
    top: Top = 10,
    as_json: AsJson = False,
) -> None:
    """A is to B as C is to what?"""
    print_scores(sparknlp_embed.Vectors.load(source).analogy(a, b, c, top, method), as_json)


def odd_one_out(source: Source, words: Words, as_json: AsJson = False) -> None:
    """Show the word that fits least with the others."""
    word = sparknlp_embed.Vectors.load(source).odd_one_out(words)
    print_line(json.dumps({"token": word}) if as_json else word)


def documents(
    store: Annotated[str, Argument(metavar="STORE")],
    text: Annotated[str | None, Argument(metavar="[TEXT]")] = None,
    document_id: Annotated[str | None, Option("--id", help="A stored document's id.")] = None,
    queries: Annotated[
        str | None, Option(metavar="FILE", help="Search by BM25, for the query on each line.")
    ] = None,
    plain: Annotated[
        bool, Option("--plain", help="With --queries: no stems, stop words or word vectors.")
    ] = False,
    top: Top = 10,
    as_json: AsJson = False,
) -> None:
    """Show the stored documents nearest to a text or a document, or search for many queries."""
    if queries is not None and (text is not None or document_id is not None):
        raise BadParameter("give a text, --id or --queries, and not two of them")
    if plain and queries is None:
        raise BadParameter("--plain goes with --queries")
    tfidf = sparknlp_embed.Tfidf.load(store)
    if queries is None:
        nearest = tfidf.most_similar(text, document_id=document_id, top=top)
        print_scores(nearest, as_json, key="document_id")
        return
    from sparknlp_embed.corpus.tfidf.queries import read_queries

    texts = read_queries(queries)
    found = tfidf.search(texts, top, plain=plain)
    if as_json:
        lists = [[{"document_id": name, "score": score} for name, score in own] for own in found]
        print(json.dumps(lists, indent=2))
        return
    for query, results in zip(texts, found, strict=True):
        print_line(
            f"{query}:" + f" (ignored: {', '.join(results.ignored)})" * bool(results.ignored)
        )
        print_scores(results, as_json)


COMMANDS = info, similar, similarity, analogy, odd_one_out, documents
