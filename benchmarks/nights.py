"""Corpora cut into a base of 80% and ten nights of 2%, and the commands that take them in."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import duckdb
from product import BIN

from sparknlp_embed import info

NIGHTS = 10

# Each table by its words, so that the order of ids plays no part.
_BY_WORD = {
    "counts": """select file, token, sum(count), sum(document_count)
        from counts join dictionary using (part, id) group by all""",
    "vocabulary": "select token, count, document_count from vocabulary",
    "terms": "select token, document_count, idf from terms",
    "tfidf": """select document_id, token, count, round(weight, 9) from (
            select document_id, unnest(term_ids) as id, unnest(counts) as count,
                   unnest(weights) as weight from tfidf) join terms using (id)""",
    "cooccurrence": """select least(a.token, b.token), greatest(a.token, b.token), weight
        from cooccurrence
        join vocabulary a on a.id = row_id join vocabulary b on b.id = column_id""",
}


def cut(corpora: list[Path]) -> tuple[list[str], list[list[str]]]:
    lines = []
    for corpus in corpora:
        with (gzip.open if corpus.suffix == ".gz" else open)(
            corpus, "rt", encoding="utf-8"
        ) as file:
            lines += file
    ends = [len(lines) * (40 + night) // 50 for night in range(NIGHTS + 1)]
    return lines[: ends[0]], [lines[ends[n] : ends[n + 1]] for n in range(NIGHTS)]


def write(file: Path, lines: list[str]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(lines), encoding="utf-8")


def command(name: str, store: Path, *options: object) -> list[str]:
    return list(map(str, [BIN / "sparknlp-embed", name, "--output", store, *options]))


def run(name: str, store: Path, *options: object, status: int = 0) -> dict:
    """The run's summary."""
    done = subprocess.run(
        command(name, store, *options), stdout=subprocess.DEVNULL, stderr=sys.stderr
    )
    if done.returncode != status:
        raise SystemExit(f"{name} exited with {done.returncode}, not {status}")
    return json.loads((store / "last_run.json").read_text())


def checksum(store: Path, table: str) -> tuple[int, int]:
    """A table's rows, and the sum of their hashes."""
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        for name, folder in info(store)["tables"].items():
            connection.read_parquet(f"{folder}/*.parquet").create_view(name)
        return connection.sql(
            f"select count(*), sum(hash(t)) from ({_BY_WORD[table]}) t"
        ).fetchall()[0]
