import json
import shutil
from functools import cache

import pytest

from sparknlp_embed import Settings, nightly, prepare, versions
from tests.corpora import phrase_lines, shuffled_lines, write_lines


class Nights:
    """An input folder and its store."""

    def __init__(self, folder, spark):
        self.text, self.store, self._spark = folder / "text", folder / "store", spark

    def add(self, name, lines=None):
        return write_lines(self.text / name, lines or phrase_lines(200, seed=name))

    def add_garbage(self, name="garbage.txt"):
        return self.add(name, shuffled_lines(2000, seed=name))

    def run(self, *, full=False, dry_run=False, **sections):
        settings = Settings(**sections)
        return nightly(self.store, (), settings, full=full, dry_run=dry_run, spark=self._spark)

    def prepare(self, **reading):
        return prepare(self.store, settings=Settings(input=reading), spark=self._spark)

    @property
    def summary(self):
        return json.loads((self.store / "last_run.json").read_text())

    @property
    def states(self):
        return {row["version"]: row["state"] for row in versions(self.store)}


def _started(folder, spark, **training):
    nights = Nights(folder, spark)
    nights.add("base.txt", phrase_lines(2000))
    settings = Settings(training={"dimensions": 24} | training, nightly={"settle_seconds": 0})
    nightly(nights.store, nights.text, settings, spark=spark)
    return nights


@pytest.fixture(scope="session")
def after_a_night(spark, tmp_path_factory):
    """Gives a fresh copy of a store. SVD, since it starts in a fraction of TensorFlow's time."""

    @cache
    def saved(subwords):
        folder = tmp_path_factory.mktemp("nights")
        _started(folder / "live", spark, method="svd", subwords=subwords)
        return shutil.copytree(folder / "live", folder / "saved")

    def copy(subwords):
        shutil.rmtree(live := saved(subwords).with_name("live"))
        return Nights(shutil.copytree(saved(subwords), live), spark)

    return copy


@pytest.fixture
def nights(after_a_night):
    """Without subwords, for which each night would start Numba. test_subwords.py has them."""
    return after_a_night(subwords=False)


@pytest.fixture
def start_nights(spark, tmp_path):
    return lambda **training: _started(tmp_path, spark, **training)
