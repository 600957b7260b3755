"""Corpora with a known structure, and ways to look at what became of them."""

import json
import random
from collections import Counter
from fractions import Fraction
from pathlib import Path

import duckdb
import numpy as np

from sparknlp_embed.config.corpus import InputSettings
from sparknlp_embed.corpus.listing import list_files
from sparknlp_embed.corpus.readers.files import BLOCK_SIZE, read_blocks
from sparknlp_embed.store.location import Location


def clustered_lines(documents=6000, topics=10, words=30, length=25, strays=0):
    """Each document draws its words from one topic, but for a few `strays` at its end.

    A word's name begins with its topic.
    """
    generator = random.Random(1)
    return [
        " ".join(
            f"t{own}w{generator.randrange(words)}"
            for own in [topic] * length + [generator.randrange(topics) for _ in range(strays)]
        )
        for topic in sorted(generator.randrange(topics) for _ in range(documents))
    ]


def phrase_lines(documents, seed=0, topics=10, words=30):
    """Text whose word order matters: a document is six phrases, each of four words of one topic."""
    generator = random.Random(seed)
    return [
        " ".join(
            f"t{topic}w{generator.randrange(words)}"
            for topic in [generator.randrange(topics) for _ in range(6)]
            for _ in range(4)
        )
        for _ in range(documents)
    ]


def shuffled_lines(documents, seed=0, **topics):
    """The words of `phrase_lines` in random order."""
    words = " ".join(phrase_lines(documents, seed, **topics)).split()
    random.Random(0).shuffle(words)
    return [" ".join(words[n : n + 24]) for n in range(0, len(words), 24)]


def cluster_purity(words, matrix, neighbours=10):
    """The share of words' nearest neighbours that are of their own topic."""
    unit = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
    nearest = np.argsort(-unit @ unit.T, axis=1)[:, 1 : neighbours + 1]
    topics = np.array([word.split("w")[0] for word in words])
    return np.mean(topics[nearest] == topics[:, None])


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def input_files(path, **settings):
    return list_files({str(path): InputSettings(**settings)}, Location("/no/store"))


def read_file(path, block_size=BLOCK_SIZE, **settings):
    """A file's documents, and its rejected rows."""
    (file,) = input_files(path, **settings)
    blocks = list(read_blocks(file, block_size))
    documents = [row for block in blocks for row in block.documents.to_pylist()]
    return documents, [row for block in blocks for row in block.rejected]


def query(summary, sql):
    """Run SQL on a store's tables as another system would, without the package."""
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        for name, folder in summary["tables"].items():
            connection.read_parquet(f"{folder}/*.parquet").create_view(name)
        return connection.sql(sql).fetchall()


def word_counts(summary):
    return dict(query(summary, "select token, count from vocabulary"))


def stored_documents(summary):
    """Each stored document's words, by document id."""
    rows = query(
        summary,
        """select document_id, list(token order by piece, position) from (
               select part, document_id, piece, unnest(token_ids) as id,
                      generate_subscripts(token_ids, 1) as position from documents)
           join dictionary using (part, id) group by document_id""",
    )
    return dict(rows)


def snapshot(folder):
    """Every file, but for the summaries that each run leaves."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    own = {"runs", "last_run.json", "metrics.prom"}
    return {path: path.read_bytes() for path in files if own.isdisjoint(path.parts[-2:])}


def brute_force_cells(documents, window, weighting="harmonic"):
    """Every word counts each of its neighbours. Gives the cells on and above the diagonal."""
    cells = Counter()
    for words in documents:
        for place, word in enumerate(words):
            for other in range(max(0, place - window), min(len(words), place + window + 1)):
                if other != place and word <= words[other]:
                    distance = abs(other - place) if weighting == "harmonic" else 1
                    cells[word, words[other]] += Fraction(1, distance)
    return {cell: float(weight) for cell, weight in cells.items()}


TOPICS = ["007", "NA", "<b>x"]


def labelled_rows(count, seed=0, labels=TOPICS):
    """Sorted by label. A few of a text's words belong to its class, and the others to all."""
    generator = np.random.default_rng(seed)
    return [
        {
            "text": " ".join(
                generator.permutation(
                    [f"class{number}word{n}" for n in generator.integers(6, size=4)]
                    + [f"common{n}" for n in generator.integers(40, size=generator.integers(12))]
                )
            ),
            "label": label,
        }
        for number, label in enumerate(labels)
        for _ in range(count // len(labels))
    ]


def write_rows(path, rows):
    return write_lines(path, map(json.dumps, rows))


def shop_sessions(count, seed=0, items=200, prefix="Item "):
    """Sessions of 2 to 12 items. Most steps lead to one of the next three numbers."""
    generator, sessions = random.Random(seed), []
    for _ in range(count):
        numbers = [generator.randrange(items)]
        for _ in range(generator.randint(1, 11)):
            step = generator.choice([1, 1, 2, 3, generator.randrange(items)])
            numbers.append((numbers[-1] + step) % items)
        sessions.append([f"{prefix}{number}" for number in numbers])
    return sessions


def write_sessions(path, sessions):
    return write_rows(path, ({"text": items} for items in sessions))
