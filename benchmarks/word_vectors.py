"""Train word vectors with peers and with the product, one after the other, and compare them.

python benchmarks/word_vectors.py CORPUS.txt[.gz] EVALUATION_FILE... [--peers NAME...]
"""

import argparse
import re
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from statistics import median

import smart_open
from gensim.models import KeyedVectors
from gensim_peer import Result
from product import CORES, train
from scores import is_equal_quality, print_row, score, score_cells
from vector_peers import PEERS

from sparknlp_embed import Vectors

RIVALS = {"skipgram": "skipgram", "glove": "skipgram", "svd": "skipgram", "cbow": "cbow"}


def tokenize_in_python(lines: Iterable[str], target: Path) -> float:
    """Write what the peers read, and return the seconds that took."""
    start, word = time.perf_counter(), re.compile(r"\w+(?:'\w+)*")
    with target.open("w", encoding="utf-8") as tokens:
        tokens.writelines(" ".join(word.findall(line.lower())) + "\n" for line in lines)
    return time.perf_counter() - start


def run_product(corpus: Path, method: str, dimensions: int, workers: int) -> Result:
    with tempfile.TemporaryDirectory() as store:
        run = train(Path(store), corpus, method=method, dimensions=dimensions, workers=workers)
        ours, vectors = Vectors.load(store), KeyedVectors(dimensions)
        vectors.add_vectors(ours.words, ours.matrix)
    name = f"sparknlp-embed {method}" + (f", {workers} workers" if workers > 1 else "")
    memory = f"{run.manifest['usage']['peak_bytes'] / 1e9:.1f} GB"
    return Result(name, run.manifest["seconds"], run.seconds, vectors, memory)


def print_comparison(peer: Result, ours: list[Result], sets: list[Path]) -> None:
    words = [word for word in ours[0].vectors.index_to_key if word in peer.vectors]
    peer_scores = score(words, peer.vectors[words], sets)
    for result in (peer, *ours):
        scores = score(words, result.vectors[words], sets)
        cells = {
            "Trainer": result.name,
            "Training": f"{result.training_seconds:.1f} s",
            "Ratio": f"{peer.training_seconds / result.training_seconds:.1f}",
            "From raw text": f"{result.whole_seconds:.1f} s",
            "Whole ratio": f"{peer.whole_seconds / result.whole_seconds:.1f}",
            "Worker's memory": result.memory,
            **score_cells(scores),
            "Equal quality": "yes" if is_equal_quality(scores, peer_scores) else "no",
        }
        print_row(cells, header=result is peer)
    print(f"\nScored on the {len(words):,} words that both know; {CORES} cores.", flush=True)


def compare(
    options: argparse.Namespace, theirs: str, tokens: Path, tokenizing_seconds: float
) -> None:
    """The peers' method and the product's rivals to it, in turns, and then the median ratios."""
    ratios = defaultdict(list)
    for _ in range(options.turns):
        ours = [
            run_product(options.corpus, method, options.dimensions, workers)
            for method in options.methods
            for workers in options.workers
            if RIVALS[method] == theirs and (method != "svd" or workers == 1)
        ]
        for run_peer in map(PEERS.get, options.peers):
            if peer := run_peer(tokens, theirs, options.dimensions):
                peer = replace(peer, whole_seconds=peer.whole_seconds + tokenizing_seconds)
                print_comparison(peer, ours, options.sets)
                for own in ours:
                    training = peer.training_seconds / own.training_seconds
                    whole = peer.whole_seconds / own.whole_seconds
                    ratios[f"{own.name} to {peer.name}"].append((training, whole))
    for pair, turns in ratios.items():
        training, whole = map(median, zip(*turns, strict=True))
        print(f"Median ratios of {pair}: {training:.1f} in training, {whole:.1f} from raw text.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="text, a document on each line")
    parser.add_argument("sets", type=Path, nargs="+", help="similarity and analogy files")
    parser.add_argument("--methods", nargs="+", choices=RIVALS, default=list(RIVALS))
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=["gensim"])
    parser.add_argument("--workers", nargs="+", type=int, default=[1])
    parser.add_argument("--dimensions", type=int, default=100)
    parser.add_argument("--turns", type=int, default=1)
    options = parser.parse_args()
    if "fasttext" in options.peers and not shutil.which("fasttext"):
        parser.error("fasttext is not on the path")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with smart_open.open(options.corpus, encoding="utf-8") as lines:
            tokenizing_seconds = tokenize_in_python(lines, folder / "tokens.txt")
        for theirs in dict.fromkeys(map(RIVALS.get, options.methods)):
            compare(options, theirs, folder / "tokens.txt", tokenizing_seconds)


if __name__ == "__main__":
    main()
