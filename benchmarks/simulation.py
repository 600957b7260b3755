"""Workers as threads of one process: the product's own loop and merge, without the network."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from sparknlp_embed.runtime.status import Reporter
from sparknlp_embed.training.batches import Feed
from sparknlp_embed.training.checkpoints import Checkpoints
from sparknlp_embed.training.loop import fit
from sparknlp_embed.training.model import make_model
from sparknlp_embed.training.plan import Plan
from sparknlp_embed.training.worker import word_vectors


class Mailbox:
    def __init__(self, rank: int, letters: list, barrier: threading.Barrier):
        self.rank, self.letters, self.barrier = rank, letters, barrier

    def alltoall(self, rows: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return self._exchange(np.split(rows, counts.cumsum()[:-1]))

    def allgather(self, rows: np.ndarray) -> np.ndarray:
        return self._exchange([rows] * len(self.letters))

    def _exchange(self, sent: list[np.ndarray]) -> np.ndarray:
        self.letters[self.rank] = sent
        self.barrier.wait()
        received = np.concatenate([letters[self.rank] for letters in self.letters])
        self.barrier.wait()
        return received


def simulate(plan: Plan) -> tuple[np.ndarray, dict]:
    """The vectors as `finish` gets them, and what worker 0's merges cost."""
    feed = Feed(plan, plan.vocabulary.read_table())
    letters, barrier = [None] * plan.workers, threading.Barrier(plan.workers)
    models, reporters = [make_model(plan) for _ in letters], [Reporter() for _ in letters]

    def work(rank: int) -> None:
        never = Checkpoints(plan, plan.source, None, math.inf)
        try:
            fit(models[rank], feed, Mailbox(rank, letters, barrier), never, reporters[rank])
        except threading.BrokenBarrierError:
            pass  # another worker's error is the cause
        except BaseException:
            barrier.abort()
            raise

    with ThreadPoolExecutor(plan.workers) as pool:
        list(pool.map(work, range(plan.workers)))
    return word_vectors(models[0], plan.words, plan.add_outputs), reporters[0].status.usage
