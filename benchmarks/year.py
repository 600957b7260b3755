"""A year of nights with a moving window, and every kind of trouble, beside a run from scratch.

PYTHONPATH=. python benchmarks/year.py CORPUS... --foreign TEXT --sets EVALUATION_FILE...

On a folder it needs root, to mount the disk that it fills. With --s3 the store is on the tests'
SeaweedFS, and two Horovod workers train. The exit status is 1 if anything was wrong.
"""

import argparse
import logging
import math
import os
import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import mean

from days import BAD, UNSEEN, Material, read_lines
from fault_injection import filled, served, small_disk
from local_spark import start_spark
from scores import print_row, score, score_cells
from year_consumer import Consumer
from year_figures import counts, print_growth, size_of
from year_inbox import Inbox, write_lines
from year_nights import THROUGH_HOROVOD, Nights

import sparknlp_embed as embed
from tests.servers.clouds import ROOTS, SERVERS, client_variables
from tests.servers.proxy import reserve_port

YEAR, MONTH = 365, 30
MOST_SCORE_LOSS, MOST_GROWTH = 0.02, 1.2
QUIET_START = 5  # nights without trouble
FAILING_SHARE = 0.03  # of a bad night's requests to S3

Night = Callable[[list[str]], None]


@contextmanager
def on_a_folder(folder: Path, generator: random.Random) -> Iterator[tuple[str, Callable]]:
    """A place for stores, and a fault that leaves it 1 kB to 30 MB of room."""
    with small_disk(folder / "disk", gigabytes=3) as disk:
        yield str(disk), lambda: filled(disk, int(10 ** generator.uniform(3, 7.5)))


@contextmanager
def on_s3(folder: Path, _: random.Random) -> Iterator[tuple[str, Callable]]:
    """A place for stores, and a fault that refuses some requests and loses some replies."""
    reserved = {scheme: reserve_port() for scheme in SERVERS}
    os.environ |= client_variables(reserved)
    server, program = SERVERS["s3"]
    with server(Path(sys.prefix) / program, folder, reserved["s3"]) as faults:

        @contextmanager
        def failing() -> Iterator[None]:
            faults.share = FAILING_SHARE
            yield
            faults.clear()

        yield ROOTS["s3"], failing


def schedule(nights: Nights, count: int, fault: Callable, generator: random.Random) -> list[Night]:
    """What each night brings. Fewer nights than a year's get their share of each kind.

    An erasure trains from scratch and deletes the old versions. That would flatter the last month's
    space and score, so erasures come in the second quarter, after the first month that is measured.
    """

    def share(times: int) -> int:
        return math.ceil(times * count / YEAR)

    kinds = generator.sample([*BAD | UNSEEN], len(BAD | UNSEEN))
    trouble = [partial(nights.bad_day, kind=k) for k in islice(cycle(kinds), share(2 * len(kinds)))]
    trouble += [nights.killed] * share(15) + [partial(nights.failing, fault=fault)] * share(8)
    trouble += [nights.rolled_back, nights.synced_again] * share(8)
    trouble += [nights.half_synced, nights.empty] * share(4)
    erasures = {
        int(count * (0.27 + 0.07 * n)): partial(nights.erasure, by_id=n % 2, is_killed=n < 2)
        for n in range(share(4))
    }
    free = [night for night in range(QUIET_START, count - 1) if night not in erasures]
    planned = dict(zip(generator.sample(free, len(trouble)), trouble, strict=True)) | erasures
    return [planned.get(night, nights.ordinary) for night in range(count)]


def from_scratch(inbox: Inbox, folder: Path, train: Callable) -> str:
    """A new store of the text that the year's should hold."""
    (folder / "text").mkdir(parents=True)
    for file, day in inbox.expected.items():
        write_lines(folder / "text" / file.name, day.lines)
    train(folder / "store", folder / "text")
    return str(folder / "store")


