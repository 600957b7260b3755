"""What more workers do to quality, speed and traffic, on a store that `features` has made.

python benchmarks/workers.py EXPERIMENT STORE EVALUATION_FILE... [--workers N...]
"""

import argparse
import shutil
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import pyarrow as pa
import pyarrow.parquet as pq
from local_spark import start_spark
from product import CORES, Run, train
from scores import print_row, score, score_cells

from sparknlp_embed import Vectors
from sparknlp_embed.config.training import TrainingSettings
from sparknlp_embed.runtime.job_spec import Resources
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.parts import read_documents
from sparknlp_embed.training.driver import plan_training, with_publishing
from sparknlp_embed.training.methods import method_named
from sparknlp_embed.training.plan import Plan


def default_plan(options: argparse.Namespace, method: str, workers: int) -> Plan:
    store, _ = Store.open(options.store)
    settings = TrainingSettings(method=method)
    cells = store.features("cooccurrence") if method_named(settings.method).reads_cells else None
    resources = Resources(workers, max(1, CORES // workers))
    plan = plan_training(store, store.corpus(), cells, settings, resources)
    return with_publishing(plan, settings, store.corpus(), None)


def train_copy(options: argparse.Namespace, **training) -> tuple[Run, dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        store = shutil.copytree(options.store, Path(folder) / "store")
        run, vectors = train(store, **training), Vectors.load(store)
        return run, score_cells(
            score(vectors.words, vectors.matrix, options.sets)
        ) if options.sets else {}


def quality(options: argparse.Namespace) -> None:
    """Real Horovod workers, however few cores they share."""
    for method in options.methods:
        for workers in options.workers:
            interval = options.interval * default_plan(options, method, workers).merge_tokens
            run, scores = train_copy(options, method=method, workers=workers, merge_tokens=interval)
            usage = run.manifest["usage"]
            merges = usage.get("merge_merges", 0)
            cells = {
                "Method": method,
                "Workers": workers,
                "Interval": f"{interval:,}",
                **scores,
                "Training": f"{run.manifest['seconds']:.1f} s",
                "Memory": f"{usage['peak_bytes'] / 1e9:.1f} GB",
                "Merges": merges,
                "MB a merge": f"{usage['merge_bytes'] / merges / 1e6:.0f}" if merges else "",
                "Seconds a merge": f"{usage['merge_seconds'] / merges:.2f}" if merges else "",
            }
            print_row(cells, header=workers == options.workers[0])


def speed(options: argparse.Namespace) -> None:
    """One core against all, in turns: for one worker, and for a Horovod worker on each core."""
    ratios, epochs = defaultdict(list), {"epochs": options.epochs} if options.epochs else {}
    for turn in range(options.turns):
        seconds = train_copy(options, one_core=True, **epochs)[0].manifest["seconds"]
        cells = {"One core": f"{seconds:.1f} s"}
        for name, workers in ("One worker", 1), (f"{CORES} workers", CORES):
            manifest = train_copy(options, workers=workers, **epochs)[0].manifest
            ratios[name].append(seconds / manifest["seconds"])
            merging = manifest["usage"].get("merge_seconds", 0)
            cells[name] = f"{manifest['seconds']:.1f} s, {merging:.1f} of them merging"
        print_row(cells, header=not turn)
    for name, turns in ratios.items():
        ratio = median(turns)
        serial = (CORES / ratio - 1) / (CORES - 1)  # by Amdahl's law
        print(
            f"\n{name}: the median ratio is {ratio:.2f}. A serial share of {serial:.1%} explains "
            f"that, and predicts {1 / (serial + (1 - serial) / 16):.1f} for 16 cores."
        )


def simulated(options: argparse.Namespace) -> None:
    """More workers than there is memory for processes."""
    from simulation import simulate

    from sparknlp_embed.training.subword_fit import add_subwords

    for method in options.methods:
        for workers in options.workers:
            plan = default_plan(options, method, workers)
            (vectors, usage), vocabulary = simulate(plan), plan.vocabulary.read_table()
            words, counts = vocabulary["token"].to_pylist(), vocabulary["count"].to_numpy()
            vectors -= vectors.mean(axis=0)
            add_subwords(words, counts, vectors, plan.buckets, CORES)
            cells = {
                "Method": method,
                "Workers": plan.workers,
                "Interval": f"{plan.merge_tokens:,}",
            }
            cells |= score_cells(score(words, vectors, options.sets))
            megabytes = usage.get("merge_bytes", 0) / usage.get("merge_merges", 1) / 1e6
            print_row(
                cells | {"MB a merge": f"{megabytes:.0f}"}, header=workers == options.workers[0]
            )


def mllib(options: argparse.Namespace) -> None:
    """Spark's Word2Vec on the same tokens, with as many partitions. Only its scores count."""
    from vector_peers import fit_mllib, mllib_vectors

    spark = start_spark("10g", slots=CORES + 1)
    store, _ = Store.open(options.store)
    words = default_plan(options, "skipgram", 1).vocabulary.read_table()["token"].to_pylist()

    def fit(partitions: int) -> dict[str, str]:
        documents = spark.read.parquet(folder)
        model = fit_mllib(documents, numPartitions=partitions, maxIter=options.epochs or 1)
        return score_cells(score(words, mllib_vectors(model)[words], options.sets))

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        for part in store.corpus().parts:
            tokens = read_documents(store.root, part.name).tokens
            lists = pa.LargeListArray.from_arrays(tokens.offsets, tokens.words.take(tokens.ids))
            pq.write_table(pa.table({"words": lists}), f"{folder}/{part.name}.parquet", 4096)
        for partitions, scores in zip(options.workers, pool.map(fit, options.workers), strict=True):
            print_row({"Partitions": partitions, **scores}, header=partitions == options.workers[0])


def main() -> None:
    experiments = {function.__name__: function for function in (quality, speed, simulated, mllib)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=experiments)
    parser.add_argument("store", type=Path, help="with no training setting remembered")
    parser.add_argument("sets", type=Path, nargs="*", help="similarity and analogy files")
    parser.add_argument("--methods", nargs="+", default=["skipgram"])
    parser.add_argument("--workers", nargs="+", type=int, default=[1, 4, 8])
    parser.add_argument("--interval", type=int, default=1, help="times the default")
    parser.add_argument("--turns", type=int, default=3, help="for speed")
    parser.add_argument("--epochs", type=int, help="for speed and mllib")
    options = parser.parse_args()
    experiments[options.experiment](options)


if __name__ == "__main__":
    main()
