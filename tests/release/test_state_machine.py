"""Random histories of a store, with real Spark, files and gate. Only training is stood in for."""

import json
import os
import random
import shutil
from collections import Counter
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

import sparknlp_embed as embed
from sparknlp_embed import Settings
from sparknlp_embed.errors import HeldBackError, InputError
from sparknlp_embed.release import vectors as release
from sparknlp_embed.runtime.status import Status
from sparknlp_embed.store.checksums import checksum_of
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.versions import write_model
from sparknlp_embed.training.driver import Trained, plan_training
from tests.corpora import phrase_lines, shuffled_lines, write_lines
from tests.faults import KilledError, killed_at

STEPS = int(os.environ.get("STEPS", 2000))
TOPICS = {"topics": 6, "words": 3}
NAMES = st.sampled_from(["a.txt", "b.txt", "c.txt", "d.txt"])
# The write before which the command is killed. A night has about 40, and a rollback 3.
KILL = st.none() | st.none() | st.integers(0, 45)
EARLY_KILL = st.none() | st.none() | st.integers(0, 6)
CHOICE = st.integers(0, 9)


class Training:
    """Gives each word its topic's direction; or while it `goes_wrong`, random ones."""

    goes_wrong = False

    def __call__(self, run, corpus, cells, resources, current, warm_from, meanwhile):
        plan = plan_training(run.store, corpus, cells, run.settings.training, resources)
        vocabulary = plan.vocabulary.read_table()
        vectors = np.random.default_rng(0).normal(size=(len(vocabulary), plan.dimensions))
        for row, word in enumerate(vocabulary["token"].to_pylist()):
            if word.startswith("t") and not self.goes_wrong:
                vectors[row] = vectors[row] / 50 + np.eye(plan.dimensions)[int(word[1])]
        write_model(run.staging / "model", vocabulary, vectors.astype(np.float32), [])
        return Trained(run.staging / "model", plan, Status("here"), run.staging / "none", None)


