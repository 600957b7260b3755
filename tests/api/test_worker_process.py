"""The process that trains: what it keeps from one run to the next, and when it is replaced."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import psutil
import pytest

from sparknlp_embed import Settings, Vectors, train
from sparknlp_embed.errors import EmbedError
from sparknlp_embed.runtime import standby
from tests.corpora import clustered_lines, write_lines
from tests.processes import survivors


@pytest.fixture
def trained(spark, tmp_path):
    """Train a new store, and give its vectors and the worker that is left waiting, if any."""
    numbers = count()

    def once(words=30, **training):
        store = tmp_path / f"store-{next(numbers)}"
        corpus = write_lines(store.with_suffix(".txt"), clustered_lines(500, words=words))
        train(store, corpus, Settings(training={"epochs": 2, "sample": 0} | training), spark=spark)
        return Vectors.load(store).matrix, waiting_worker()

    return once


def waiting_worker():
    children = psutil.Process().children()
    alive = [child for child in children if child.status() != psutil.STATUS_ZOMBIE]
    workers = [child for child in alive if "sparknlp_embed.runtime.process" in child.cmdline()]
    assert len(workers) <= 1
    return workers[0] if workers else None


def test_a_kept_worker_gives_the_same_vectors_and_a_failure_ends_it(trained, monkeypatch, tmp_path):
    first, worker = trained()
    trained(method="cbow")
    monkeypatch.syspath_prepend(tmp_path / "userFiles-1")  # as a new Spark context does
    again, same_worker = trained()
    assert worker and worker == same_worker and np.array_equal(first, again)
    with pytest.raises(EmbedError, match="diverged"):
        trained(learning_rate=1e30)
    assert not waiting_worker()


def test_a_worker_that_ended_with_its_thread_costs_no_retry(trained, monkeypatch):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(trained).result()
    monkeypatch.setattr(standby, "_KEPT_SECONDS", 0.1)
    _, worker = trained(retries=0)
    assert not (worker and survivors([worker]))


def test_compiled_steps_serve_a_grown_vocabulary_and_damage_heals(trained, tmp_path, monkeypatch):
    cache = tmp_path / "a cache"
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))  # which a worker kept before would not see
    first, worker = trained()
    worker.kill()
    assert not survivors([worker])
    _, worker = trained(words=31)
    (step,) = cache.glob("sparknlp-embed/xla-*/*")
    step.write_bytes(step.read_bytes()[:1000])
    worker.kill()
    assert not survivors([worker])
    assert np.array_equal(trained()[0], first) and step.stat().st_size > 1000


def test_a_small_corpus_gets_fewer_workers_and_says_so(trained, caplog):
    trained(workers=2)
    assert "12,500 tokens, which is too few for 2 workers, so training uses 1" in caplog.text
