"""Make stores whose words a later tokenizer may change. Run it as `make_store.py` is run."""

import os
import shutil
import sys
import tarfile
from pathlib import Path

import sparknlp_embed as embed
from sparknlp_embed import Settings
from tests.corpora import labelled_rows, phrase_lines, write_lines, write_rows

HOME = Path("/tmp/sparknlp-embed-released-words")


def main(archive):
    shutil.rmtree(HOME, ignore_errors=True)
    rows = labelled_rows(60)
    write_lines(HOME / "emoji.txt", [*phrase_lines(800), *["t1w1 😍 t1w2"] * 5])
    write_lines(HOME / "turkish.txt", ["ILIK su", "KIR evi"])
    write_lines(HOME / "german.txt", ["Die Straße", "Die Straße", "L’école, m² und 北京大学"])
    write_rows(HOME / "lists.jsonl", [{"text": ["Olive oil", "SKU-17"]}])
    write_rows(HOME / "code.jsonl", [*rows, rows[0] | {"text": "C++ class0word1"}])
    for file in HOME.iterdir():
        os.utime(file, (1_790_000_000,) * 2)

    training = {"dimensions": 12, "epochs": 12, "sample": 0}
    settings = Settings(training=training, nightly={"settle_seconds": 0})
    embed.train(HOME / "emoji", HOME / "emoji.txt", settings)
    for name, file, chosen in [
        ("turkish", "turkish.txt", {"text": {"language": "tr"}}),
        ("german", "german.txt", {"input": {"deduplicate": True}, "text": {"stop_words": "de"}}),
        ("lists", "lists.jsonl", {}),
    ]:
        embed.prepare(HOME / name, HOME / file, Settings(**chosen, vocabulary={"min_count": 1}))
    small = Settings(classifier={"characters": False, "ngrams": 1})
    embed.train_classifier(HOME / "code", HOME / "code.jsonl", small)
    with tarfile.open(archive, "w:xz") as packed:
        packed.add(HOME, ".")


if __name__ == "__main__":
    main(sys.argv[1])
