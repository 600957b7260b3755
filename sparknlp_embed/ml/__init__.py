"""Spark ML estimators and models. Their names and parameters follow MLlib's."""

from sparknlp_embed.installation import require_whole_product
from sparknlp_embed.pickling import replace_old_cloudpickle

require_whole_product(__name__)

from sparknlp_embed.ml.text_classifier import TextClassifier, TextClassifierModel  # noqa: E402
from sparknlp_embed.ml.word2vec import Word2Vec, Word2VecModel  # noqa: E402

__all__ = ["TextClassifier", "TextClassifierModel", "Word2Vec", "Word2VecModel"]

replace_old_cloudpickle()  # PySpark is loaded by now
