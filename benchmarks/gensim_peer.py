"""gensim's Word2Vec, and the settings that all peers share. It needs no Spark."""

import time
from dataclasses import dataclass
from pathlib import Path

from gensim.models import KeyedVectors, Word2Vec
from product import CORES

GENSIM_RATES = {"skipgram": 0.025, "cbow": 0.05}
WINDOW, NEGATIVES, MIN_COUNT, SAMPLE, EPOCHS = 5, 5, 5, 1e-4, 5


@dataclass(frozen=True)
class Result:
    name: str
    training_seconds: float
    whole_seconds: float
    vectors: KeyedVectors
    memory: str = ""


def run_gensim(tokens: Path, method: str, dimensions: int, epochs: int = EPOCHS) -> Result:
    model = Word2Vec(
        sg=method == "skipgram",
        alpha=GENSIM_RATES[method],
        vector_size=dimensions,
        window=WINDOW,
        negative=NEGATIVES,
        min_count=MIN_COUNT,
        sample=SAMPLE,
        workers=CORES,
    )
    start = time.perf_counter()
    model.build_vocab(corpus_file=str(tokens))
    counted = time.perf_counter()
    model.train(corpus_file=str(tokens), total_words=model.corpus_total_words, epochs=epochs)
    end = time.perf_counter()
    return Result(f"gensim {method}", end - counted, end - start, model.wv)
