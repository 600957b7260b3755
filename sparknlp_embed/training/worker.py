"""A worker process's work: train, report, and on worker 0 write the model."""

import math
import time
from importlib import import_module

import numpy as np
import tensorflow as tf

from sparknlp_embed.errors import EmbedError
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.versions import write_model
from sparknlp_embed.training.loop import Alone, Team, fit
from sparknlp_embed.training.model import WordModel
from sparknlp_embed.training.plan import Plan
from sparknlp_embed.training.status import Status

_REPORT_SECONDS = 0.5


def work(plan: Plan, staging: Location, threads: int) -> None:
    tf.config.set_visible_devices([], "GPU")
    tf.config.threading.set_intra_op_parallelism_threads(threads)
    merge = import_module("sparknlp_embed.training.merge") if plan.workers > 1 else None
    start, reported = time.perf_counter(), -math.inf
    first: tuple[float, float] | None = None  # speed is taken from here on, compiling apart
    vocabulary = plan.vocabulary.read_table()
    model = WordModel(len(vocabulary), plan)
    team: Team = merge.HorovodTeam(model) if merge else Alone()

    def report(epochs_done: float, losses: list[float]) -> None:
        nonlocal first, reported
        now = time.perf_counter()
        if first is None:
            first, reported = (now, epochs_done), now
        elif team.rank == 0 and now > reported + _REPORT_SECONDS:
            reported, speed = now, (epochs_done - first[1]) / (now - first[0])
            Status(epochs_done, speed, losses, now - start).write(staging)

    losses = fit(model, plan, vocabulary, team, report)
    if team.rank == 0:
        vectors = model(np.arange(len(vocabulary), dtype=np.int32)).numpy()
        if not np.isfinite(vectors).all():
            raise EmbedError("the vectors are not finite. Lower training.learning_rate.")
        write_model(staging, vocabulary, vectors, model.state())
        seconds = time.perf_counter() - start
        Status(plan.epochs, plan.epochs / seconds, losses, seconds).write(staging)
