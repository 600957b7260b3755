"""Make the stores that the tests of released formats open. Run it with the released code:

    git archive COMMIT sparknlp_embed | tar -x -C OLD
    PYTHONPATH=OLD:. python tests/released/make_store.py tests/released/version_1.tar.xz

The archive holds the input files, a store that was made in a folder, one that was made on S3, and
what the released code answered. A store names its inputs by their absolute paths, so everything is
made in `HOME`, where the tests unpack it again.
"""

import json
import os
import shutil
import sys
import tarfile
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import sparknlp_embed as embed
from sparknlp_embed import Settings
from sparknlp_embed.errors import HeldBackError
from sparknlp_embed.store.location import Location
from tests.corpora import labelled_rows, phrase_lines, shuffled_lines, write_lines, write_rows
from tests.servers.clouds import client_variables, seaweedfs
from tests.servers.proxy import reserve_port

HOME = Path("/tmp/sparknlp-embed-released")
S3_STORE = "s3://corpus/released"
TEXTS = ["class0word1 common3", "class2word0 class2word4", ""]


def answers(store):
    """What users can ask of a store without writing to it, as JSON."""
    summary, tfidf = embed.info(store), embed.Tfidf.load(store)
    versions = embed.versions(store)
    sources = [store, f"{store}@small", f"{store}@classifier:net"]
    sources += [f"{store}@{row['version']}" for row in versions]
    vectors = {source: embed.Vectors.load(source) for source in sources}
    classifiers = [store, f"{store}@1", f"{store}@net"]
    found = {
        "info": summary,
        "versions": versions,
        "classifier_versions": embed.classifier_versions(store),
        "diff": embed.diff(store),
        "neighbours": {name: v.most_similar(v.words[3], 3) for name, v in vectors.items()},
        "embedding": vectors[store].embed("t1w1 t2w2", "idf").tolist(),
        "documents": tfidf.most_similar("t1w1 t1w2 t3w4", top=3),
        "cells": float(embed.Cooccurrence.load(store).matrix().sum()),
        "sequences": embed.Encoder.load(store).sequences(["t1w1 unknown t2w2"]),
        "scores": {
            name: embed.Classifier.load(name).scores(TEXTS).tolist() for name in classifiers
        },
        "report": embed.report(store),
    }
    return json.loads(json.dumps(found))


def write_inputs():
    write_lines(HOME / "base" / "1.txt", phrase_lines(800))
    write_lines(HOME / "second" / "2.txt", phrase_lines(100, seed=2))
    write_lines(HOME / "undone" / "3.txt", [*phrase_lines(100, seed=3), "t1w1 undone " * 5])
    write_lines(HOME / "shuffled" / "4.txt", shuffled_lines(800, seed=9))
    write_rows(HOME / "labelled" / "rows.jsonl", labelled_rows(150))
    write_lines(HOME / "vectors.txt", ["t1w1 1 0", "imported 0 1", "t2w2 1 1", "t3w3 2 1"])
    for file in HOME.rglob("*.*"):  # whole seconds, which an archive keeps exactly
        os.utime(file, (1_790_000_000,) * 2)


def fill(store):
    """Version 2 is current. 3 is rolled back, 4 a candidate, 5 an import, and 6 held back."""
    settings = Settings(
        training={"dimensions": 12, "epochs": 12, "sample": 0},
        nightly={"settle_seconds": 0},
        sequences={"length": 4},
        cooccurrence={"window": 1},
    )
    embed.run(store, HOME / "base", settings)
    embed.nightly(store, HOME / "second")
    embed.pin(store, 1)
    embed.nightly(store, HOME / "undone")
    embed.rollback(store)
    embed.train(store, settings=Settings(training={"dimensions": 4, "epochs": 2}), name="small")
    embed.import_vectors(store, HOME / "vectors.txt", name="outside")
    embed.features(store)
    with suppress(HeldBackError):
        embed.nightly(store, HOME / "shuffled")
    rows = HOME / "labelled"
    embed.train_classifier(store, rows, Settings(classifier={"characters": False, "ngrams": 1}))
    embed.train_classifier(store, settings=Settings(classifier={"cost": 2}))
    neural = {"model": "pooled", "epochs": 6, "learning_rate": 0.02, "dimensions": 8}
    embed.train_classifier(store, rows, Settings(classifier=neural), name="net")
    return answers(store)


def main(archive):
    shutil.rmtree(HOME, ignore_errors=True)
    write_inputs()
    weed = Path(sys.prefix) / "seaweedfs" / "bin" / "weed"
    # The server comes first: tasks get its address from the environment that Java started with.
    reserved = {scheme: reserve_port() for scheme in ("s3", "gs", "abfss")}
    os.environ |= client_variables(reserved)
    with TemporaryDirectory() as folder, seaweedfs(weed, Path(folder), reserved["s3"]):
        found = {"folder": fill(str(HOME / "folder")), "s3": fill(S3_STORE)}
        for path in Location(S3_STORE).walk():
            with Location(str(HOME / "s3" / path)).create() as file:
                file.write((Location(S3_STORE) / path).read_bytes())
    (HOME / "answers.json").write_text(json.dumps(found, indent=1))
    with tarfile.open(archive, "w:xz") as packed:
        packed.add(HOME, ".")


if __name__ == "__main__":
    main(sys.argv[1])
