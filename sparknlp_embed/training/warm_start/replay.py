"""The warm start: going on from the current version, on the new text and a replay of the old."""

import logging
import math

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.runtime.job_spec import Resources
from sparknlp_embed.runtime.run import Run
from sparknlp_embed.store.manifests import CorpusManifest, PartRecord
from sparknlp_embed.store.parts import ROW_GROUP_TOKENS
from sparknlp_embed.store.provenance import Files, files_beyond
from sparknlp_embed.store.version_records import VersionManifest
from sparknlp_embed.training.corpus_kinds import settings_for
from sparknlp_embed.training.defaults import make_plan
from sparknlp_embed.training.job_spec import WarmStart
from sparknlp_embed.training.plan import Plan, Units

log = logging.getLogger(__name__)

_FEWEST_REPLAYED = 100_000  # tokens, so that a night of one line, or of none, has pairs to train on
_DRAWS = 16  # places in the old text, which make a fair enough sample
_LEAST_KEPT_SQUARES = 0.5
_GLOVE_EPOCHS = 0.25  # of a full training's
# Known words have seen far more than one night; at the full rate, it would only shake them.
_MOST_INERTIA = 16


def known_and_new(
    corpus: CorpusManifest, earlier: Files
) -> tuple[list[PartRecord], list[PartRecord]]:
    """The parts that hold nothing but files of an `earlier` corpus, and the others."""
    fresh = files_beyond(corpus.fingerprints, earlier).keys()
    known = [part for part in corpus.parts if fresh.isdisjoint(part.files)]
    return known, [part for part in corpus.parts if not fresh.isdisjoint(part.files)]


def warm_start(
    run: Run, corpus: CorpusManifest, whole: Plan, resources: Resources, base: VersionManifest
) -> tuple[Plan, WarmStart]:
    """The plan and the start for going on from `base`. `whole` is the plan from scratch."""
    training = run.settings.for_corpus(corpus.summary.rows.are_sessions).training
    store, settings = run.store, settings_for(training, corpus.summary)
    settings["seed"] = int(np.random.default_rng([whole.seed, base.version]).integers(2**62))
    if whole.reads_cells:  # a night changes cells all over the table
        settings["epochs"], units = math.ceil(whole.epochs * _GLOVE_EPOCHS), whole.units
        share = news = settings["epochs"] / whole.epochs
    else:
        known = [part.name for part in known_and_new(corpus, store.version_inputs(base.version))[0]]
        units = _with_replay(whole.units, known, run.settings.nightly.replay, settings["seed"])
        share = int(units.tokens.sum()) / whole.tokens
        news = int(units.tokens[_is_new(units, known)].sum()) / whole.tokens
    plan = make_plan(settings, whole.source, whole.vocabulary, units, resources, share)
    log.info(f"Going on from version {base.version}, with {share:.1%} of a full training's work.")
    return plan, WarmStart(
        store.version_folder(base.version),
        1 / max(news, 1 / _MOST_INERTIA),
        _kept_squares(corpus, base, share),
    )


def _is_new(units: Units, known: list[str]) -> NDArray[np.bool_]:
    return ~np.isin(units.files, known)[units.file_of]


def _with_replay(units: Units, known: list[str], replay: float, seed: int) -> Units:
    """The new units, and a random sample of those of the `known` parts."""
    chosen = _is_new(units, known)
    wanted = max(replay * units.tokens[chosen].sum(), _FEWEST_REPLAYED)
    # Each part that is drawn from is searched whole for repeats, so a large replay takes row groups
    # in runs. A run's random rank is that of its first row group.
    run_length = max(int(wanted // (_DRAWS * ROW_GROUP_TOKENS)), 1)
    ranks = np.random.default_rng(seed).random(len(units))
    ranks = ranks[np.arange(len(units)) - units.row_groups % run_length]
    old = np.flatnonzero(~chosen)[np.argsort(ranks[~chosen], kind="stable")]
    chosen[old[: np.searchsorted(units.tokens[old].cumsum(), wanted) + 1]] = True
    return units.select(chosen)


def _kept_squares(corpus: CorpusManifest, base: VersionManifest, share: float) -> float:
    """AdaGrad's sums stay those of one training on the corpus; else learning would die out."""
    unvisited = (1 - share) * corpus.summary.rows.tokens
    return min(max(unvisited / base.corpus.rows.tokens, _LEAST_KEPT_SQUARES), 1)
