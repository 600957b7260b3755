"""What the gate makes of bad and of good days, with default settings, in one Spark application.

python benchmarks/bad_days.py BASE.txt[.gz] LATER.txt[.gz] FOREIGN.txt[.gz] --good FILE...
"""

import argparse
import logging
import os
import random
import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from unittest import mock

from days import BAD, SPAM, TEMPLATE, UNSEEN, Material, good_days, interleaved, read_lines
from local_spark import start_spark
from scores import print_row

import sparknlp_embed as embed
from sparknlp_embed.config.corpus import InputSettings
from sparknlp_embed.corpus.listing import list_files
from sparknlp_embed.corpus.readers.files import read_blocks
from sparknlp_embed.errors import HeldBackError, InputError

DAY = 500  # paragraphs
COMMON = 100  # occurrences in the base


class PassedError(Exception):
    """The day's text is about to be counted, so nothing was set aside."""


class Nights:
    """A store after its first night. Each trial starts from there."""

    def __init__(self, folder: Path, base: list[str]):
        self.folder, self.spark, self.base = folder, start_spark("1g"), base
        self.text, self.store = folder / "live" / "text", folder / "live" / "store"
        for day in range(4):
            self.write(f"day-{day}.txt", base[day * len(base) // 4 : (day + 1) * len(base) // 4])
        settings = embed.Settings(nightly={"settle_seconds": 0})
        embed.nightly(self.store, self.text, settings, spark=self.spark)
        (folder / "live").rename(folder / "first")

    def write(self, name: str, lines: list[str]) -> None:
        self.text.mkdir(parents=True, exist_ok=True)
        (self.text / name).unlink(missing_ok=True)  # it is a link to the first night's
        text = "".join(f"{line}\n" for line in lines)
        (self.text / name).write_text(text, encoding="utf-8", errors="surrogateescape")

    def reset(self, files: dict[str, list[str]]) -> None:
        shutil.rmtree(self.folder / "live", ignore_errors=True)
        shutil.copytree(self.folder / "first", self.folder / "live", copy_function=os.link)
        for name, lines in files.items():
            self.write(name, lines)

    def sets_aside(self, files: dict[str, list[str]]) -> str | None:
        """The reason for which a night sets a file aside. It ends before counting and training."""
        self.reset(files)
        no_worker = embed.Settings(training={"timeout": 1})
        counting = mock.patch(
            "sparknlp_embed.corpus.update.count_vocabulary", side_effect=PassedError
        )
        with counting, suppress(PassedError, HeldBackError, InputError):
            embed.nightly(self.store, settings=no_worker, spark=self.spark)
        return next(iter(embed.status(self.store)["set_aside"].values()), None)

    def neighbours(self, files: dict[str, list[str]], words: list[str]) -> list[set[str]] | None:
        """Those of each word after a whole night; None if its version is held back."""
        self.reset(files)
        try:
            embed.nightly(self.store, spark=self.spark)
        except HeldBackError:
            return None
        return [{w for w, _ in near} for near in embed.Vectors.load(self.store).most_similar(words)]


def read_texts(file: Path) -> list[str]:
    """The documents of a file in any format, each on one line."""
    (found,) = list_files({str(file.absolute()): InputSettings()})
    texts = (text for block in read_blocks(found) for text in block.documents["text"].to_pylist())
    return [" ".join(text.split()) for text in texts]


def bad_days(nights: Nights, material: Material, kinds: dict, sizes: list[int]) -> None:
    good, stored = material.paragraphs[:DAY], nights.base[: len(nights.base) // 4]
    counts = Counter(" ".join(nights.base).lower().split())
    words = sorted({w for w in f"{SPAM} {TEMPLATE}".lower().split() if counts[w] >= COMMON})
    words = words or [counts.most_common(1)[0][0]]  # for a base that is not English
    usual = nights.neighbours({"good.txt": good}, words)

    def kept(files: dict[str, list[str]]) -> str:
        if (found := nights.neighbours(files, words)) is None:
            return "held back"
        shared = [len(before & after) for before, after in zip(usual, found, strict=True)]
        return f"{min(shared)} ({sum(shared) / len(shared):.1f})"

    print(f"Of the 10 neighbours of {', '.join(words)}: the fewest that one keeps (and the mean)\n")
    longer = {
        f"{n:,} lines": kept({"good.txt": material.paragraphs[: DAY + n // 10]}) for n in sizes
    }
    print_row({"Day": "Ordinary paragraphs, a tenth as many"} | longer, header=True)
    for kind, (make, place) in kinds.items():
        row = {"Day": kind}
        for size in sizes:
            lines = make(material, size)
            files = {
                "file": {"bad.txt": lines},
                "mixed": {"good.txt": interleaved(good, lines, material.random)},
                "appended": {"day-0.txt": stored + lines},
                "replace": {"day-0.txt": lines},
            }[place]
            is_set_aside = nights.sets_aside(files)
            row[f"{size:,} lines"] = (
                "set aside" if is_set_aside else kept({"good.txt": good} | files)
            )
        print_row(row, header=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base", type=Path)
    parser.add_argument("later", type=Path, help="more text of the base's kind")
    parser.add_argument("foreign", type=Path, help="text in another language")
    parser.add_argument("--paragraphs", type=int, help="only this many of the base")
    parser.add_argument("--good", type=Path, nargs="*", default=[], help="other good text")
    parser.add_argument("--days", type=int, default=40, help="of each good kind")
    parser.add_argument("--sizes", type=int, nargs="*", default=[50, 500, 5000])
    parser.add_argument("--kinds", nargs="*", help="only the bad kinds that start so")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    later = read_lines(options.later)
    kinds = {
        kind: how
        for kind, how in (BAD | UNSEEN).items()
        if options.kinds is None or kind.startswith(tuple(options.kinds))
    }
    sources = {
        "Later paragraphs": later,
        "Titles alone": [line for line in later if 0 < len(line.split()) < 7] or later,
        "One topic": [line for line in later if " species " in line] or later,
    } | {file.name: read_texts(file) for file in options.good}
    with tempfile.TemporaryDirectory() as folder:
        nights = Nights(Path(folder), read_lines(options.base)[: options.paragraphs])
        if kinds:
            material = Material(later, read_lines(options.foreign), random.Random(0))
            bad_days(nights, material, kinds, options.sizes)
        days = list(good_days(sources, options.days))
        reasons = [(name, nights.sets_aside({"day.txt": lines})) for name, lines in days]
    print(
        f"\n{sum(bool(reason) for _, reason in reasons)} of {len(days)} good days were set aside."
    )
    for name, reason in reasons:
        if reason:
            print(f"{name}: {reason}")


if __name__ == "__main__":
    main()
