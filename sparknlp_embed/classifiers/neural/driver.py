"""Fitting a neural model, on the workers that also train word vectors."""

import logging
import time
from contextlib import AbstractContextManager
from typing import Any
from uuid import uuid4

from sparknlp_embed.classifiers.findings import Findings, combined
from sparknlp_embed.classifiers.fitted import Fitted
from sparknlp_embed.classifiers.labelled import Labelled
from sparknlp_embed.classifiers.neural.plan import WORKER, NetworkJobSpec, plan_network
from sparknlp_embed.classifiers.neural.staging import stage_rows, stage_vocabulary
from sparknlp_embed.config.classifier import ClassifierSettings
from sparknlp_embed.runtime.attempts import train_until_done
from sparknlp_embed.runtime.progress import following, is_verbose
from sparknlp_embed.runtime.resources import choose_resources
from sparknlp_embed.runtime.status import Status
from sparknlp_embed.store.classifier_records import Calibration, Epoch, Fitting

log = logging.getLogger(__name__)


def fit_neural(labelled: Labelled, settings: ClassifierSettings) -> Fitted:
    """Train a network, and judge it on the validation rows."""
    run, training = labelled.run, labelled.run.settings.training
    named = labelled.given.training.model_fields_set
    resources = choose_resources(training, named, run.cluster, WORKER)
    examples, vectors, start = labelled.examples, labelled.vectors, time.perf_counter()
    width = None if vectors is None else vectors.matrix.shape[1]
    plan = plan_network(settings, examples, resources, training.seed, width)
    context, folder = run.cluster.context, run.staging / uuid4().hex
    words = stage_vocabulary(context, examples, plan, vectors, folder)
    units = stage_rows(labelled.tasks, examples, plan, words, folder)
    staging_seconds = time.perf_counter() - start
    log.info(
        f"Training {plan.model}: {words:,} words, {plan.dimensions} dimensions, length "
        f"{plan.length}, {plan.workers} {'GPU ' * plan.gpu}worker(s)."
    )
    spec = NetworkJobSpec(
        plan=plan,
        staging=folder,
        timeout=training.timeout,
        interface=training.interface,
        verbose=is_verbose(),
        start=folder,
        words=words,
        training=units[0],
        validation=units[1],
        examples=examples,
    )

    def follow(attempt: NetworkJobSpec) -> AbstractContextManager[None]:
        return following(attempt.staging, training.tensorboard, _report)

    spec, status = train_until_done(spec, run.cluster, resources.in_tasks, training.retries, follow)
    epochs = [Epoch(**figures) for figures in status.figures]
    fitting = Fitting(length=plan.length, epochs=epochs, best_epoch=status.usage["best_epoch"])
    files = (spec.findings_file(rank).read_bytes() for rank in range(plan.workers))
    findings = combined(map(Findings.model_validate_json, files))
    calibration = Calibration.model_validate_json(spec.calibration_file.read_bytes())
    return Fitted(spec.result, fitting, calibration, findings, staging_seconds + status.seconds)


def _report(status: Status, reported: int, board: Any) -> int:
    for epoch, figures in enumerate(status.figures[reported:], reported + 1):
        named = (f"{name.replace('_', ' ')} {value:.4f}" for name, value in figures.items())
        log.info(f"Epoch {epoch}: {', '.join(named)}")
        for name, value in figures.items() if board else ():
            board.add_scalar(name, value, epoch)
    if status.epochs_a_second:
        share = status.epochs_done % 1
        done = 1 if status.finished else share
        log.info(f"Training: {done:.0%} of an epoch", extra={"share_done": done})
    return len(status.figures)
