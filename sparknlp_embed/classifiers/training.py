"""Fitting a model of any kind."""

from sparknlp_embed.classifiers.classical.driver import fit_classical
from sparknlp_embed.classifiers.fitted import Fitted
from sparknlp_embed.classifiers.labelled import Labelled
from sparknlp_embed.classifiers.neural.driver import fit_neural
from sparknlp_embed.config.classifier import ClassifierSettings


def fit_classifier(labelled: Labelled, model: ClassifierSettings, refit: bool) -> Fitted:
    fitted = (
        fit_neural(labelled, model) if model.is_neural else fit_classical(labelled, model, refit)
    )
    labelled.run.count("classify", fitted.seconds)
    return fitted
