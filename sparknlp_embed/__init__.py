"""Vocabularies, count tables and word vectors from large corpora."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sparknlp_embed.installation import require_whole_product
from sparknlp_embed.pickling import replace_old_cloudpickle

if TYPE_CHECKING:
    from sparknlp_embed.api.classifier_versions import classifier_versions as classifier_versions
    from sparknlp_embed.api.classifier_versions import pin_classifier as pin_classifier
    from sparknlp_embed.api.classifier_versions import publish_classifier as publish_classifier
    from sparknlp_embed.api.classifier_versions import rollback_classifier as rollback_classifier
    from sparknlp_embed.api.classify import compare_classifiers as compare_classifiers
    from sparknlp_embed.api.classify import train_classifier as train_classifier
    from sparknlp_embed.api.exchange import export as export
    from sparknlp_embed.api.exchange import import_vectors as import_vectors
    from sparknlp_embed.api.forget import forget as forget
    from sparknlp_embed.api.info import info as info
    from sparknlp_embed.api.neighbours import neighbours as neighbours
    from sparknlp_embed.api.nightly import nightly as nightly
    from sparknlp_embed.api.pipeline import features as features
    from sparknlp_embed.api.pipeline import prepare as prepare
    from sparknlp_embed.api.pipeline import run as run
    from sparknlp_embed.api.pipeline import train as train
    from sparknlp_embed.api.predict import evaluate_classifier as evaluate_classifier
    from sparknlp_embed.api.predict import predict_labels as predict_labels
    from sparknlp_embed.api.reports import report as report
    from sparknlp_embed.api.state import history as history
    from sparknlp_embed.api.state import status as status
    from sparknlp_embed.api.state import verify as verify
    from sparknlp_embed.api.transform import embed as embed
    from sparknlp_embed.api.transform import transform as transform
    from sparknlp_embed.api.versions import accept as accept
    from sparknlp_embed.api.versions import diff as diff
    from sparknlp_embed.api.versions import pin as pin
    from sparknlp_embed.api.versions import publish as publish
    from sparknlp_embed.api.versions import rollback as rollback
    from sparknlp_embed.api.versions import versions as versions
    from sparknlp_embed.classifiers.classifier import Classifier as Classifier
    from sparknlp_embed.config.settings import Settings as Settings
    from sparknlp_embed.corpus.cooccurrence.stored import Cooccurrence as Cooccurrence
    from sparknlp_embed.corpus.encoder import Encoder as Encoder
    from sparknlp_embed.corpus.tfidf.stored import Tfidf as Tfidf
    from sparknlp_embed.evaluation.bias import bias as bias
    from sparknlp_embed.evaluation.plots import plot as plot
    from sparknlp_embed.evaluation.scores import evaluate as evaluate
    from sparknlp_embed.text.tokenizer import Tokenizer as Tokenizer
    from sparknlp_embed.vectors.vectors import Vectors as Vectors

# Loaded on first use, so that a query or `--help` does not pay for the pipeline's imports.
_MODULES = {
    "Classifier": "classifiers.classifier",
    "Cooccurrence": "corpus.cooccurrence.stored",
    "Encoder": "corpus.encoder",
    "Settings": "config.settings",
    "Tfidf": "corpus.tfidf.stored",
    "Tokenizer": "text.tokenizer",
    "Vectors": "vectors.vectors",
    "accept": "api.versions",
    "bias": "evaluation.bias",
    "classifier_versions": "api.classifier_versions",
    "compare_classifiers": "api.classify",
    "diff": "api.versions",
    "embed": "api.transform",
    "evaluate": "evaluation.scores",
    "evaluate_classifier": "api.predict",
    "export": "api.exchange",
    "features": "api.pipeline",
    "forget": "api.forget",
    "history": "api.state",
    "import_vectors": "api.exchange",
    "info": "api.info",
    "neighbours": "api.neighbours",
    "nightly": "api.nightly",
    "pin": "api.versions",
    "pin_classifier": "api.classifier_versions",
    "plot": "evaluation.plots",
    "predict_labels": "api.predict",
    "prepare": "api.pipeline",
    "publish": "api.versions",
    "publish_classifier": "api.classifier_versions",
    "report": "api.reports",
    "rollback": "api.versions",
    "rollback_classifier": "api.classifier_versions",
    "run": "api.pipeline",
    "status": "api.state",
    "train": "api.pipeline",
    "train_classifier": "api.classify",
    "transform": "api.transform",
    "verify": "api.state",
    "versions": "api.versions",
}

_FOR_SERVING = {"Classifier", "Encoder", "Settings", "Tfidf", "Tokenizer", "Vectors"}

__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name not in _FOR_SERVING:
        require_whole_product(f"{__name__}.{name}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


replace_old_cloudpickle()  # a task runs nothing else of ours before its work
