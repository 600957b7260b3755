"""YARN's cluster mode, with the input and the store on HDFS, and a packed environment."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

import sparknlp_embed as embed
from sparknlp_embed.store.layout import read_tokenizer
from sparknlp_embed.store.location import Location
from tests.corpora import phrase_lines, write_lines
from tests.processes import ROOT, WITHOUT_CHECKOUT, is_alive, run
from tests.servers.hadoop import hadoop_cluster

pytestmark = pytest.mark.cluster

SETTINGS = ["training.workers=2", "training.dimensions=12", "training.sample=0"]
SETTINGS += ["training.epochs=60", "training.checkpoint_seconds=0"]
SETTINGS += ["text.stop_words=true", "nightly.settle_seconds=0", "training.merge_tokens=65536"]
OPTIONS = [word for setting in SETTINGS for word in ("--set", setting)]


def counts_of(store):
    return embed.Vectors.load(store).statistics.vocabulary.to_pylist()


def workers_of(folder, node):
    """A NodeManager, what it has started, and the training workers among that."""
    manager = psutil.Process(int((folder / f"nodemanager-{node}.pid").read_text()))
    started = [process for process in manager.children(recursive=True) if is_alive(process)]
    return manager, started, [p for p in started if "sparknlp_embed.runtime.process" in cmdline(p)]


def output_of_the_driver(folder):
    return "".join(file.read_text() for file in folder.glob("node*/logs/*/*1/stdout"))


def cmdline(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


def test_two_nights_on_yarn_outlast_a_node_and_give_the_counts_of_a_local_run(tmp_path, spark):
    archive, folder, text = tmp_path / "environment.tar", tmp_path / "cluster", tmp_path / "text"
    run(sys.executable, ROOT / "deploy" / "pack_environment.py", archive)
    write_lines(text / "day=1" / "a.txt", [f"the {line}" for line in phrase_lines(800)])
    with hadoop_cluster(folder, "--environment", archive) as (host, port):
        archive.unlink()
        store = f"hdfs://{host}:{port}/store"
        run(folder / "hdfs", "-put", text, "/text")
        night = [*WITHOUT_CHECKOUT, folder / "submit", "--num-executors", 2]
        night += [ROOT / "jobs" / "nightly_retrain.py", "--input", "hdfs:///text"]
        night += ["--output", "hdfs:///store", *OPTIONS]
        log = tmp_path / "log"
        with log.open("w") as file, subprocess.Popen(map(str, night), stderr=file) as first:
            lost_workers = kill_a_node_during_training(folder, first, log, Location(store))
        assert first.returncode == 0, log.read_text()[-3000:]
        assert ("Trying again" in output_of_the_driver(folder)) == (lost_workers > 0)
        assert embed.info(store)["version"] == 1

        write_lines(text / "day=2" / "b.txt", phrase_lines(100, seed=2))
        run(folder / "hdfs", "-put", text / "day=2", "/text")
        script = [ROOT / "deploy" / "yarn_nightly.sh", "hdfs:///environment.tar"]
        script += ["hdfs:///text", "hdfs:///store", *OPTIONS]
        shell = ["bash", "-c", f'. {folder}/variables && EXECUTORS=2 CORES=1 "$@"', "-"]
        assert "published" in run(*WITHOUT_CHECKOUT, *shell, *script).stdout
        assert embed.versions(store)[-1]["warm_start"] == 1

        local, words = tmp_path / "local", embed.Settings(text={"stop_words": True})
        embed.prepare(local, text / "day=1", words, spark=spark)
        tables = embed.prepare(local, text / "day=2", spark=spark)["tables"]
        (vocabulary,) = Location(tables["vocabulary"]).children()
        assert counts_of(store) == vocabulary.read_table().to_pylist()
        assert len(read_tokenizer(Location(store) / "versions/000002").stop_list) == 181


def kill_a_node_during_training(folder, night, log, store):
    """The one without the driver, with all that runs on it, as a power cut would.

    Returns its workers. YARN gives each node one in turn, so there is nearly always one.
    """
    while not any(path.endswith("checkpoint.json") for path in (store / "checkpoints").walk()):
        assert night.poll() is None, (output_of_the_driver(folder) or log.read_text())[-3000:]
        time.sleep(0.2)
    for node in 1, 2:
        manager, started, workers = workers_of(folder, node)
        if not any("ApplicationMaster" in " ".join(cmdline(process)) for process in started):
            assert all(os.fspath(folder) in process.exe() for process in workers)
            for process in manager, *started:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            return len(workers)
    raise AssertionError("the driver runs on both nodes")
