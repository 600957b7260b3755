"""Candidates: vectors for trying training settings, which change nothing that another run reads."""

import logging

from sparknlp_embed.config.section import Shapes, changed_settings
from sparknlp_embed.corpus.changes import Changes
from sparknlp_embed.corpus.messages import check_vocabulary
from sparknlp_embed.corpus.update import update_corpus
from sparknlp_embed.errors import InputError
from sparknlp_embed.release.vectors import FEWEST_WORDS
from sparknlp_embed.runtime.run import Run
from sparknlp_embed.store.history import VECTORS, covered
from sparknlp_embed.store.manifests import CorpusManifest

log = logging.getLogger(__name__)

_SHARED = Shapes.INPUT | Shapes.WORDS | Shapes.CORPUS


def check_candidate(run: Run) -> None:
    """Refuse settings and inputs that would change the corpus, if the store has one."""
    if not (corpus := run.store.corpus()):
        return
    before, now = (
        settings.for_corpus(corpus.summary.rows.are_sessions).shaping(_SHARED)
        for settings in (run.store.settings(), run.settings)
    )
    changed = changed_settings(before, now)
    if changed or run.request.inputs != run.store.saved().inputs:
        raise _shared(changed[0] if changed else "a change of inputs")


def candidate_corpus(run: Run, changes: Changes) -> CorpusManifest:
    """The corpus as it is stored. Only a store that has none gets one."""
    corpus = changes.stored
    if corpus is None:
        return update_corpus(run, changes, FEWEST_WORDS)[0]
    if frames := [source.name for source in changes.to_read if source.table in run.request.frames]:
        raise _shared(f"other rows in {frames[0]}")
    if changes.damaged or covered(corpus.fingerprints, run.store.history().of(VECTORS).quarantine):
        problem = "is damaged" if changes.damaged else "still holds text that is in quarantine"
        raise InputError(
            f"the corpus {problem}, and --name cannot change it.\n"
            f"First run: sparknlp-embed prepare --output {run.store.root}"
        )
    if changes.fingerprints != corpus.fingerprints:
        log.warning("the inputs have changed, but a candidate is trained on the stored corpus.")
    check_vocabulary(corpus.summary, FEWEST_WORDS)
    return corpus


def _shared(what: str) -> InputError:
    return InputError(
        f"{what} shapes the corpus that all versions share, so it cannot go with --name.\n"
        "Change the corpus with prepare, or try it in another store."
    )
