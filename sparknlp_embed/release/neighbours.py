"""What a version gets beside its vectors: a prediction of next items, and a table of neighbours."""

import logging
from typing import Any

import numpy as np

from sparknlp_embed.config.neighbours import NeighbourSettings
from sparknlp_embed.config.section import Shapes
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.neighbours.allowed import read_allowed, stage_allowed
from sparknlp_embed.corpus.neighbours.followers import FollowerJob
from sparknlp_embed.corpus.neighbours.ranking import Ranking
from sparknlp_embed.corpus.neighbours.table import write_neighbours
from sparknlp_embed.evaluation.next_items import TOP, draw_questions, score_next_items
from sparknlp_embed.runtime.run import Run
from sparknlp_embed.runtime.spark import Cluster
from sparknlp_embed.store.checksums import checksum_of
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import CorpusManifest
from sparknlp_embed.store.version_records import NeighbourTable, NextItems
from sparknlp_embed.store.versions import NEIGHBOURS
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.training.driver import Trained
from sparknlp_embed.training.plan import Plan
from sparknlp_embed.training.subsampling import keep_probabilities
from sparknlp_embed.vectors.loading import load_folder
from sparknlp_embed.vectors.lookup import Lookup
from sparknlp_embed.vectors.neighbours import Matrix
from sparknlp_embed.vectors.next_items import NEAR_COUNTS, NEXT_COUNTS, PRIORS

log = logging.getLogger(__name__)


def table_made_by(settings: Settings) -> dict[str, Any]:
    """For `MadeFrom`: the settings of a version's table, with its list known by its content.

    A list that is empty or cannot be read is an error.
    """
    if not settings.neighbours.top:
        return {}
    shaping = settings.shaping(Shapes.NEIGHBOURS)
    if settings.neighbours.allowed:
        read_allowed(file := Location.parse(settings.neighbours.allowed))
        shaping["neighbours.allowed"] = f"checksum {checksum_of(file)}"
    return shaping


def add_next_items(
    run: Run, corpus: CorpusManifest, trained: Trained, base: int | None
) -> NextItems:
    """Add counts to a staged model of sessions, and score both on the held-out items.

    If it went on from a version, `base`, that has been trained on those, there is no score.
    """
    plan, root = trained.plan, run.store.root
    for name, only_next in (NEAR_COUNTS, False), (NEXT_COUNTS, True):
        job = FollowerJob(root, plan.vocabulary, only_next, run.staging)
        job.run(run.cluster.context, [part.name for part in corpus.parts], trained.folder / name)
    (trained.folder / PRIORS).write_array(_priors(plan))
    earlier = run.store.version(base).next_items if base else None
    is_held_out = plan.hold_out and (not base or bool(earlier and earlier.held_out))
    questions = draw_questions(root, corpus.parts if is_held_out else [])
    found = score_next_items(trained.folder, plan.words, questions)
    if rates := [f"{name} {hits.hit_rate:.3f}" for name, hits in found.scores.items()]:
        log.info(f"Hit rate at {TOP} on {found.questions:,} next items: {', '.join(rates)}.")
    return found.model_copy(update={"held_out": is_held_out})


def add_neighbours(
    settings: NeighbourSettings,
    cluster: Cluster,
    folder: Location,
    tokenizer: Tokenizer,
    next_items: NextItems | None,
    staging: Location,
) -> NeighbourTable:
    """Add the table to the staged model in `folder`."""
    allowed = None
    if settings.allowed:
        allowed = stage_allowed(settings.allowed, Lookup(*load_folder(folder, tokenizer)), staging)
    blend = next_items.blend if next_items and not settings.cosine else None
    ranking = Ranking(folder, settings.top, blend, allowed)
    return write_neighbours(cluster, ranking, folder / NEIGHBOURS, staging)


def _priors(plan: Plan) -> Matrix:
    """A score is learned relative to an item's share of the negatives, and after subsampling."""
    counts = plan.vocabulary.read_table(["count"])["count"].to_numpy()
    exponent = 0 if plan.softmax else plan.negative_exponent
    priors = exponent * np.log(counts) - np.log(keep_probabilities(counts, plan.sample))
    return (priors - priors.mean()).astype(np.float32)
