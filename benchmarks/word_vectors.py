"""Train word vectors with gensim and with the product, one after the other, and compare them.

python benchmarks/word_vectors.py CORPUS.txt[.gz] EVALUATION_FILE...
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import smart_open
from gensim.models import KeyedVectors, Word2Vec
from scores import is_equal_quality, score

BIN = Path(sys.executable).parent
JOB = Path(__file__).parents[1] / "jobs" / "train_embeddings.py"
CORES = len(os.sched_getaffinity(0))
GENSIM_RATES = {"skipgram": 0.025, "cbow": 0.05}


@dataclass(frozen=True)
class Result:
    name: str
    training_seconds: float
    whole_seconds: float
    vectors: KeyedVectors


def tokenize_in_python(corpus: Path, target: Path) -> float:
    """Write what gensim's `corpus_file` needs, and return the seconds that took."""
    start, word = time.perf_counter(), re.compile(r"\w+(?:'\w+)*")
    with smart_open.open(corpus, encoding="utf-8") as lines, target.open("w") as tokens:
        tokens.writelines(" ".join(word.findall(line.lower())) + "\n" for line in lines)
    return time.perf_counter() - start


def run_gensim(tokens: Path, method: str, dimensions: int, tokenizing_seconds: float) -> Result:
    model = Word2Vec(
        sg=method == "skipgram",
        alpha=GENSIM_RATES[method],
        vector_size=dimensions,
        window=5,
        negative=5,
        min_count=5,
        sample=1e-4,
        workers=CORES,
    )
    start = time.perf_counter()
    model.build_vocab(corpus_file=str(tokens))
    counted = time.perf_counter()
    model.train(corpus_file=str(tokens), total_words=model.corpus_total_words, epochs=5)
    end = time.perf_counter()
    return Result(f"gensim {method}", end - counted, end - start + tokenizing_seconds, model.wv)


def run_product(corpus: Path, method: str, dimensions: int, workers: int, folder: Path) -> Result:
    """One worker through the command; several through `spark-submit`."""
    store, exported = folder / f"{method}-{workers}", folder / "vectors.txt"
    command = [BIN / "sparknlp-embed", "train"]
    if workers > 1:
        command = [BIN / "spark-submit", "--master", f"local[{max(workers, CORES)}]", JOB]
    command += ["--input", corpus, "--output", store]
    for name, value in {"method": method, "dimensions": dimensions, "workers": workers}.items():
        command += ["--set", f"training.{name}={value}"]
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=sys.stderr, env=environment)
    seconds = time.perf_counter() - start
    info = json.loads(subprocess.check_output([BIN / "sparknlp-embed", "info", store, "--json"]))
    subprocess.run([BIN / "sparknlp-embed", "export", store, exported], check=True)
    name = f"sparknlp-embed {method}" + (f", {workers} workers" if workers > 1 else "")
    vectors = KeyedVectors.load_word2vec_format(exported)
    return Result(name, info["seconds"]["train"], seconds, vectors)


def print_comparison(peer: Result, ours: list[Result], sets: list[Path]) -> None:
    words = [word for word in ours[0].vectors.index_to_key if word in peer.vectors]
    columns = ["Trainer", "Training", "Ratio", "From raw text", "Ratio"]
    columns += [*(path.stem for path in sets), "Mean", "Equal quality"]
    print(f"\n| {' | '.join(columns)} |\n{'| --- ' * len(columns)}|")
    peer_scores = score(peer.vectors, words, sets)
    for result in (peer, *ours):
        scores = peer_scores if result is peer else score(result.vectors, words, sets)
        cells = [
            result.name,
            f"{result.training_seconds:.1f} s",
            f"{peer.training_seconds / result.training_seconds:.1f}",
            f"{result.whole_seconds:.1f} s",
            f"{peer.whole_seconds / result.whole_seconds:.1f}",
            *(f"{value:.3f}" for value in (*scores.values(), mean(scores.values()))),
            "" if result is peer else "yes" if is_equal_quality(scores, peer_scores) else "no",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
    print(f"\nScored on the {len(words):,} words that both know; {CORES} cores.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="text, a document on each line")
    parser.add_argument("sets", type=Path, nargs="+", help="similarity and analogy files")
    parser.add_argument("--methods", nargs="+", choices=GENSIM_RATES, default=list(GENSIM_RATES))
    parser.add_argument("--workers", nargs="+", type=int, default=[1])
    parser.add_argument("--dimensions", type=int, default=100)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tokenizing_seconds = tokenize_in_python(options.corpus, folder / "tokens.txt")
        for method in options.methods:
            peer = run_gensim(folder / "tokens.txt", method, options.dimensions, tokenizing_seconds)
            ours = [
                run_product(options.corpus, method, options.dimensions, workers, folder)
                for workers in options.workers
            ]
            print_comparison(peer, ours, options.sets)


if __name__ == "__main__":
    main()
