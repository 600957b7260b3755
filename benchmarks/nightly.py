"""Ten nights beside a full retrain: cost, quality, stability, exact tables, and the gate."""

import argparse
import random
import re
import shutil
import tempfile
from pathlib import Path
from statistics import mean, median

import numpy as np
from nights import NIGHTS, checksum, cut, run, write
from scores import print_row, score, score_cells, typos_of

from sparknlp_embed import Vectors

KNOWN = [
    "france",
    "guitar",
    "river",
    "doctor",
    "church",
    "computer",
    "horse",
    "january",
    "king",
    "beautiful",
]
USES = 30
PLANTED_NIGHT = 3


def work(summary: dict) -> float:
    """Every stage's time, which leaves out starting Spark and importing TensorFlow."""
    return sum(seconds for stage, seconds in summary["seconds"].items() if stage != "total")


def planted(base: list[str]) -> list[str]:
    """Sentences of the base, with a new word in the place of a known one."""
    generator, lines = random.Random(0), []
    for word in KNOWN:
        pattern = re.compile(rf"\b{word}\b", re.IGNORECASE)
        sentences = (s for line in base if pattern.search(line) for s in line.strip().split(". "))
        uses = generator.sample(list(filter(pattern.search, sentences)), USES)
        lines += [pattern.sub(f"new{word}", sentence) + "\n" for sentence in uses]
    return lines


def shuffled(lines: list[str], within_lines: bool) -> list[str]:
    generator, split = random.Random(0), [line.split() for line in lines]
    if within_lines:
        return [" ".join(generator.sample(words, len(words))) + "\n" for words in split]
    pool = [word for words in split for word in words]
    generator.shuffle(pool)
    return [" ".join(pool.pop() for _ in words) + "\n" for words in split]


def cosine(old: Vectors, new: Vectors) -> float:
    """The mean over the 10,000 commonest words, worked out apart from the product's own figure."""
    words = [word for word in new.words[:10_000] if word in old]
    first, second = (np.stack([vectors[word] for word in words]) for vectors in (old, new))
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return float(np.mean((first * second).sum(axis=1) / np.maximum(lengths, 1e-12)))


def unknown_cosine(old: Vectors, new: Vectors) -> float:
    """The mean over typos in common words."""
    typos = [typo for typo in typos_of(list(new.words)).values() if typo not in old]
    first, second = (vectors.embedding_matrix(typos)[0] for vectors in (old, new))
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return float(np.mean((first * second).sum(axis=1)[lengths > 0] / lengths[lengths > 0]))


def night_row(name: str, store: Path, summary: dict, before: int) -> dict:
    checks = {check["name"]: check["value"] for check in summary["checks"]}
    old, new = (Vectors.load(f"{store}@{n}") for n in (before, summary["new_version"]))
    return {
        "Run": name,
        "Outcome": summary["outcome"],
        "Work, s": f"{work(summary):.1f}",
        "Whole command, s": f"{summary['seconds']['total']:.1f}",
        "Cosine": f"{cosine(old, new):.3f}",
        "Unknown words": f"{unknown_cosine(old, new):.3f}",
        "Subwords, s": f"{summary['seconds']['subwords']:.2f}",
        "New text": f"{checks['new_text']:.2f}" if checks.get("new_text") else "",
        "Loss": f"{checks['loss']:.3f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, nargs="+", required=True)
    parser.add_argument("--sets", type=Path, nargs="+", required=True, help="evaluation files")
    parser.add_argument("--nights", type=int, choices=range(1, NIGHTS + 1), default=NIGHTS)
    options = parser.parse_args()
    base, nights = cut(options.corpora)
    nights, planted_night = nights[: options.nights], min(PLANTED_NIGHT, options.nights)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        text, store, half = folder / "text", folder / "store", folder / "half"
        write(text / "base.txt", base)
        write(folder / "half_text" / "base.txt", base[: len(base) // 2])
        unhurried = "--set", "nightly.settle_seconds=0"
        run("nightly", store, "--input", text, *unhurried)
        run("nightly", half, "--input", folder / "half_text", *unhurried)

        works, half_works, version = [], [], 1
        for number, lines in enumerate(nights, 1):
            lines = lines + planted(base) if number == planted_night else lines
            write(text / f"night-{number}.txt", lines)
            summary = run("nightly", store)
            print_row(night_row(f"Night {number}", store, summary, version), header=number == 1)
            version = summary["version"]
            works.append(work(summary))
            if number <= planted_night:
                write(folder / "half_text" / f"night-{number}.txt", lines)
                half_works.append(work(run("nightly", half)))
            if number == planted_night:
                vectors = Vectors.load(store)
                found = sum(word in dict(vectors.most_similar(f"new{word}")) for word in KNOWN)

        shutil.copytree(store, full := folder / "full")
        print_row(night_row("`--full`", full, retrained := run("nightly", full, "--full"), version))
        scratch = folder / "scratch"
        from_text = run("train", scratch, "--input", text)
        for own in store, scratch:
            run("features", own)
        tables = "counts", "vocabulary", "terms", "tfidf", "cooccurrence"
        sums = {table: (checksum(store, table), checksum(scratch, table)) for table in tables}
        scores = {}
        for name, own in ("Night by night", store), ("Full retrain", scratch):
            vectors = Vectors.load(own)
            scores[name] = score(list(vectors.words), np.array(vectors.matrix), options.sets)

        reasons = []
        for number, within in enumerate([False, True]):
            write(text / f"garbage-{number}.txt", shuffled(base, within))
            name = "Each line shuffled" if within else "All words shuffled"
            reasons += [
                f"{name}: {why}" for why in run("nightly", store, status=3)["set_aside"].values()
            ]
        run("nightly", store, status=3)
        write(text / "night-11.txt", base[: len(nights[0])])
        summary = run("nightly", store)
        print_row(night_row("The next good night", store, summary, version))

    for number, (name, own) in enumerate(scores.items()):
        print_row({"Vectors": name} | score_cells(own), header=not number)
    print("", *reasons, sep="\n")
    print(f"Still in quarantine: {summary['files']['quarantined']} files")
    print(f"A night: median {median(works):.1f} s, at most {max(works):.1f} s")
    print(f"Full retrain: {work(retrained):.1f} s; from raw text {work(from_text):.1f} s")
    first = mean(works[:planted_night])
    print(f"The first nights: {first:.1f} s; on half the base {mean(half_works):.1f} s")
    print(f"New words with their known word among the ten nearest: {found} of {len(KNOWN)}")
    for table, (ours, theirs) in sums.items():
        print(f"{table}: {ours[0]:,} rows, {'equal' if ours == theirs else 'DIFFERENT'}")


if __name__ == "__main__":
    main()