class StoreMachine(RuleBasedStateMachine):
    """Each text has a word of its own, its mark, which shows in what the text is counted."""

    def __init__(self, folder, spark, training, counts):
        super().__init__()
        shutil.rmtree(folder / "live", ignore_errors=True)
        shutil.copytree(folder / "start", folder / "live")
        self.text, self.store = folder / "live" / "text", folder / "live" / "store"
        self.spark, self.training, self.counts = spark, training, counts
        counts["steps"] -= 1  # the invariants are also checked before the first step
        self.marks = {}  # of each file
        self.texts = {}  # each mark, by its file's checksum
        self.words = {}  # by id
        self.chosen = set()  # the versions that a person has asked for
        self.suspect = set()  # the marks of good files that there was reason to quarantine
        self.is_overruled = False  # a person has published what the gate would not
        self.is_settled = True  # nothing has changed since a run that ended well

    @rule(name=NAMES, kind=st.sampled_from(["good", "good", "bad"]))
    def add_or_change(self, name, kind):
        mark = f"{kind}{len(self.texts)}"
        make, lines = (phrase_lines, 10) if kind == "good" else (shuffled_lines, 400)
        file = write_lines(self.text / name, [*make(lines, seed=mark, **TOPICS), f"{mark} " * 5])
        self.marks[name] = self.texts[checksum_of(Location(str(file)))] = mark
        self.is_settled = False

    @rule(name=NAMES)
    def delete(self, name):
        if self.marks.pop(name, None):
            (self.text / name).unlink()
            self.is_settled = False

    @rule()
    def touch_all(self):
        for file in self.text.iterdir():
            file.write_bytes(file.read_bytes())

    @rule(kill=KILL, kept=st.sampled_from([1, 2, 7]))
    def night(self, kill, kept):
        self._train(partial(embed.nightly, settings=Settings(retention={"versions": kept})), kill)

    @rule(kill=KILL)
    def train(self, kill):
        self._train(embed.train, kill, is_night=False)

    @rule(kill=KILL)
    def night_whose_training_goes_wrong(self, kill):
        self.suspect |= set(self.marks.values()) - self._served_words()
        self.training.goes_wrong = True
        try:
            self._train(embed.nightly, kill)
        finally:
            self.training.goes_wrong = False

    @rule(kill=KILL, window=st.integers(2, 3), days=st.none() | st.none() | st.just(1e-9))
    def candidate(self, kill, window, days):
        before = self._read("corpus.json"), self._read("store.json")
        given = Settings(training={"window": window}, input={"window_days": days})
        with self._command("candidate", kill):
            embed.train(self.store, settings=given, name="trial", spark=self.spark)
        # A run first finishes what a killed one left, which never changes these two.
        assert (self._read("corpus.json"), self._read("store.json")) == before

    @rule(kill=KILL, name=st.sampled_from([None, "outside"]))
    def import_an_export(self, kill, name):
        embed.export(self.store, file := self.store.parent / "vectors.txt")
        self.is_settled = False
        with self._command("import", kill):
            embed.import_vectors(self.store, file, name=name)

    @rule(kill=EARLY_KILL, choice=st.none() | CHOICE)
    def rollback(self, kill, choice):
        self._choose("rollback", kill, None if choice is None else self._version(choice))

    @rule(kill=EARLY_KILL, choice=CHOICE)
    def publish(self, kill, choice):
        version = self._version(choice)
        self.chosen.add(version)
        words = embed.Vectors.load(f"{self.store}@{version}").words
        (failed,) = (
            row["failed"] for row in embed.versions(self.store) if row["version"] == version
        )
        self.is_overruled |= bool(failed) or any(word.startswith("bad") for word in words)
        self._choose("publish", kill, version)

    @rule(kill=EARLY_KILL, name=NAMES)
    def accept_a_good_file(self, kill, name):
        if self.marks.get(name, "") in {m for m in self._quarantined() if m.startswith("good")}:
            self.is_settled = False
            with self._command("accept", kill):
                embed.accept(self.store, self.text / name)

    @rule(kill=EARLY_KILL, choice=CHOICE, pinned=st.booleans())
    def pin(self, kill, choice, pinned):
        with self._command("pin", kill):
            embed.pin(self.store, self._version(choice), pinned)

    @invariant()
    def the_pointer_names_a_whole_version_that_passed_or_was_chosen(self):
        self.counts["steps"] += 1
        pointer = self._read("current.json")
        manifest, matrix = self._read(pointer["manifest"]), self.store / pointer["files"]["matrix"]
        vectors = pq.read_table(self.store / pointer["tables"]["vectors"])["vector"].to_pylist()
        assert np.array_equal(np.load(matrix), np.float32(vectors))
        passed = all(check["passed"] is not False for check in manifest["checks"])
        assert passed or pointer["version"] in self.chosen
        assert embed.verify(self.store)["damaged"] == []

    @invariant()
    def no_id_has_changed_its_word(self):
        for pointer in "current.json", "corpus.json":
            for number, word in self._vocabulary(pointer).items():
                assert self.words.setdefault(number, word) == word
        assert len(set(self.words.values())) == len(self.words)

    @invariant()
    def no_garbage_is_served_unless_a_person_overruled_the_gate(self):
        assert self.is_overruled or not any(w.startswith("bad") for w in self._served_words())

    @invariant()
    def the_current_version_has_no_quarantined_text(self):
        history = self._read("history.json")["models"]["vectors"]
        if not history["versions"][str(history["current"])]["imported"]:
            words = embed.Vectors.load(f"{self.store}@{history['current']}").words
            assert self._quarantined().isdisjoint(words)

    @invariant()
    def no_good_file_is_in_quarantine_without_reason(self):
        good = {mark for mark in self._quarantined() if mark.startswith("good")}
        assert self.is_overruled or good <= self.suspect
        assert "base" not in self._quarantined()
        assert "base" in self._vocabulary("corpus.json").values()

    def _train(self, command, kill, is_night=True):
        version, was_settled, self.is_settled = self._read("current.json"), self.is_settled, False
        last_good = self._counted_texts().items() & self._served_texts()
        with self._command("night", kill):
            try:
                command(self.store, spark=self.spark)
                self.is_settled = True
            except HeldBackError:
                self.counts["held back"] += 1
                if not is_night:  # it may have stopped before counting
                    return
            self._check_counts(last_good)
            assert not (was_settled and is_night) or self._read("current.json") == version

    def _check_counts(self, last_good):
        """Every file is counted, but for those in quarantine, of which only older text may be."""
        counted, out = self._counted_texts(), self._quarantined()
        assert {w for w in self._vocabulary("corpus.json").values() if w[0] != "t"} == {
            *counted.values()
        }
        assert out.isdisjoint(counted.values()) and counted.keys() <= {"base.txt", *self.marks}
        assert all(
            counted.get(name) == mark for name, mark in self.marks.items() if mark not in out
        )
        for name, mark in last_good:
            if str(self.text / name) in self._read("last_run.json")["set_aside"]:
                assert mark in out or counted[name] == mark

    def _counted_texts(self):
        files = self._read(self._read("corpus.json")["manifest"])["files"]
        return dict(self._marked({path: file["fingerprint"] for path, file in files.items()}))

    def _served_texts(self):
        manifest = self._read("current.json")["manifest"]
        return self._marked(self._read(manifest.replace("manifest", "inputs"))["files"])

    def _marked(self, fingerprints):
        pairs = fingerprints.items()
        return {(Path(path).name, self.texts.get(file["checksum"], "base")) for path, file in pairs}

    def _choose(self, command, kill, version):
        """Going back distrusts what came after that version, which may be any file so far."""
        self.is_settled = False
        self.suspect |= self._published_words()
        with self._command(command, kill):
            getattr(embed, command)(self.store, version)

    @contextmanager
    def _command(self, name, kill):
        try:
            with killed_at(kill):
                yield
            self.counts[name] += 1
        except KilledError:
            self.counts["killed"] += 1
        except InputError:
            assert name in ("candidate", "rollback")
            self.counts["refused"] += 1

    def _version(self, choice):
        versions = embed.versions(self.store)
        return versions[-1 - choice % len(versions)]["version"]

    def _read(self, path):
        return json.loads((self.store / path).read_text())

    def _vocabulary(self, pointer):
        table = pq.read_table(self.store / self._read(pointer)["tables"]["vocabulary"])
        return dict(zip(table["id"].to_pylist(), table["token"].to_pylist(), strict=True))

    def _served_words(self):
        return set(self._vocabulary("current.json").values())

    def _published_words(self):
        rows = (
            row for row in embed.versions(self.store) if row["state"] in ("published", "current")
        )
        return {w for row in rows for w in embed.Vectors.load(f"{self.store}@{row['version']}")}

    def _quarantined(self):
        entries = self._read("history.json")["models"]["vectors"]["quarantine"]
        return {self.texts.get(entry["fingerprint"]["checksum"], "base") for entry in entries}


@pytest.mark.cluster
def test_random_histories_keep_every_promise(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(release, "train_model", training := Training())
    lines = [*phrase_lines(400, **TOPICS), "base " * 5]
    write_lines(tmp_path / "live" / "text" / "base.txt", lines)
    # With so short a time-out, no worker is started ahead.
    given = Settings(training={"dimensions": 6, "timeout": 1}, nightly={"settle_seconds": 0})
    embed.nightly(tmp_path / "live" / "store", tmp_path / "live" / "text", given, spark=spark)
    shutil.copytree(tmp_path / "live", tmp_path / "start")

    counts, seeds = Counter(), random.Random(0)
    histories = settings(max_examples=4, stateful_step_count=60, phases=[Phase.generate])
    while counts["steps"] < STEPS:
        machine = seed(seeds.random())(lambda: StoreMachine(tmp_path, spark, training, counts))
        run_state_machine_as_test(machine, settings=histories)
    print(dict(counts))
    commands = "night", "held back", "candidate", "import", "rollback", "publish", "killed"
    assert min(counts[name] for name in commands) >= STEPS // 200
