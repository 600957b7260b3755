"""One store's nights for `year.py`: an ordinary one, and each kind of trouble.

Nights run in one Spark application. One that is to fail runs as a command of its own.
"""

import random
import shutil
import subprocess
import time
import traceback
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from days import BAD, UNSEEN, Material, interleaved
from fault_injection import kill
from nights import command
from product import BIN
from pyspark.sql import SparkSession
from year_consumer import Consumer
from year_inbox import Inbox

import sparknlp_embed as embed
from sparknlp_embed.errors import HeldBackError, InputError
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location
from tests.traces import traces

BAD_SIZES = 50, 500, 5000  # lines
TICKETS = 6  # that name the person who is to be forgotten
THROUGH_HOROVOD = "Nights whose workers merged through Horovod"

# From a line of the log, the seconds within which a kill comes.
_MOMENTS = ("Preparing", 4), ("Prepared", 4), ("Epoch 1", 2)


class Nights:
    def __init__(
        self,
        store: str,
        inbox: Inbox,
        consumer: Consumer,
        material: Material,
        spark: SparkSession,
        training: dict[str, int],
    ):
        self.store, self.inbox, self.consumer, self._spark = store, inbox, consumer, spark
        self._material, self._training = material, training
        self._random: random.Random = material.random
        self.seconds: dict[int, float] = {}  # of each night's run that published
        self.tally: Counter[str] = Counter()
        self.problems: list[str] = []

    def run(self, night: Callable[[list[str]], None], lines: list[str]) -> None:
        """Run the next night. An error is reported, and the year goes on."""
        self.inbox.night += 1
        try:
            night(lines)
        except Exception:
            self._report(traceback.format_exc())

    def ordinary(self, lines: list[str]) -> None:
        self.inbox.deliver("day", lines)
        self._run()

    def bad_day(self, lines: list[str], kind: str) -> None:
        """Bad files stay in the folder. A stored file that was spoiled is restored afterwards."""
        inbox, (make, place) = self.inbox, (BAD | UNSEEN)[kind]
        bad = make(self._material, size := self._random.choice(BAD_SIZES))
        stored = [(file, day) for file, day in inbox.expected.items() if day.lines]
        spoiled, day = self._random.choice([pair for pair in stored if "day" in pair[0].name])
        file = inbox.deliver(
            "day", interleaved(lines, bad, self._random) if place == "mixed" else lines
        )
        if place == "file":
            file = inbox.deliver("bad", bad)
        elif place != "mixed":
            file, original = spoiled, spoiled.read_text(encoding="utf-8").splitlines()
            inbox.write(file, original + bad if place == "appended" else bad, inbox.night)
        if self._run(doubtful=file):
            self.tally["Bad days set aside"] += 1
        else:
            self.tally[f"Bad day taken in: {kind}, {size} lines"] += 1
            if kind in BAD and place != "mixed":
                self._report(f"a version was made from: {kind}")
        if file == spoiled:
            inbox.write(file, original, day.night)

    def killed(self, lines: list[str]) -> None:
        self.inbox.deliver("day", lines)
        line, longest = self._random.choice(_MOMENTS)
        self.tally["Nights killed"] += kill(self._command(), line, self._random.uniform(0, longest))
        self.consumer.look()
        self._run(outcomes={"published", "unchanged"})

    def failing(self, lines: list[str], fault: Callable[[], AbstractContextManager]) -> None:
        """A night whose storage fails."""
        self.inbox.deliver("day", lines)
        with fault():
            done = subprocess.run(self._command(), capture_output=True, text=True)
        self.tally[f"Nights with failing storage, status {done.returncode}"] += 1
        if done.returncode not in (0, 1) or "Traceback" in done.stderr:
            self._report(done.stderr)
        self.consumer.look()
        self._run(outcomes={"published", "unchanged"})

    def rolled_back(self, lines: list[str]) -> None:
        file = self.inbox.deliver("day", lines)
        self._run()
        embed.rollback(self.store)
        self.consumer.look()
        self.inbox.expect_without(file)
        self.tally["Rollbacks"] += 1

    def synced_again(self, lines: list[str]) -> None:
        self.inbox.sync_again()
        self.ordinary(lines)
        self.tally["Re-syncs of every file"] += 1

    def half_synced(self, lines: list[str]) -> None:
        """Three quarters of the files are missing for a night, which must be held back."""
        self.inbox.deliver("day", lines)
        files, away = [*self.inbox.expected], self.inbox.folder.with_name("away")
        away.mkdir()
        for file in self._random.sample(files[:-1], 3 * len(files) // 4):
            shutil.move(file, away)
        self._run(outcomes={"held_back"})
        for file in away.iterdir():
            shutil.move(file, self.inbox.folder)
        away.rmdir()
        self._run()
        self.tally["Syncs that lost most files"] += 1

    def empty(self, _: list[str]) -> None:
        self.inbox.deliver("day", [])
        self._run(outcomes={"unchanged"})
        self.tally["Empty days"] += 1

    def erasure(self, lines: list[str], by_id: bool, is_killed: bool) -> None:
        """A person's tickets come in and are learned. They stay in the input after `forget`."""
        name = "zlatkovic" + "".join(self._random.choices("bcdfg", k=5))
        tickets = [f"{line} Signed, {name.title()}." for line in lines[:TICKETS]]
        file = self.inbox.deliver("day", tickets + lines[TICKETS:])
        self._run()
        assert traces(self.store, name)
        ids = [f"--id={file}:{row + 1}" for row in range(TICKETS)]
        forget = [
            BIN / "sparknlp-embed",
            "forget",
            self.store,
            *(ids if by_id else ["--word", name]),
        ]
        if is_killed:
            self.tally["Erasures killed"] += kill(forget, "Erasing", self._random.uniform(0, 8))
        else:
            subprocess.run(forget, check=True, capture_output=True)
        self.consumer.look(is_retrained=True)
        self.inbox.expected[file].lines = lines[TICKETS:]
        self._run(outcomes={"unchanged"}, is_retrained=True)
        self.tally["Erasures"] += 1
        if found := traces(self.store, name):
            self._report(f"an erased name is in {found}")

    def _command(self) -> list[str]:
        return command(
            "nightly", self.store, "--set", f"input.window_days={self.inbox.window_days}"
        )

    def _run(
        self,
        outcomes: set[str] = frozenset({"published"}),
        doubtful: Path | None = None,
        is_retrained: bool = False,
    ) -> bool:
        """Run tonight's `nightly` and check it. Returns whether it set `doubtful` aside."""
        inbox, start = self.inbox, time.perf_counter()
        settings = embed.Settings(
            input={"window_days": inbox.window_days},
            nightly={"settle_seconds": 0},
            training=self._training,
        )
        with suppress(HeldBackError, InputError):
            embed.nightly(self.store, inbox.folder, settings, spark=self._spark)
        seconds, summary = time.perf_counter() - start, embed.status(self.store)
        if summary["outcome"] == "published":
            self.seconds[inbox.night] = seconds
            usage = Store(Location.parse(self.store)).version(summary["version"]).usage
            self.tally[THROUGH_HOROVOD] += bool(usage.get("merge_bytes"))
        self.consumer.look(is_retrained)

        aside = {Path(name) for name in summary["set_aside"]}
        for file in aside & inbox.expected.keys():
            if inbox.expected[file].night == inbox.night:
                inbox.expect_without(file)
                if file != doubtful:
                    self._report(f"a good file was set aside: {summary['set_aside'][str(file)]}")
        is_all_bad = doubtful in aside and summary["outcome"] == "held_back"
        if summary["outcome"] not in outcomes and not is_all_bad:
            self._report(f"the run ended as {summary['outcome']}: {summary['error']}")
        documents = sum(len(day.lines) for day in inbox.expected.values())
        if "held_back" not in outcomes and summary["documents"] != documents:
            self._report(f"the corpus has {summary['documents']:,} documents, not {documents:,}")
        return doubtful in aside

    def _report(self, problem: str) -> None:
        self.problems.append(f"night {self.inbox.night}: {problem}")
        print(self.problems[-1], flush=True)