def young_store(nights: Nights, days: list[list[str]]) -> Iterator[None]:
    """Fill another store's window at once, and then run one of its nights at each step.

    A shared machine's speed drifts more within an hour than a night may grow in a year. So the
    last month is also timed in turn with the first, which this store runs again.
    """
    window = nights.inbox.window
    for lines in days[: window - 1]:
        nights.inbox.night += 1
        nights.inbox.deliver("day", lines)
    nights.run(nights.ordinary, days[window - 1])
    for lines in days[window:]:
        yield nights.run(nights.ordinary, lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--foreign", type=Path, required=True, help="text in another language")
    parser.add_argument(
        "--sets", type=Path, nargs="+", required=True, help="the first of similarity"
    )
    parser.add_argument("--nights", type=int, default=YEAR)
    parser.add_argument("--window", type=int, default=60, help="in days")
    parser.add_argument("--day", type=int, help="its lines; by default a 365th of the corpora")
    parser.add_argument("--s3", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    generator = random.Random(options.seed)
    lines = [line for corpus in options.corpora for line in read_lines(corpus) if line.strip()]
    day = options.day or len(lines) // YEAR
    days = [lines[night * day : (night + 1) * day] for night in range(options.nights)]
    month = min(MONTH, (options.nights - options.window) // 2)
    first_month = range(options.window + 1, options.window + month + 1)
    last_month = range(options.nights - month + 1, options.nights + 1)
    material = Material(lines, read_lines(options.foreign), generator)
    # Without an interval, so small a night would get only one worker.
    training = {"workers": 2, "merge_tokens": 16_384} if options.s3 else {}
    with (
        tempfile.TemporaryDirectory() as name,
        (on_s3 if options.s3 else on_a_folder)(folder := Path(name), generator) as (root, fault),
        start_spark("1g") as spark,
    ):

        def start(name: str) -> Nights:
            inbox = Inbox(folder / f"{name}-inbox", options.nights, options.window)
            consumer = Consumer(f"{root}/{name}", options.sets[0])
            return Nights(f"{root}/{name}", inbox, consumer, material, spark, training)

        nights, young, megabytes = start("year"), start("young"), {}
        store, inbox, consumer = nights.store, nights.inbox, nights.consumer
        young_nights = young_store(young, days)
        for number, night in enumerate(schedule(nights, options.nights, fault, generator), 1):
            if number in last_month:
                next(young_nights)
            nights.run(night, days[number - 1])
            megabytes[number] = size_of(store) / 1e6
            kind, seconds = getattr(night, "func", night).__name__, nights.seconds.get(number, 0)
            print(f"{number}: {kind}, {seconds:.1f} s, {megabytes[number]:.0f} MB", file=sys.stderr)

        scratch = from_scratch(inbox, folder / "scratch", partial(embed.train, spark=spark))
        means = []
        for own, label in (store, "Night by night"), (scratch, "From scratch"):
            scores = score(*served(own)[1:], options.sets)
            print_row({"Vectors": label} | score_cells(scores), header=own == store)
            means.append(mean(scores.values()))
        ours, theirs = counts(store), counts(scratch)
        problems = (
            nights.problems + young.problems + consumer.complaints + embed.verify(store)["damaged"]
        )
        problems += [] if ours == theirs else ["the counts differ from those of a run from scratch"]

    ratios = print_growth(nights.seconds, young.seconds, megabytes, first_month, last_month)
    if not means[0] >= means[1] - MOST_SCORE_LOSS:
        problems.append(f"the mean score is {means[1] - means[0]:.3f} below a full retrain's")
    if month == MONTH:  # a few nights tell nothing of growth
        problems += [f"{name}: {r:.2f} times" for name, r in ratios.items() if r > MOST_GROWTH]
    if options.s3 and nights.tally[THROUGH_HOROVOD] < len(nights.seconds):
        problems.append("some nights were not trained through Horovod")
    print("", *(f"{what}: {times}" for what, times in sorted(nights.tally.items())), sep="\n")
    print(f"Versions served: {consumer.versions}")
    print(f"The worst fall in {options.sets[0].stem}: {consumer.worst_drop:.3f}")
    print(f"The worst rise in the cosine between the spam's words: {consumer.worst_spam_rise:.3f}")
    print(f"Compared: {len(theirs[0]):,} counts by file and word, and {len(theirs[1]):,} words")
    print(f"Problems: {len(problems)}", *problems, sep="\n")
    sys.exit(bool(problems))


if __name__ == "__main__":
    main()
