"""Vocabularies, count tables and word vectors from large corpora."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sparknlp_embed.config.settings import Settings as Settings
    from sparknlp_embed.corpus.cooccurrence.stored import Cooccurrence as Cooccurrence
    from sparknlp_embed.corpus.sequences import Encoder as Encoder
    from sparknlp_embed.corpus.tfidf.stored import Tfidf as Tfidf
    from sparknlp_embed.evaluation.bias import bias as bias
    from sparknlp_embed.evaluation.plots import plot as plot
    from sparknlp_embed.evaluation.scores import evaluate as evaluate
    from sparknlp_embed.stages.exchange import export as export
    from sparknlp_embed.stages.exchange import import_vectors as import_vectors
    from sparknlp_embed.stages.info import info as info
    from sparknlp_embed.stages.nightly import nightly as nightly
    from sparknlp_embed.stages.pipeline import features as features
    from sparknlp_embed.stages.pipeline import prepare as prepare
    from sparknlp_embed.stages.pipeline import run as run
    from sparknlp_embed.stages.pipeline import train as train
    from sparknlp_embed.stages.reports import report as report
    from sparknlp_embed.stages.transform import embed as embed
    from sparknlp_embed.stages.transform import transform as transform
    from sparknlp_embed.stages.versions import diff as diff
    from sparknlp_embed.stages.versions import pin as pin
    from sparknlp_embed.stages.versions import publish as publish
    from sparknlp_embed.stages.versions import rollback as rollback
    from sparknlp_embed.stages.versions import versions as versions
    from sparknlp_embed.text.tokenizer import Tokenizer as Tokenizer
    from sparknlp_embed.vectors.vectors import Vectors as Vectors

# Loaded on first use, so that a query or `--help` does not pay for the pipeline's imports.
_MODULES = {
    "Cooccurrence": "corpus.cooccurrence.stored",
    "Encoder": "corpus.sequences",
    "Settings": "config.settings",
    "Tfidf": "corpus.tfidf.stored",
    "Tokenizer": "text.tokenizer",
    "Vectors": "vectors.vectors",
    "bias": "evaluation.bias",
    "diff": "stages.versions",
    "embed": "stages.transform",
    "evaluate": "evaluation.scores",
    "export": "stages.exchange",
    "features": "stages.pipeline",
    "import_vectors": "stages.exchange",
    "info": "stages.info",
    "nightly": "stages.nightly",
    "pin": "stages.versions",
    "plot": "evaluation.plots",
    "prepare": "stages.pipeline",
    "publish": "stages.versions",
    "report": "stages.reports",
    "rollback": "stages.versions",
    "run": "stages.pipeline",
    "train": "stages.pipeline",
    "transform": "stages.transform",
    "versions": "stages.versions",
}

__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
