"""The commands that judge and draw vectors."""

from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

import sparknlp_embed
from sparknlp_embed.cli.history import Evaluate
from sparknlp_embed.cli.output import AsJson, print_line, print_summary, print_table
from sparknlp_embed.cli.queries import Source

Chosen = Annotated[list[str] | None, Option("--word", metavar="WORD", help="May repeat.")]


def evaluate(
    source: Source,
    files: Annotated[
        list[str] | None, Argument(metavar="[FILE]...", help="Similarity or analogy files.")
    ] = None,
    limit: Annotated[int, Option(min=1, help="The commonest words that take part.")] = 300_000,
    as_json: AsJson = False,
) -> None:
    """Score vectors on files; or without any, a store of sessions on its held-out next items."""
    found = sparknlp_embed.evaluate(source, files or (), limit=limit)
    if files and not as_json:
        sections = [
            [{"file": scored["file"], "kind": scored["kind"]} | scored]
            + [
                {"file": f"  {name}", "kind": ""} | score
                for name, score in scored["sections"].items()
            ]
            for scored in found
        ]
        found = [
            {k: v for k, v in row.items() if k != "sections"} for rows in sections for row in rows
        ]
    print_table(found, as_json)


def bias(
    source: Source,
    lists: Annotated[str | None, Option(metavar="FILE.toml", help="Your own word lists.")] = None,
    pair: Annotated[
        list[str] | None, Option(metavar="A,B", help="The ends of the direction. May repeat.")
    ] = None,
    words: Chosen = None,
    as_json: AsJson = False,
) -> None:
    """Probe for bias: analogies both ways, words along a direction, and WEAT."""
    if any(ends.count(",") != 1 for ends in pair or ()):
        raise BadParameter("--pair needs two words with a comma between, such as he,she")
    pairs = [(a.strip(), b.strip()) for a, b in (ends.split(",") for ends in pair or ())]
    found = sparknlp_embed.bias(source, lists, pairs=pairs, words=words or ())
    if as_json:
        print_summary(found, as_json)
        return
    print_line(f"Along {', '.join(found['direction']) or 'no known pair'}:")
    for table in "ranking", "analogies", "weat":
        print_table(found[table], as_json)
        print()
    print_line(f"Without a vector: {', '.join(found['missing']) or 'none'}")


def plot(
    source: Source,
    file: Annotated[str, Argument(metavar="FILE", help="A .png or .svg file.")],
    kind: Annotated[Literal["pca", "tsne", "cloud"], Option()] = "pca",
    top: Annotated[int, Option(help="How many of the commonest words to draw.")] = 200,
    words: Chosen = None,
    as_json: AsJson = False,
) -> None:
    """Draw the commonest or the chosen words, as a map or a word cloud."""
    print_summary(sparknlp_embed.plot(source, file, kind, top=top, words=words or ()), as_json)


def report(
    source: Source,
    file: Annotated[str | None, Argument(metavar="[FILE.html]")] = None,
    evaluate: Evaluate = None,
    words: Annotated[int, Option(help="How many words the map has.")] = 1000,
    as_json: AsJson = False,
) -> None:
    """Write an HTML report; or without a file, name the one that the version has."""
    summary = sparknlp_embed.report(source, file, evaluation_files=evaluate or (), words=words)
    if as_json:
        print_summary(summary, as_json)
    else:
        print_line(summary["report"])


COMMANDS = evaluate, bias, plot, report
